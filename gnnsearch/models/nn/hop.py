"""One step of propagation between two sets of rows."""

from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnsearch.models.nn.rows import Entries, Rows
from gnnsearch.models.nn.sparse import Sparse


class Hop:
    """Takes a signal on `sources` to one on `targets`. The sources include the targets and all they gather from."""

    def __init__(
        self,
        matrix: sparse.csr_array,
        sources: Rows,
        targets: Rows,
        device: torch.device,
        own_keys: np.ndarray | None = None,
    ) -> None:
        """`own_keys` finds each target among the sources, where the two have different universes."""
        self.sources, self.targets, self._matrix, self._device = sources, targets, matrix, device
        self._own_keys = own_keys

    def spread(self, x: Tensor) -> Tensor:
        """The convolution of x."""
        return self.convolution(x)

    def keep(self, x: Tensor) -> Tensor:
        """The targets' own rows of x."""
        return x if self.sources is self.targets else self._selection(x)

    def both(self, x: Tensor) -> Tensor:
        """`keep` and `spread` side by side, from one product."""
        return self._interleaved(x).view(len(x), self.targets.length, -1)

    def merge(self, x: Tensor) -> Tensor:
        """`keep` of the left half of x plus `spread` of its right half, from one product."""
        return self._merging(x.reshape(len(x), 2 * self.sources.length, -1))

    def prepare_like(self, used: Self) -> None:
        """Builds the matrices that `used` has been asked for."""
        for name, matrix in vars(used).items():
            if isinstance(matrix, Sparse):
                getattr(self, name).prepare_like(matrix)

    @cached_property
    def convolution(self) -> Sparse:
        """Its rows and columns are the places of targets and sources."""
        return Sparse.reading(self.sources, Entries.of(self._matrix, self.targets), self._device)

    @cached_property
    def own_places(self) -> np.ndarray:
        """For each target that is not padding, its place among the sources."""
        return self.sources.places(self.targets.keys() if self._own_keys is None else self._own_keys)

    @cached_property
    def _selection(self) -> Sparse:
        own = Entries.picking(self.own_places, self.targets)
        return Sparse(own.pointers, own.keys, own.values, self.sources.ids.size, self._device)

    @cached_property
    def _interleaved(self) -> Sparse:
        own, others = self._selection, self.convolution
        pointers = np.repeat(own.pointers.astype(np.int64), 2)[1:] + np.repeat(others.pointers, 2)[:-1]
        return Sparse(pointers, *self._own_first(own.columns, others.columns), own.width, self._device)

    @cached_property
    def _merging(self) -> Sparse:
        own, others = self._selection, self.convolution
        entries = self._own_first(2 * own.columns, 2 * others.columns + 1)
        return Sparse(own.pointers + others.pointers, *entries, 2 * own.width, self._device)

    def _own_first(self, own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns and values, with each target's own entry before those of its neighbours."""
        before = self.convolution.pointers[:-1][self.targets.real.ravel()]
        return np.insert(others, before, own), np.insert(self.convolution.values, before, 1)
