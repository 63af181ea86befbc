"""What batch norm must know of the nodes behind a level's rows."""

import numpy as np
import torch

from gnnsearch.models.nn.sparse import on_device

MOMENTUM = 0.1


class Census:
    """From [repeats, rows] counts of the nodes that each row stands for."""

    def __init__(self, counts: np.ndarray, device: torch.device) -> None:
        counts = counts[:, None].astype(np.float32)
        nodes = counts.sum(2, keepdims=True)
        self.shares = on_device(counts / np.maximum(nodes, 1), device)
        """[repeats, 1, rows]: each row's share of the nodes."""
        # A single node says nothing about the spread, so it leaves the running statistics as they are.
        self.momentum = on_device(MOMENTUM * (nodes > 1), device, np.float32)
        self.unbiased = on_device(nodes / np.maximum(nodes - 1, 1), device)
