"""Replays an epoch as a CUDA graph, which launches all its kernels at once."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TypeAlias

import torch
from torch import Tensor

Epoch: TypeAlias = Callable[[], dict[str, Tensor]]


def available(device: torch.device) -> bool:
    return device.type == "cuda"


class Replay:
    """Runs one epoch, which fills every cache. Then it captures the next, and replays that from then on.

    A replay runs no Python. So the epoch must launch the same kernels on the same memory each time, change its state
    only in place, and draw only from `generators`. A Replay must not outlive any tensor that the epoch reads.
    """

    def __init__(self, generators: Sequence[torch.Generator]) -> None:
        self._generators, self._epochs = generators, 0
        self._graph: torch.cuda.CUDAGraph | None = None
        self._results: dict[str, Tensor] = {}

    def run(self, epoch: Epoch) -> dict[str, Tensor]:
        """The epoch's results, which the next run overwrites."""
        self._epochs += 1
        with _side_stream() as stream:
            if self._epochs == 2:
                self._capture(epoch, stream)
            if self._graph is None:
                return epoch()
            self._graph.replay()
            return self._results

    def _capture(self, epoch: Epoch, stream: torch.cuda.Stream) -> None:
        """Capturing computes nothing, so if it fails, as for want of memory, the epoch is still to be run."""
        graph = torch.cuda.CUDAGraph()
        for generator in self._generators:  # Each replay then advances them as the epoch itself would.
            graph.register_generator_state(generator)
        try:
            with torch.cuda.graph(graph, stream=stream):
                results = epoch()
        except RuntimeError as error:
            warnings.warn(f"training goes on without a CUDA graph: {error}", stacklevel=1)
        else:
            self._graph, self._results = graph, results


@cache
def _stream() -> torch.cuda.Stream:
    """One for the process, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream()


@contextmanager
def _side_stream() -> Iterator[torch.cuda.Stream]:
    """The default stream cannot be captured. This one takes its turn between what comes before and after."""
    main, side = torch.cuda.current_stream(), _stream()
    side.wait_stream(main)
    try:
        with torch.cuda.stream(side):
            yield side
    finally:
        main.wait_stream(side)
