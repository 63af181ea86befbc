"""Weisfeiler-Leman colours: after k hops, nodes of one colour have one embedding, whatever the weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix


@dataclass(frozen=True, eq=False)
class Colouring:
    of: np.ndarray
    """int64 [nodes]: each node's colour."""
    examples: np.ndarray
    """int64 [colours]: a node of each colour."""

    @classmethod
    def by_row(cls, features: Matrix) -> Self:
        matrix = sparse.csr_array(features)
        return cls._by(_row_hashes(matrix, np.arange(matrix.shape[1])))

    @classmethod
    def _by(cls, hashes: np.ndarray) -> Self:
        _, examples, colours = np.unique(hashes, return_index=True, return_inverse=True)
        # Numbered as they first appear, so that a graph's colours lie close together in memory.
        order = np.argsort(examples)
        return cls(np.argsort(order)[colours], examples[order])

    def refined(self, convolution: sparse.csr_array) -> Self:
        """Splits each colour by the colours that its nodes gather from, and their weights."""
        return self._by(_mix(_row_hashes(convolution, self.of)) + self.of.astype(np.uint64))

    def merged(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """The matrix with the columns of each colour added up."""
        parts = (matrix.data.copy(), self.of[matrix.indices], matrix.indptr.copy())
        merged = sparse.csr_array(parts, shape=(matrix.shape[0], len(self.examples)))
        merged.sum_duplicates()
        return merged


def _row_hashes(matrix: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """64 bits for each row's multiset of (label of the column, value)."""
    pairs = (labels.astype(np.uint64)[matrix.indices] << np.uint64(32)) | matrix.data.view(np.uint32)
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_mix(pairs))])
    return np.diff(totals[matrix.indptr])


def _mix(words: np.ndarray) -> np.ndarray:
    """The SplitMix64 bijection."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(factor)
    return words ^ (words >> np.uint64(31))
