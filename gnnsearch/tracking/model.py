"""A winner as an MLflow model."""

import platform
import tempfile
from pathlib import Path

from mlflow import MlflowClient
from mlflow.models import Model
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from gnnsearch.search.exported import read_exports

LOADER = "gnnsearch.pyfunc"
"""Stored models name this module, so it cannot move."""


def log_model(client: MlflowClient, run_id: str, best: Path, cell: str, path: str) -> None:
    """Logs one cell's part of `best/` under the artifact path, where `mlflow.pyfunc.load_model` finds it."""
    winner = next(export for export in read_exports(best) if export.about["cell"] == cell)
    for file in reversed(winner.files):
        client.log_artifact(run_id, str(file), f"{path}/best/{file.parent.name}")
    model = Model(artifact_path=path, run_id=run_id)
    data = f"best/{winner.folder.name}"
    model.add_flavor("python_function", loader_module=LOADER, data=data, python_version=platform.python_version())
    with tempfile.TemporaryDirectory() as scratch:
        model.save(f"{scratch}/MLmodel")
        client.log_artifact(run_id, f"{scratch}/MLmodel", path)


def discard(client: MlflowClient, run_id: str, path: str) -> None:
    if client.list_artifacts(run_id, path):
        get_artifact_repository(client.get_run(run_id).info.artifact_uri, client.tracking_uri).delete_artifacts(path)


def name_champion(client: MlflowClient, run_id: str, name: str, path: str) -> None:
    """Registers a logged model as a version of `name`, once, and moves the alias `champion` to it.

    Nights that catch up come in any order, so the alias never moves back to an earlier one.
    """
    if not client.search_registered_models(f"name = {name!r}"):
        client.create_registered_model(name)
    versions = [version for version in client.search_model_versions(f"run_id = '{run_id}'") if version.name == name]
    run = client.get_run(run_id)
    source, night = f"{run.info.artifact_uri}/{path}", run.data.tags["night"]
    version = versions[0] if versions else client.create_model_version(name, source, run_id, {"night": night})
    holder = client.get_registered_model(name).aliases.get("champion")
    if holder is None or client.get_model_version(name, holder).tags.get("night", "") <= night:
        client.set_registered_model_alias(name, "champion", version.version)
