"""How many repeats to train as one network."""

from itertools import groupby

import numpy as np
import torch

from gnnsearch.data.graph import TRAIN
from gnnsearch.training.batches import batch_ends
from gnnsearch.training.chunk import Trial

CPU_CACHE = 8 * 2**20
"""The bytes of signals that a chunk may hold on a CPU. Fusing saves only Python's overhead there, and that is worth
less than staying in the cache. It is not read from the machine, whose choice would then show in the rounding."""
GPU_SHARE = 1 / 64
"""The share of a card's memory that they may fill. Gradients take several times more, and trials share cards."""


def signal_bytes(trial: Trial) -> int:
    """About what one repeat's hidden signals take in a training pass."""
    layout, items = trial.layout, trial.items(0, TRAIN)
    if layout.graph.task == "graph":
        items = items[:: -(-len(items) // trial.options.batch_size)]
    levels = layout.view([items], training=True).levels
    return 4 * layout.reach.width * sum(rows.length for rows in levels[1:] or levels)


def chunks(trial: Trial, each: int) -> list[list[int]]:
    """The repeats of each chunk, given the bytes of one. The repeats of a chunk take equally many steps an epoch."""
    layout = trial.layout
    on_gpu = layout.device.type == "cuda"
    room = GPU_SHARE * torch.cuda.get_device_properties(layout.device).total_memory if on_gpu else CPU_CACHE
    most = max(1, int(room // each)) if layout.reach.fused else 1

    def steps(repeat: int) -> int:
        if layout.graph.task == "node":
            return 1
        return len(batch_ends(len(trial.items(repeat, TRAIN)), trial.options.batch_size, layout))

    alike = [list(group) for _, group in groupby(sorted(range(len(trial.problem.seeds)), key=steps), steps)]
    return [part.tolist() for group in alike for part in np.array_split(group, -(-len(group) // most))]
