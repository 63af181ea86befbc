"""Leading eigenpairs of symmetric matrices."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gnnsearch.features.topology import dense_blocks


def block_eigenpairs(
    matrix: sparse.csr_array, starts: np.ndarray, sizes: np.ndarray, k: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Rows [b, size], descending eigenvalues [b, j] and vectors [b, size, j] of diagonal blocks; j is k at most."""
    from scipy.sparse.linalg import eigsh

    small = sizes <= max(500, 5 * k)
    for rows, stack in dense_blocks(matrix, starts[small], sizes[small]):
        values, vectors = np.linalg.eigh(stack)
        yield rows, values[:, ::-1][:, :k], vectors[:, :, ::-1][:, :, :k]
    for start, size in zip(starts[~small], sizes[~small], strict=True):
        block = matrix[start : start + size, start : start + size]
        values, vectors = eigsh(block, k, which="LA", tol=1e-7, v0=np.random.default_rng(0).random(size))
        yield np.arange(start, start + size)[None], values[None, ::-1], vectors[None, :, ::-1]


def oriented(vectors: np.ndarray) -> np.ndarray:
    """[..., rows, columns] with each column's largest entry positive; the first one, if several tie."""
    size = abs(vectors)
    peak = np.argmax(size >= (1 - 1e-4) * size.max(axis=-2, keepdims=True), axis=-2, keepdims=True)
    return vectors * np.where(np.take_along_axis(vectors, peak, axis=-2) < 0, -1, 1).astype(vectors.dtype)
