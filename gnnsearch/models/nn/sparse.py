"""Products with constant sparse matrices."""

from __future__ import annotations

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy.sparse._sparsetools import csr_tocsc
from torch import Tensor

from gnnsearch.models.nn.rows import Entries, Rows

_MOST_PINNED = 2**26
"""Only a copy from pinned memory is sure not to wait. Torch keeps such memory, so large tables do without."""


def on_device(array: np.ndarray, device: torch.device, dtype: type | None = None) -> Tensor:
    """The array as a tensor, without waiting for the device. A read-only array is copied, as torch requires."""
    array = np.array(array, dtype, order="C", copy=None if array.flags.writeable else True)
    tensor = torch.from_numpy(array)
    if device.type == "cuda" and 0 < array.nbytes <= _MOST_PINNED:
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)


class Sparse:
    """A matrix in compressed rows, whose transpose is stored when the first gradient needs it.

    Products are weighted embedding bags, which on a CPU are several times faster than torch's or SciPy's CSR product.
    """

    def __init__(
        self, pointers: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int, device: torch.device
    ) -> None:
        index = np.int32 if max(len(pointers), len(columns), width) < 2**31 else np.int64
        self.pointers: np.ndarray = pointers.astype(index, copy=False)
        self.columns: np.ndarray = columns.astype(index, copy=False)
        self.values, self.width, self.device = values, width, device
        self._bags = on_device(self.columns, device), on_device(self.pointers, device)
        self._weights = on_device(values, device, np.float32)

    @classmethod
    def reading(cls, rows: Rows, entries: Entries, device: torch.device) -> Self:
        """The matrix of `entries`, for a signal that holds `rows`."""
        return cls(entries.pointers, rows.places(entries.keys), entries.values, rows.ids.size, device)

    def __call__(self, x: Tensor) -> Tensor:
        """The product with [repeats, rows, width], whose repeats are stacked, or with [rows, width]."""
        return _Product.apply(x, self) if x.requires_grad else self.times(x)

    def times(self, x: Tensor) -> Tensor:
        """The product, without a gradient."""
        table = x.detach().contiguous().view(-1, x.shape[-1])
        product = torch.embedding_bag(table, *self._bags, False, 0, False, self._weights, True)[0]
        return product.view(*x.shape[:-2], -1, x.shape[-1])

    def largest(self, x: Tensor) -> Tensor:
        """The entrywise maximum over the rows of x that each row of this matrix names."""
        maxima = torch.embedding_bag(x.reshape(-1, x.shape[-1]), *self._bags, False, 2, False, None, True)[0]
        return maxima.view(len(x), -1, x.shape[-1])

    def transposed(self) -> Sparse:
        return self._transposed

    def prepare_like(self, used: Sparse) -> None:
        """Stores the transpose now, if `used` needed its own."""
        if "_transposed" in vars(used):
            self.transposed()

    @cached_property
    def _transposed(self) -> Sparse:
        return Sparse(*self._by_column(self.values), len(self.pointers) - 1, self.device)

    @cached_property
    def _order(self) -> Tensor:
        """Where each entry of the transpose is stored in this matrix."""
        return on_device(self._by_column(np.arange(len(self.columns), dtype=self.columns.dtype))[2], self.device)

    def _by_column(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The kernel of SciPy's `tocsc`. Its matrix classes take longer to check a mini-batch than to transpose it."""
        parts = np.empty(self.width + 1, self.pointers.dtype), np.empty_like(self.columns), np.empty_like(values)
        csr_tocsc(len(self.pointers) - 1, self.width, self.pointers, self.columns, values, *parts)
        return parts

    def scaled(self, factors: Tensor) -> Sparse:
        """This matrix with each stored entry multiplied by its factor, for products only."""
        scaled, transposed = copy(self), copy(self._transposed)
        scaled._weights = self._weights * factors
        transposed._weights = scaled._weights.index_select(0, self._order)
        scaled._transposed = transposed
        return scaled


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        return matrix.times(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed().times(grad), None
