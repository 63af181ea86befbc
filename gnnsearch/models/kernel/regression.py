"""Kernel ridge regression on one-hot labels: Θ[:, train] (Θ[train, train] + λI)⁻¹ Y.

λ is `ridge` times the largest entry of Θ[train, train], so that it means the same whatever the kernel's scale.
"""

from itertools import islice

import numpy as np
from cachetools import LRUCache
from scipy.sparse.linalg import LinearOperator, cg

from gnnsearch.arrays import digest, from_json, pack
from gnnsearch.errors import GnnsearchError
from gnnsearch.models.kernel.linear import LinearKernel
from gnnsearch.models.kernel.relu import ReluKernel

DIRECT_ENTRIES = 2**25
"""The most nodes times training nodes for which a linear kernel's system is formed, and not iterated on."""
ITERATIONS = 5000
KEPT_BYTES = 2**28

# Keyed by content, so it changes how long a trial takes and never what it returns. Rows that exceed the budget are
# kept alone, since every trial reads them twice: to solve, and to predict.
_recent_rows: LRUCache[tuple[str, int], np.ndarray] = LRUCache(KEPT_BYTES, lambda rows: min(rows.nbytes, KEPT_BYTES))


class LinearRegression:
    """Its weights act on propagated inputs, so they apply to any graph with the same features."""

    def __init__(self, kernel: LinearKernel, layers: int) -> None:
        self.kernel, self.layers = kernel, layers

    def fit(self, nodes: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
        if self.kernel.num_nodes * len(nodes) <= DIRECT_ENTRIES:
            coefficients = _solve(self.kernel.among(nodes, [self.layers])[self.layers], targets, ridge)
        else:
            coefficients = self._iterate(nodes, targets, ridge)
        return self._weights(nodes, coefficients)

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        return self.kernel.outputs(weights, self.layers)

    def _weights(self, nodes: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        spread = np.zeros((self.kernel.num_nodes, coefficients.shape[1]))
        spread[nodes] = coefficients
        return self.kernel.weights(spread, self.layers)

    def _iterate(self, nodes: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
        """Conjugate gradients, on all classes at once."""
        scale = _usable_scale(self.kernel.largest_entry(nodes, self.layers))

        def product(flat: np.ndarray) -> np.ndarray:
            return self.outputs(self._weights(nodes, flat.reshape(targets.shape)))[nodes].ravel() / scale + ridge * flat

        system = LinearOperator((targets.size, targets.size), matvec=product, dtype=np.float64)
        solution, unfinished = cg(system, targets.ravel(), rtol=1e-6, maxiter=ITERATIONS)
        if unfinished:
            raise GnnsearchError(f"kernel regression did not converge in {ITERATIONS} steps; use a larger `ridge`")
        return solution.reshape(targets.shape) / scale


class ReluRegression:
    """Its weights belong to the nodes in `support` (sorted), which include every training node of every repeat."""

    def __init__(self, kernel: ReluKernel, layers: int, support: np.ndarray) -> None:
        self.support, self.rows = support, _rows(kernel, layers, support)

    def fit(self, nodes: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
        places = np.searchsorted(self.support, nodes)
        weights = np.zeros((len(self.support), targets.shape[1]))
        weights[places] = _solve(self.rows[np.ix_(places, nodes)], targets, ridge)
        return weights

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        return self.rows.T @ weights


def _usable_scale(largest: float) -> float:
    """A kernel's largest entry among the training nodes, if anything can be divided by it."""
    if not 1e-280 < largest < 1e280:
        raise GnnsearchError(
            f"the kernel's largest entry on the training nodes is {largest:.3g}: no input reaches them, or the "
            "convolution has shrunk or grown it out of range. Use self-loops, fewer layers or another `norm`"
        )
    return largest


def _solve(block: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    """Overwrites `block`. Not by Cholesky: arccos near 1 loses half the digits, which a small ridge may not cover."""
    scale = _usable_scale(float(block.max()))
    block /= scale
    block[np.diag_indices_from(block)] += ridge
    return np.linalg.solve(block, targets) / scale


def _rows(kernel: ReluKernel, layers: int, support: np.ndarray) -> np.ndarray:
    """Θ[support]. The depths on the way are kept too, for the trials that differ only in depth or ridge."""
    skip = from_json([kernel.skip, kernel.alpha])
    key = digest(pack("S", kernel.operator) | pack("X", kernel.inputs) | {"support": support, "skip": skip})
    if (key, layers) not in _recent_rows:
        for depth, theta in enumerate(islice(kernel.by_depth(), layers), start=1):
            if depth == layers or (depth > 1 and len(support) * theta[0].nbytes < KEPT_BYTES / 2):
                _recent_rows[key, depth] = theta[support]
    return _recent_rows[key, layers]
