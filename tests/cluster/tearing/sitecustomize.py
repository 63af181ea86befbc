"""Kills a command half-way through the TEAR_NTH write to a path containing TEAR, whichever of its processes writes."""

import builtins
import io
import os
import signal
from itertools import count

COMMAND = int(os.environ.setdefault("TEAR_COMMAND", str(os.getpid())))
WRITES, plain_open = count(1), io.open


class Doomed(io.FileIO):
    def write(self, content):
        if next(WRITES) == int(os.environ["TEAR_NTH"]):
            super().write(content[: len(content) // 2])
            os.kill(COMMAND, signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)
        return super().write(content)


def watched_open(file, mode="r", *args, **kwargs):
    if mode in ("ab", "wb") and os.environ["TEAR"] in str(file):
        return Doomed(file, mode)
    return plain_open(file, mode, *args, **kwargs)


builtins.open = io.open = watched_open
