"""The memory limit of a container or a batch job. psutil sees only the machine's memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
"""By controller, for cgroups of version 2 and 1: the limit, the use, and the cache that the kernel can drop."""


class Memory(NamedTuple):
    """In bytes."""

    total: int
    available: int


def memory() -> Memory:
    """The least that the machine and the cgroups around this process allow."""
    machine = psutil.virtual_memory()
    totals, available = zip((machine.total, machine.available), *_limits(), strict=True)
    return Memory(min(totals), min(available))


def _limits() -> Iterator[Memory]:
    for folder, (limit, use, cache) in _groups():
        with suppress(OSError, ValueError):  # A group without a limit lacks the file, or says "max".
            total, used = (int((folder / name).read_text()) for name in (limit, use))
            counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            yield Memory(total, total - used + int(counts.get(cache, 0)))


def _groups() -> Iterator[tuple[Path, tuple[str, str, str]]]:
    """This process's groups and those above them. In a container, its own is often mounted as the topmost."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _FILES:
            own = PurePosixPath(path.lstrip("/"))
            yield from ((MOUNT / controller / group, _FILES[controller]) for group in (own, *own.parents))
