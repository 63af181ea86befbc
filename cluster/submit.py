"""Runs a gnnsearch command on the head of a Ray cluster.

    ray submit CLUSTER.yaml cluster/submit.py -- run my-graph/sweep.yaml --set search.trials=50

`ray submit` copies this file alone, so it needs only the standard library. Paths are relative to the head's home.
The command goes on if the connection is lost, and its output is also added to ~/gnnsearch.log.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

LOG = Path.home() / "gnnsearch.log"


def rejoined(words: list[str]) -> list[str]:
    """`ray submit` passes arguments unquoted, so a value such as `k=[4, 8]` arrives split at its spaces."""
    joined: list[str] = []
    for word in words:
        last = joined[-1] if joined else ""
        if sum(map(last.count, "[{")) > sum(map(last.count, "]}")):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def main() -> int:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with LOG.open("ab", buffering=0) as log:
        command = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "gnnsearch", *rejoined(sys.argv[1:])],
            env={"RAY_ADDRESS": "auto"} | os.environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: command.send_signal(number))

        def say(line: bytes) -> None:
            for descriptor in (log.fileno(), sys.stdout.fileno()):
                with suppress(OSError):  # Neither a lost terminal nor a full disk may block the command.
                    os.write(descriptor, line)

        for line in command.stdout or ():
            say(line)
        if status := command.wait():  # `ray submit` itself exits with 1 for every failure.
            say(f"gnnsearch exited with status {status}\n".encode())
        return status


if __name__ == "__main__":
    sys.exit(main())
