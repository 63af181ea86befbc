"""64-bit hashes of rows and multisets, for Weisfeiler-Leman colours. Stored winners depend on their values."""

import numpy as np
from scipy import sparse


def mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's step: a bijection of uint64 whose outputs look independent."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> 27) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> 31


def multisets(hashes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A hash of each range of `hashes`, whatever the order within it."""
    return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed(hashes))])[bounds])


def row_hashes(matrix: sparse.csr_array, labels: np.ndarray | None = None) -> np.ndarray:
    """A hash of each float32 row's multiset of (column, value). With `labels`, a column counts by its label."""
    columns = matrix.indices if labels is None else labels[matrix.indices]
    return multisets(columns.astype(np.uint64) << 32 | matrix.data.view(np.uint32), matrix.indptr)
