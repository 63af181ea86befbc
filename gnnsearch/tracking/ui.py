"""The MLflow UI on a workspace."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from gnnsearch.errors import InputError
from gnnsearch.tracking.settings import ENVIRONMENT, database, sqlite_uri


def serve(workspace: Path, port: int) -> NoReturn:
    """Becomes the server, which listens on loopback only."""
    if not database(workspace).is_file():
        raise InputError(f"there is no {database(workspace)}; run a sweep first, or give --workspace")
    print(f"The MLflow UI will be at http://127.0.0.1:{port} in a few seconds. Ctrl-C stops it.", flush=True)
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
