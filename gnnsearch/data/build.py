"""Turns edge lists, matrices and masks into the forms that `Graph` and `Dataset` promise."""

from typing import Any

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnsearch.errors import InputError

SPARSE_BELOW = 0.15
"""Attributes with a smaller share of non-zero entries are stored sparse."""


def adjacency(
    sources: np.ndarray, targets: np.ndarray, nodes: int, weights: np.ndarray | None = None, *, directed: bool = False
) -> sparse.csr_array:
    """The adjacency matrix of an edge list, whatever the order of its rows.

    Self-loops and zero weights are dropped. Without weights a repeated edge counts once; with them, repeats add
    up. So do the two directions of an undirected pair, unless they agree wherever both are listed: then the list
    is only mirrored.
    """
    kept = sources != targets if weights is None else (sources != targets) & (weights != 0)
    index = np.int32 if max(nodes, 2 * len(sources)) < 2**31 else np.int64
    places = targets[kept].astype(index), sources[kept].astype(index)
    values = np.ones(len(places[0]), bool) if weights is None else weights[kept].astype(np.float64)
    matrix = sparse.csr_array((values, places), shape=(nodes, nodes))
    if not directed:
        reverse = matrix.T.tocsr()
        both = None if weights is None else (matrix.multiply(reverse > 0).data, reverse.multiply(matrix > 0).data)
        mirrored = both is None or np.allclose(*both, rtol=1e-6, atol=0)
        matrix = matrix.maximum(reverse) if mirrored else matrix + reverse
    matrix = sparse.csr_array(matrix, dtype=np.float32)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def compact(values: Any) -> Matrix | None:
    """Node attributes as float32, sparse when mostly zero; None without a column."""
    if values is None or values.shape[1] == 0:
        return None
    filled = values.count_nonzero() if sparse.issparse(values) else np.count_nonzero(values)
    if filled >= SPARSE_BELOW * values.shape[0] * values.shape[1]:
        return np.ascontiguousarray(values.toarray() if sparse.issparse(values) else values, np.float32)
    matrix = sparse.csr_array(values, dtype=np.float32)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    return sparse.csr_array((matrix.data, matrix.indices.astype(index), matrix.indptr.astype(index)), matrix.shape)


def one_hot(codes: np.ndarray, width: int) -> sparse.csr_array:
    """A row of zeros stands for a negative code."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, codes[rows])), shape=(len(codes), width))


def roles(train: np.ndarray, val: np.ndarray, test: np.ndarray) -> np.ndarray:
    """int8 [splits, items] from three masks of that shape, or of shape [items]."""
    masks = np.array([np.atleast_2d(mask) for mask in np.broadcast_arrays(train, val, test)], bool)
    if shared := int((masks.sum(axis=0) > 1).sum()):
        raise InputError(f"the training, validation and test masks overlap in {shared:,} places")
    return np.select(list(masks), [TRAIN, VAL, TEST], UNUSED).astype(np.int8)


def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
