"""How many repeats to train as one network."""

from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import torch

from gnnsearch.data.graph import TRAIN
from gnnsearch.training.batches import batch_ends
from gnnsearch.training.chunk import Trial
from gnnsearch.training.container import memory

CPU_CACHE = 8 * 2**20
"""The bytes of signals that a chunk may hold on a CPU. Fusing saves only Python's overhead there, and that is worth
less than staying in the cache. It is not read from the machine, whose choice would then show in the rounding."""
GPU_SHARE = 1 / 64
"""The share of a card's memory that they may fill. Gradients take several times more, and trials share cards."""
KEPT_BYTES = 512 * 2**20
"""The most that the batches of a chunk, or of all chunks between their turns, should take."""


@dataclass(frozen=True)
class Footprint:
    """About the bytes that one repeat takes."""

    signals: int
    """Hidden signals of a training pass."""
    batches: int
    """Its own rows of the input and of the adjacency, for training and validation."""

    @classmethod
    def of(cls, trial: Trial) -> Self:
        layout, items = trial.layout, trial.items(0, TRAIN)
        graph, table = layout.graph, layout.fixed
        if graph.task == "graph":
            items = items[:: -(-len(items) // trial.options.batch_size)]
        levels = layout.view([items], training=True).levels
        levels = levels[1:] or levels
        width = max(layout.reach.width, len(trial.problem.dataset.classes))
        columns = 0 if table is None or levels[0].whole else table.stored
        rows, degree = sum(level.length for level in levels), graph.adjacency.nnz / graph.num_nodes
        return cls(4 * width * rows, int(24 * columns * levels[0].length + 48 * (degree + 1) * rows))


def check_fits(each: Footprint, device: torch.device) -> None:
    """Linux grants memory that it does not have and kills the process later, so a hopeless trial must not start."""
    if device.type == "cpu" and 2 * each.signals > memory().total:
        raise MemoryError


def most_lanes(trial: Trial, each: Footprint) -> int:
    """How many chunks may train side by side. With its gradients, a chunk takes about eight times its signals."""
    if trial.layout.device.type != "cpu" or not trial.self_contained:
        return 1
    lane = 8 * max(each.signals, CPU_CACHE) + max(each.batches, KEPT_BYTES)
    return max(1, memory().available // 2 // lane)  # Other trials may be starting too.


def chunks(trial: Trial, each: Footprint) -> list[list[int]]:
    """The repeats of each chunk. Those of one chunk take equally many steps an epoch."""
    layout = trial.layout
    on_gpu = layout.device.type == "cuda"
    room = GPU_SHARE * torch.cuda.get_device_properties(layout.device).total_memory if on_gpu else CPU_CACHE
    most = max(1, int(min(room / each.signals, KEPT_BYTES / each.batches))) if layout.reach.fused else 1

    def steps(repeat: int) -> int:
        if layout.graph.task == "node":
            return 1
        return len(batch_ends(len(trial.items(repeat, TRAIN)), trial.options.batch_size, layout))

    alike = [list(group) for _, group in groupby(sorted(range(len(trial.problem.seeds)), key=steps), steps)]
    return [part.tolist() for group in alike for part in np.array_split(group, -(-len(group) // most))]
