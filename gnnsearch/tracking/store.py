"""Opening MLflow's store, and the workspace's own database."""

import shutil
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient, __version__

from gnnsearch.files import atomic, cache_folder
from gnnsearch.tracking.settings import database, sqlite_uri


def open_experiment(workspace: Path, uri: str, name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment with that name."""
    if uri == sqlite_uri(database(workspace)):
        create_database(workspace)
    client = MlflowClient(uri, uri)
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        # Without a server to keep them, artifacts would land under the current directory.
        artifacts = None if uri.startswith(("http", "databricks")) else (workspace / "mlartifacts").as_uri()
        kind = {"mlflow.experimentKind": "custom_model_development"}
        return client, client.create_experiment(name, artifacts, kind)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return client, experiment.experiment_id


def create_database(workspace: Path) -> None:
    """Creates the database whole or not at all, since MLflow cannot open one whose creation was cut short."""
    with FileLock(workspace / ".mlflow-lock"):
        if database(workspace).exists():
            return
        blank = cache_folder() / f"blank-mlflow-{__version__}.db"  # Copying one saves seconds.
        try:
            if not blank.exists():
                _create(blank)
            with atomic(database(workspace)) as scratch:
                shutil.copyfile(blank, scratch)
        except OSError:
            _create(database(workspace))


def _create(file: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with atomic(file) as scratch:
        SqlAlchemyStore(sqlite_uri(scratch), "mlflow-artifacts:/").engine.dispose()
