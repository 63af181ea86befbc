"""The state of the process that training depends on."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import psutil
import torch

from gnnsearch.errors import GnnsearchError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_KEPT_BYTES = 2**30

T = TypeVar("T")


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def _reusing_memory() -> Iterator[None]:
    """Stops glibc from returning each large tensor to the system, only to fault it in again in the next epoch."""
    libc = _glibc()
    if libc is None:
        yield
        return
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # glibc no longer adapts its thresholds once one was set, so they are left where adapting would end.
        libc.mallopt(_M_MMAP_MAX, 65536)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)
        if psutil.Process().memory_info().rss > _KEPT_BYTES:
            libc.malloc_trim(0)


@contextmanager
def fast_arithmetic() -> Iterator[None]:
    """Treats subnormal numbers as zero. Weight decay drives unused weights there, where a CPU is many times slower."""
    flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        with _reusing_memory():
            yield
    finally:
        torch.set_flush_denormal(flushing)


def in_lanes(work: Callable[[T], None], items: Sequence[T], lanes: int) -> None:
    """Works on the items on up to `lanes` threads, which round as this one does inside `fast_arithmetic`."""
    threads = torch.get_num_threads()

    def set_up() -> None:  # Each thread has both settings for itself.
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)

    with ThreadPoolExecutor(lanes, initializer=set_up) as pool:
        list(pool.map(work, items))


class GlobalRandomness:
    """A stream of torch's own generator, for modules that draw from it. Outside `active` the generator is untouched."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self._device = device
        self._states = [torch.Generator(place).manual_seed(seed).get_state() for place in self._places]

    @property
    def _places(self) -> list[torch.device]:
        return [torch.device("cpu"), self._device] if self._device.type == "cuda" else [torch.device("cpu")]

    def _swap(self) -> None:
        for index, place in enumerate(self._places):
            if place.type == "cuda":
                state = torch.cuda.get_rng_state(place)
                torch.cuda.set_rng_state(self._states[index], place)
            else:
                state = torch.get_rng_state()
                torch.set_rng_state(self._states[index])
            self._states[index] = state

    @contextmanager
    def active(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()


def out_of_memory(error: Exception) -> bool:
    # torch's CPU allocator raises a plain RuntimeError.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error)


@contextmanager
def within_memory(device: str) -> Iterator[None]:
    """Turns running out of memory into a message."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not out_of_memory(error):
            raise
        raise GnnsearchError(
            f"out of memory on {device}, even with one repeat at a time. "
            "Use a narrower or shallower model, fewer feature columns or a smaller train.batch_size"
        ) from error
