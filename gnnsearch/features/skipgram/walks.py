"""Random walks, all of which take each step together."""

import numpy as np
from scipy import sparse


class Sampler:
    """Draws places within ranges of an array, in proportion to its entries. Range r is bounds[r] to bounds[r + 1]."""

    def __init__(self, weights: np.ndarray, bounds: np.ndarray) -> None:
        self._first, self._count = bounds[:-1], np.diff(bounds)
        self._ends = None
        if np.ptp(weights) > 0:
            # Every range is scaled to sum to 1, so that one of small weights is not lost among the others.
            owner = np.repeat(np.arange(len(self._count)), self._count)
            self._ends = np.cumsum(weights / np.bincount(owner, weights)[owner].clip(np.finfo(float).tiny))
            self._before = np.r_[0, self._ends][self._first]

    def draw(self, ranges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One place for each entry of `ranges`, none of which may be empty."""
        first, count, share = self._first[ranges], self._count[ranges], rng.random(ranges.shape)
        if self._ends is None:
            return first + (share * count).astype(first.dtype)
        return np.searchsorted(self._ends, self._before[ranges] + share, "right").clip(first, first + count - 1)


class Walker:
    """Steps to a neighbour in proportion to the edge's weight."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        self._neighbours = adjacency.indices
        self._edges = Sampler(adjacency.data, adjacency.indptr)

    def walks(self, starts: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
        """int64 [starts, length]. Every start must have a neighbour."""
        steps = [starts]
        for _ in range(length - 1):
            steps.append(self._neighbours[self._edges.draw(steps[-1], rng)])
        return np.stack(steps, axis=1, dtype=np.int64)
