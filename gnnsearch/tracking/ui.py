"""The MLflow UI on a workspace."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from gnnsearch.errors import InputError
from gnnsearch.tracking.settings import ENVIRONMENT, database, sqlite_uri


def serve(workspace: Path, port: int) -> NoReturn:
    """Becomes the server, which listens on loopback only."""
    if not database(workspace).is_file():
        raise InputError(f"there is no {database(workspace)}; run a sweep first, or give --workspace")
    print(f"The MLflow UI will be at http://127.0.0.1:{port}/{_newest_runs(workspace)} in a few seconds.")
    print("If it shows no runs, choose Model training at the top left. Ctrl-C stops it.", flush=True)
    options = {
        "--backend-store-uri": sqlite_uri(database(workspace)),
        "--artifacts-destination": str(workspace.absolute() / "mlartifacts"),
        "--host": "127.0.0.1",
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", *(word for pair in options.items() for word in pair)]
    os.execve(sys.executable, command, os.environ | ENVIRONMENT | {"MLFLOW_LOGGING_LEVEL": "WARNING"})


def _newest_runs(workspace: Path) -> str:
    """The newest experiment's page. The UI's front page leads to its GenAI views, which hide runs."""
    try:
        with closing(sqlite3.connect(database(workspace))) as connection:
            query = "SELECT max(experiment_id) FROM experiments WHERE lifecycle_stage = 'active'"
            (newest,) = connection.execute(query).fetchone()
    except sqlite3.DatabaseError:  # A sweep is only now creating it, or the server will say what is wrong.
        return ""
    return f"#/experiments/{newest or 0}/runs?workflowType=machine_learning"
