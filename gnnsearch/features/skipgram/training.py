"""Skip-gram with negative sampling, as matrix products.

The nodes of a walk share their negative samples, so one product scores all of the walk's pairs, and a node's vector is
read and written once for each visit instead of once for each pair.
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnsearch.features.skipgram.walks import Sampler, Walker
from gnnsearch.features.threads import one_thread

NEGATIVES_PER_PAIR = 5
NEGATIVES_PER_WALK = 24
LEARNING_RATE = 0.015
DAMPING = 0.2
VISITS_PER_STEP = 2048
WALKS_AT_ONCE = 2**14


class Table:
    """A vector for each node."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = torch.from_numpy(values)
        self._stiffness = np.zeros(len(values), np.float32)

    def read(self, nodes: np.ndarray) -> Tensor:
        return self.values.index_select(0, torch.from_numpy(nodes.ravel())).view(*nodes.shape, -1)

    def ascend(self, nodes: np.ndarray, errors: Tensor, partners: Tensor, rate: float) -> None:
        """A gradient step for nodes [walks, i], whose scores with partners [walks, j, dim] are off by [walks, i, j]."""
        # All of a node's pairs in the batch act at once, which overshoots for a hub or a node of a tiny component.
        # The step is therefore held below the inverse of an estimate of the loss's curvature there.
        nodes = nodes.ravel()
        curvature = errors.abs().sum(dim=2) * torch.linalg.vector_norm(partners, dim=(1, 2))[:, None] ** 2
        np.add.at(self._stiffness, nodes, curvature.numpy().ravel() * (DAMPING / partners.shape[1]))
        steps = torch.from_numpy(1 / (1 / rate + self._stiffness[nodes]))
        self._stiffness[nodes] = 0
        self.values.index_add_(
            0, torch.from_numpy(nodes), torch.bmm(errors, partners).flatten(0, 1).mul_(steps[:, None])
        )


def pair_weights(length: int, window: int) -> tuple[Tensor, Tensor]:
    """For a walk's nodes against themselves and its negatives: each pair's weight if it is true, and its whole weight.

    The weights are those that word2vec's randomly shrunk window and fresh negatives give on average.
    """
    apart = abs(torch.arange(length)[:, None] - torch.arange(length))
    true = (1 - (apart - 1) / window).clamp(min=0) * (apart > 0)
    false = true.sum(1, keepdim=True).expand(-1, NEGATIVES_PER_WALK) * NEGATIVES_PER_PAIR / NEGATIVES_PER_WALK
    return torch.cat([true, 0 * false], dim=1), torch.cat([true, false], dim=1)


def _samples(
    adjacency: sparse.csr_array, bounds: np.ndarray, starts: np.ndarray, length: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches [walks, length + NEGATIVES_PER_WALK]: a walk from each start, then negatives from the same graph."""
    walker, noise = Walker(adjacency), Sampler(adjacency.sum(axis=1) ** 0.75, bounds)
    # A small graph needs enough steps more than it needs large ones.
    size = max(1, min(VISITS_PER_STEP // length, len(starts) // 200))
    for first in range(0, len(starts), WALKS_AT_ONCE):
        some = starts[first : first + WALKS_AT_ONCE]
        graphs = np.repeat(np.searchsorted(bounds, some, "right")[:, None] - 1, NEGATIVES_PER_WALK, axis=1)
        rows = np.hstack([walker.walks(some, length, rng), noise.draw(graphs, rng)])
        yield from np.array_split(rows, -(-len(rows) // size))


def embed(
    adjacency: sparse.csr_array, bounds: np.ndarray, *, dim: int, walks: int, length: int, window: int, seed: int
) -> np.ndarray:
    """float32 [nodes, dim] for the graphs whose nodes begin at `bounds`. A node without edges gets zeros."""
    rng, linked = np.random.default_rng(seed), np.diff(adjacency.indptr) > 0
    vectors = (rng.random((len(linked), dim), np.float32) - 0.5) / dim * linked[:, None]
    if not linked.any():
        return vectors
    centres, contexts = Table(vectors), Table(np.zeros_like(vectors))
    true, whole = pair_weights(length, window)
    starts = np.concatenate([rng.permutation(np.flatnonzero(linked)) for _ in range(walks)])
    left = len(starts)
    with one_thread(torch=True):
        for rows in _samples(adjacency, bounds, starts, length, rng):
            own, others = centres.read(rows[:, :length]), contexts.read(rows)
            errors = torch.addcmul(true, whole, torch.bmm(own, others.mT).sigmoid_(), value=-1)
            rate = LEARNING_RATE * left / len(starts)
            centres.ascend(rows[:, :length], errors, others, rate)
            contexts.ascend(rows, errors.mT, own, rate)
            left -= len(rows)
    return vectors
