"""Weisfeiler-Leman colours: after k hops, nodes of one colour have one embedding, whatever the weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.features.hashing import mixed, row_hashes


@dataclass(frozen=True, eq=False)
class Colouring:
    of: np.ndarray
    """int64 [nodes]: each node's colour."""
    examples: np.ndarray
    """int64 [colours]: a node of each colour."""

    @classmethod
    def by_row(cls, features: Matrix) -> Self:
        return cls._by(row_hashes(sparse.csr_array(features)))

    @classmethod
    def _by(cls, hashes: np.ndarray) -> Self:
        _, examples, colours = np.unique(hashes, return_index=True, return_inverse=True)
        # Numbered as they first appear, so that a graph's colours lie close together in memory.
        order = np.argsort(examples)
        return cls(np.argsort(order)[colours], examples[order])

    def refined(self, convolution: sparse.csr_array) -> Self:
        """Splits each colour by the colours that its nodes gather from, and their weights."""
        return self._by(mixed(row_hashes(convolution, self.of)) + self.of.astype(np.uint64))

    def merged(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """The matrix with the columns of each colour added up."""
        parts = (matrix.data.copy(), self.of[matrix.indices], matrix.indptr.copy())
        merged = sparse.csr_array(parts, shape=(matrix.shape[0], len(self.examples)))
        merged.sum_duplicates()
        return merged
