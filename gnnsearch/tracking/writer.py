"""The process that copies a running sweep's journal to MLflow, and catches up on others in the workspace."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gnnsearch.tracking.settings import redacted

POLL_SECONDS = 1
SILENCE_SECONDS = 8
"""Once the sweep has ended, a server that answers nothing for this long is given up on."""
BEHIND = ".mlflow-behind"
"""Marks a sweep that the server named in this file does not have in full."""
LOCK = ".mlflow-lock"


class Writer:
    def __init__(self, workspace: Path, folder: Path, uri: str) -> None:
        self._workspace, self._folder, self._uri = workspace, folder, uri
        self.ended = threading.Event()
        self.heard = float("inf")
        """When the server last answered. Time spent before the first request is not its fault."""
        self.problem = "the server does not answer"
        self.complete = False

    def run(self) -> None:
        try:
            with FileLock(self._folder / LOCK):  # The writer of a sweep that was just killed may still be finishing.
                (self._folder / BEHIND).write_text(redacted(self._uri))
                self.complete = self._follow(self._folder)
        except OSError as error:
            self.problem = str(error)
        for marker in [*self._workspace.glob(f"*/{BEHIND}"), *self._workspace.glob(f"*/*/{BEHIND}")]:
            with suppress(Timeout, OSError), FileLock(marker.parent / LOCK, timeout=0):
                if self.complete and marker.read_text() == redacted(self._uri):
                    self._follow(marker.parent)

    def _follow(self, folder: Path) -> bool:
        from gnnsearch.tracking.mirror import Mirror

        mirror, failures, last_chances, doubtful = None, 0, 2, False
        self._answered()
        while last_chances:
            final = self.ended.is_set()
            try:
                # A request that timed out may take effect, even much later, so go by what the server has.
                if mirror is None or failures or (final and doubtful):
                    mirror = Mirror(self._workspace, folder, self._uri, self._answered)
                mirror.copy_new()
                if final:
                    mirror.finish()
                    (folder / BEHIND).unlink()
                    return True
                failures = 0
            except Exception as error:
                failures, last_chances, doubtful = failures + 1, last_chances - final, True
                self.heard = min(self.heard, time.monotonic())
                self.problem = self._describe(error)
            self.ended.wait(min(10, POLL_SECONDS * 2**failures))
        return False

    def _answered(self, next_takes: float = 0) -> None:
        self.heard = time.monotonic() + next_takes

    def _describe(self, error: BaseException) -> str:
        """The first cause, such as a refused connection, without the layers that HTTP libraries wrap it in."""
        cause: BaseException | None = error
        while cause:
            error, cause = cause if isinstance(cause, OSError) else error, cause.__context__
        return redacted(str(error), self._uri).strip().partition("\n")[0][:300]


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def main() -> None:
    gc.set_threshold(50_000)  # Importing MLflow makes many objects and no garbage.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The sweep gets it too, and then closes standard input.
    uri = os.environ["MLFLOW_TRACKING_URI"]
    writer = Writer(Path(sys.argv[1]), Path(sys.argv[2]), uri)
    thread = _in_background(writer.run)
    sys.stdin.read()
    writer.ended.set()
    ended, patience = time.monotonic(), float("inf") if uri.startswith("sqlite") else SILENCE_SECONDS
    while thread.is_alive() and time.monotonic() - max(ended, writer.heard) < patience:
        thread.join(0.5)
    with suppress(OSError):
        print("" if writer.complete else writer.problem, flush=True)
    os._exit(0 if writer.complete else 1)  # A request may still hang, and unloading MLflow takes half a second.


if __name__ == "__main__":
    main()
