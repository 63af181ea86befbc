"""The kernel of a ReLU network, by the recursion over layers on dense n-by-n matrices."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.models.kernel.base import Kernel, dense


class ReluKernel(Kernel):
    def among(self, nodes: np.ndarray, depths: Collection[int]) -> dict[int, np.ndarray]:
        kernels = enumerate(islice(self.by_depth(), max(depths)), start=1)
        return {layers: theta[np.ix_(nodes, nodes)] for layers, theta in kernels if layers in depths}

    def by_depth(self) -> Iterator[np.ndarray]:
        """Θ with one layer, with two, and so on. Four matrices are reused throughout, so copy what you keep.

        Σ ← w S E(Σ) S' + R and Θ ← w S (Θ * Ė(Σ)) S' + Σ, where w and R come from the skip.
        """
        operator = (1 - self.alpha) * self.operator if self.skip == "alpha" else self.operator
        sigma, skipped = self._first_layer(operator)
        theta, spare = sigma.copy(), np.empty_like(sigma)
        yield theta
        while True:
            _activate(sigma, theta)
            theta, spare = _sandwich(operator, theta, skipped, out=spare), theta
            yield theta
            sigma, spare = _sandwich(operator, sigma, skipped, out=spare), sigma

    def _first_layer(self, operator: Matrix) -> tuple[np.ndarray, np.ndarray | None]:
        """Σ after one layer, and the R that the skip adds to every later one."""
        gram = _gram(self.inputs)
        if self.skip == "alpha":
            operator = operator + self.alpha * sparse.eye_array(self.num_nodes, format="csr")
        sigma = _sandwich(operator, gram, None, out=np.empty_like(gram))
        if self.skip == "none":
            return sigma, None
        return sigma, sigma.copy() if self.skip == "pc" else self.alpha**2 * gram


def _bands(rows: int, height: int) -> Iterator[slice]:
    """Working on a few rows at a time keeps temporaries in the processor's cache."""
    return (slice(start, min(start + height, rows)) for start in range(0, rows, height))


def _gram(inputs: Matrix) -> np.ndarray:
    if isinstance(inputs, np.ndarray):
        return inputs @ inputs.T
    gram = np.empty((inputs.shape[0],) * 2)
    transposed = inputs.T.tocsr()
    for band in _bands(len(gram), 256):
        gram[band] = dense(inputs[band] @ transposed)
    return gram


def _sandwich(operator: Matrix, middle: np.ndarray, plus: np.ndarray | None, *, out: np.ndarray) -> np.ndarray:
    """S `middle` S' + `plus`, for a symmetric `middle`."""
    for band in _bands(len(out), 256 if isinstance(operator, np.ndarray) else 32):
        out[band] = (operator @ (operator[band] @ middle).T).T
        if plus is not None:
            out[band] += plus[band]
    return out


def _activate(sigma: np.ndarray, theta: np.ndarray) -> None:
    """In place, Σ ← E(Σ) and Θ ← Θ * Ė(Σ) + E(Σ): the arc-cosine kernels, with ReLU's gain of 2."""
    norms = np.sqrt(sigma.diagonal().clip(min=0))
    inverse = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)  # A node may receive nothing.
    for band in _bands(len(sigma), 16):
        cosine = (sigma[band] * inverse * inverse[band, None]).clip(-1, 1)
        np.fill_diagonal(cosine[:, band], 1)
        slope = np.arccos(-cosine) / np.pi
        sigma[band] = (cosine * slope + np.sqrt(1 - cosine**2) / np.pi) * norms * norms[band, None]
        theta[band] *= slope
        theta[band] += sigma[band]
