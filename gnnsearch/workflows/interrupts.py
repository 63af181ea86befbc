"""Ctrl-C and SIGTERM as a request to stop between two steps, where no file is half written."""

import signal
import threading
from types import FrameType
from typing import Any, Self

from gnnsearch.errors import GnnsearchError

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """Notes the first signal in `received`. A second Ctrl-C interrupts at once."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._before: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._before = {number: signal.getsignal(number) for number in SIGNALS}
        self.listen()
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def listen(self) -> None:
        """Call this again after starting Ray, which installs a handler of its own."""
        for number in self._before:
            signal.signal(number, self._note)

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.received and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.received = number


class Stopped(GnnsearchError):
    """The sweep was stopped by a signal, and has saved all that had finished."""

    heading = ""

    def __init__(self, number: int) -> None:
        super().__init__("Stopped. Finished trials are saved; run the same command again to resume.")
        self.exit_status = 128 + number
