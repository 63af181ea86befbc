"""Leading eigenpairs of symmetric matrices without negative entries."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from gnnsearch.errors import GnnsearchError
from gnnsearch.features.topology import dense_blocks

TOLERANCE = 1e-5
"""The largest residual |Av - λv| of a unit vector, relative to the matrix's norm."""
MOST_ROUNDS, MOST_STEPS = 100, 300
PANEL = 48

Multiplier = Callable[[sparse.csr_array], Callable[[np.ndarray], np.ndarray]]
"""Turns a float32 matrix into the function that multiplies it with vectors."""


def by_scipy(matrix: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    return matrix.dot


def by_torch(matrix: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
    """Over twice as fast as SciPy's product, from which it differs in rounding."""
    import torch

    from gnnsearch.models.nn.sparse import Sparse

    product = Sparse(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1], torch.device("cpu"))
    return lambda vectors: product.times(torch.from_numpy(vectors)).numpy()


def block_eigenpairs(
    matrix: sparse.csr_array, starts: np.ndarray, sizes: np.ndarray, k: int, guess: np.ndarray, multiplier: Multiplier
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows [b, size], descending eigenvalues [b, j] and vectors [b, size, j] of diagonal blocks; j is k at most.

    `guess` is a positive vector near each block's first eigenvector.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    small = sizes <= max(400, 5 * k)
    for rows, stack in dense_blocks(matrix, starts[small], sizes[small]):
        values, vectors = np.linalg.eigh(stack)
        yield rows, values[:, ::-1][:, :k], vectors[:, :, ::-1][:, :, :k].astype(np.float32)
    for start, size in zip(starts[~small], sizes[~small], strict=True):
        block = matrix[start : start + size, start : start + size]
        order = reverse_cuthill_mckee(block, symmetric_mode=True)  # Neighbours end up close in memory.
        rows, block = start + order, block[order][:, order]
        norm = _norm_bound(block, guess[rows])
        values, vectors = leading_eigenpairs((block / norm).astype(np.float32), k, multiplier)
        yield rows[None], norm * values[None], vectors[None]


def leading_eigenpairs(matrix: sparse.csr_array, k: int, multiplier: Multiplier) -> tuple[np.ndarray, np.ndarray]:
    """The k largest eigenvalues, descending, and their vectors, for a float32 matrix of norm 1 at most.

    This is Chebyshev-filtered subspace iteration (Zhou and Saad). Unlike Lanczos's method it finds every copy of a
    repeated eigenvalue, and nearly all its work is products of the matrix with many vectors at once.
    """
    vectors = np.random.default_rng(0).random((matrix.shape[0], k + max(16, k // 3)), np.float32) - 0.5
    values, vectors, residuals = _best_in_span(matrix, _filtered(matrix, vectors, multiplier, cut=0.0, steps=4))
    # Summing a huge hub's row in single precision can keep the residual from ever reaching the tolerance.
    floor = max(10 * TOLERANCE, 3e-8 * np.diff(matrix.indptr).max())
    before = np.inf
    for _ in range(MOST_ROUNDS):
        worst = residuals[:k].max()
        if worst < TOLERANCE or before <= worst < floor:
            break
        # The second bound keeps the cut below an eigenvalue with more copies than the block has columns.
        cut = min(values[-1], values[k - 1] - min(3 * worst, 0.01))
        fastest, slowest = (np.arccosh(1 + 2 * (value - cut) / (1 + cut)) for value in (1, values[k - 1]))
        # Single precision loses a column once the first eigenvector's share in it has grown too far.
        growth = 9 if worst > 0.03 else 14
        steps = np.clip(min(growth / fastest, 1 + np.log(4 * worst / TOLERANCE) / slowest), 2, MOST_STEPS)
        done = int(np.argmax(residuals > TOLERANCE / 2))
        vectors[:, done:] = _filtered(matrix, vectors[:, done:], multiplier, cut, int(steps))
        values, vectors, residuals = _best_in_span(matrix, vectors)
        before = worst
    if not residuals[:k].max() < floor:
        raise GnnsearchError("the eigenvectors of this graph did not converge; use the feature netmf or deepwalk")
    return values[:k], vectors[:, :k]


def _filtered(
    matrix: sparse.csr_array, vectors: np.ndarray, multiplier: Multiplier, cut: float, steps: int
) -> np.ndarray:
    """The vectors times a Chebyshev polynomial of the matrix that is small on [-1, cut] and grows above it."""
    shift = sparse.eye_array(matrix.shape[0], format="csr") * ((1 - cut) / 2)
    twice = multiplier(((matrix + shift) * (4 / (1 + cut))).astype(np.float32))
    panels = []
    for panel in np.array_split(vectors, -(-vectors.shape[1] // PANEL), axis=1):  # A panel stays in the cache.
        before = np.ascontiguousarray(panel)
        current = twice(before) / 2
        for _ in range(steps - 1):
            after = twice(current)
            after -= before
            before, current = current, after
        panels.append(current)
    return np.hstack(panels)


def _best_in_span(matrix: sparse.csr_array, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rayleigh-Ritz: descending values, orthonormal vectors and the norms of their residuals."""
    from scipy.linalg import eigh

    images, precise = matrix @ vectors, vectors.astype(np.float64)
    gram = precise.T @ precise
    gram[np.diag_indices_from(gram)] *= 1 + 1e-13
    values, mix = eigh(precise.T @ images, gram)
    values, mix = values[::-1], mix[:, ::-1].astype(np.float32)
    vectors = vectors @ mix
    errors = images @ mix - vectors * values.astype(np.float32)
    return values, vectors, np.sqrt(np.einsum("ij,ij->j", errors, errors))


def _norm_bound(matrix: sparse.csr_array, guess: np.ndarray) -> float:
    """No eigenvalue is larger in size than max (Av / v), for any positive v (Collatz and Wielandt)."""
    for _ in range(20):
        image = matrix @ guess
        bound = float((image / guess).max())
        guess = (guess + 4 * image / bound) / 5
    return bound


def oriented(vectors: np.ndarray) -> np.ndarray:
    """[..., rows, columns] with each column's largest entry positive; the first one, if several tie."""
    size = abs(vectors)
    peak = np.argmax(size >= (1 - 1e-4) * size.max(axis=-2, keepdims=True), axis=-2, keepdims=True)
    return vectors * np.where(np.take_along_axis(vectors, peak, axis=-2) < 0, -1, 1).astype(vectors.dtype)
