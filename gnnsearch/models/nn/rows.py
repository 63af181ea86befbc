"""The rows that each repeat computes, and the parts of a matrix that join two such sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

PADDING = -1


@dataclass(frozen=True, eq=False)
class Rows:
    """For each repeat an ascending choice among `universe` things: nodes, colours or graphs.

    A *key*, repeat × universe + id, names one thing in one repeat. A *place* is its index in `ids.ravel()`.
    """

    ids: np.ndarray
    """int64 [repeats, length], ending in PADDING where a repeat has fewer."""
    sizes: np.ndarray
    universe: int

    @classmethod
    def of(cls, choices: Sequence[np.ndarray], universe: int, *, rounded: bool = False) -> Self:
        sizes = np.array([len(choice) for choice in choices])
        longest = max(sizes.max(), 1)
        ids = np.full((len(choices), min(_rounded(longest), universe) if rounded else longest), PADDING)
        for row, choice in zip(ids, choices, strict=True):
            row[: len(choice)] = choice
        return cls(ids, sizes, universe)

    @classmethod
    def from_keys(cls, keys: np.ndarray, repeats: int, universe: int, *, rounded: bool = False) -> Self:
        """The keys may come in any order, and more than once."""
        marked = np.zeros(repeats * universe, bool)
        marked[keys] = True
        return cls.of([row.nonzero()[0] for row in marked.reshape(repeats, universe)], universe, rounded=rounded)

    @property
    def repeats(self) -> int:
        return len(self.ids)

    @property
    def length(self) -> int:
        return int(self.ids.shape[1])

    @cached_property
    def whole(self) -> bool:
        return bool(self.sizes.min() == self.universe)

    @cached_property
    def real(self) -> np.ndarray:
        """bool [repeats, length]: not padding."""
        return self.ids != PADDING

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
        ids = rows.ids.ravel()
        starts = matrix.indptr.take(ids)
        lengths = (matrix.indptr.take(ids + 1) - starts) * rows.real.ravel()
        pointers = _pointers(lengths)
        stored = np.repeat(starts - pointers[:-1], lengths)
        stored += np.arange(len(stored))
        keys = np.repeat(np.arange(rows.repeats) * matrix.shape[1], np.diff(pointers[:: rows.length]))
        keys += matrix.indices.take(stored)
        return cls(pointers, keys, matrix.data.take(stored))

    @classmethod
    def picking(cls, keys: np.ndarray, rows: Rows) -> Self:
        """A single 1 in each row that is not padding."""
        return cls(_pointers(rows.real.ravel()), keys, np.ones(len(keys), np.float32))


def _rounded(length: int) -> int:
    """Mini-batches get few distinct lengths, because oneDNN compiles a kernel for each."""
    return -(-length // 32) * 32 if length > 256 else length


def _pointers(lengths: np.ndarray) -> np.ndarray:
    pointers = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=pointers[1:])
    return pointers
