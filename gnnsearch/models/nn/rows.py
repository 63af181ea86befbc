"""The rows that each repeat computes, and the parts of a matrix that join two such sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse._sparsetools import csr_row_index

PADDING = -1


@dataclass(frozen=True, eq=False)
class Rows:
    """For each repeat an ascending choice among `universe` things: nodes, colours or graphs.

    A *key*, repeat × universe + id, names one thing in one repeat. A *place* is its index in `ids.ravel()`.
    """

    ids: np.ndarray
    """int64 [repeats, length], ending in PADDING where a repeat has fewer."""
    real: np.ndarray
    """bool [repeats, length]: not padding."""
    sizes: np.ndarray
    universe: int

    @classmethod
    def of(cls, choices: Sequence[np.ndarray], universe: int, *, rounded: bool = False) -> Self:
        return cls._padded(np.concatenate(choices), np.array([len(choice) for choice in choices]), universe, rounded)

    @classmethod
    def from_keys(cls, keys: np.ndarray, repeats: int, universe: int, *, rounded: bool = False) -> Self:
        """The keys may come in any order, and more than once."""
        marked = np.zeros(repeats * universe, bool)
        marked[keys] = True
        (keys,), offsets = marked.nonzero(), np.arange(repeats + 1) * universe
        ends = keys.searchsorted(offsets)
        sizes = ends[1:] - ends[:-1]
        return cls._padded(keys - offsets[:-1].repeat(sizes), sizes, universe, rounded)

    @classmethod
    def _padded(cls, chosen: np.ndarray, sizes: np.ndarray, universe: int, rounded: bool) -> Self:
        longest = max(*sizes.tolist(), 1)
        real = np.arange(min(_rounded(longest), universe) if rounded else longest) < sizes[:, None]
        ids = np.full(real.shape, PADDING)
        ids[real] = chosen
        return cls(ids, real, sizes, universe)

    @property
    def repeats(self) -> int:
        return len(self.ids)

    @property
    def length(self) -> int:
        return int(self.ids.shape[1])

    @cached_property
    def whole(self) -> bool:
        return bool(self.sizes.min() == self.universe)

    def keys(self, ids: np.ndarray | None = None, universe: int | None = None) -> np.ndarray:
        """The keys of these rows, or of the `ids` that stand in their places, which are of another universe."""
        offsets = np.arange(self.repeats)[:, None] * (universe or self.universe)
        return ((self.ids if ids is None else ids) + offsets)[self.real]

    def places(self, keys: np.ndarray) -> np.ndarray:
        return keys if self.whole else self._places.take(keys)

    @cached_property
    def _places(self) -> np.ndarray:
        table = np.empty(self.repeats * self.universe, np.int32)
        table[self.keys()] = self.real.ravel().nonzero()[0]
        return table


@dataclass(frozen=True, eq=False)
class Entries:
    """Some rows of a matrix for each repeat, in compressed form, with keys for columns."""

    pointers: np.ndarray
    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array, rows: Rows) -> Self:
        ids = rows.ids[rows.real].astype(matrix.indptr.dtype)
        lengths = np.zeros(rows.ids.shape, np.int64)
        lengths[rows.real] = matrix.indptr[1:].take(ids) - matrix.indptr.take(ids)
        pointers = _pointers(lengths.ravel())
        columns, values = np.empty(pointers[-1], ids.dtype), np.empty(pointers[-1], matrix.dtype)
        # The kernel of `matrix[ids]`, without the checks, which take longer than it does on a mini-batch.
        csr_row_index(len(ids), ids, matrix.indptr, matrix.indices, matrix.data, columns, values)
        keys = (np.arange(rows.repeats) * matrix.shape[1]).repeat(lengths.sum(1))
        keys += columns
        return cls(pointers, keys, values)

    @classmethod
    def picking(cls, keys: np.ndarray, rows: Rows) -> Self:
        """A single 1 in each row that is not padding."""
        return cls(_pointers(rows.real.ravel()), keys, np.ones(len(keys), np.float32))


def _rounded(length: int) -> int:
    """Mini-batches get few distinct lengths, because oneDNN compiles a kernel for each."""
    return -(-length // 32) * 32 if length > 256 else length


def _pointers(lengths: np.ndarray) -> np.ndarray:
    pointers = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=pointers[1:])
    return pointers
