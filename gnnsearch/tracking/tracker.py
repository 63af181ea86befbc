"""The sweep's handle on its MLflow writer.

The writer is a process of its own, so importing MLflow overlaps with starting Ray, a slow server never holds up a
trial, and MLflow's settings never touch the user's program.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gnnsearch.tracking import outcome
from gnnsearch.tracking.settings import ENVIRONMENT, chosen_uri, database, redacted, sqlite_uri

QUIET_SECONDS = 10


@dataclass
class Tracking:
    uri: str
    """Without its credentials."""
    own: bool
    """Whether it is the workspace's own database."""
    problem: str = ""
    """Once the block has ended: why MLflow is behind, if it is."""


@contextmanager
def tracked(workspace: Path, folder: Path, uri: str | None, waiting: Callable[[], None]) -> Iterator[Tracking]:
    """Mirrors the sweep in `folder` while the block runs, and then its `Outcome`.

    `waiting` is called if that takes long enough for the user to wonder.
    """
    uri = chosen_uri(workspace, uri)
    (folder / outcome.FILE).unlink(missing_ok=True)
    writer = subprocess.Popen(
        [sys.executable, "-P", "-m", "gnnsearch.tracking.writer", str(workspace.absolute()), str(folder.absolute())],
        env=os.environ | ENVIRONMENT | {"MLFLOW_TRACKING_URI": uri, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,  # It closes when this process ends, however that happens, and the writer then finishes.
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Out of reach of Ctrl-C.
    )
    tracking = Tracking(redacted(uri), own=uri == sqlite_uri(database(workspace)))
    try:
        yield tracking
    finally:
        try:
            said = writer.communicate(timeout=QUIET_SECONDS)[0]
        except subprocess.TimeoutExpired:
            waiting()
            said = writer.communicate()[0]
        if writer.returncode:
            tracking.problem = said.strip() or f"the writer ended with status {writer.returncode}"
