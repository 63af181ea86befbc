"""What the masked autoencoder reads of a graph."""

from copy import copy
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnsearch.arrays import Arrays, Matrix
from gnnsearch.features.standard import standardised
from gnnsearch.models.nn.sparse import Sparse


class Signal:
    """A propagation matrix, and the attributes under a `centre` and a `scale`. Sparse ones stay sparse."""

    def __init__(self, propagation: sparse.csr_array, values: Matrix, scaling: Arrays) -> None:
        self.spread = _constant(propagation)
        self.nodes, self.columns = values.shape
        self._table: Tensor | Sparse
        if isinstance(values, np.ndarray):
            self._table, self._offset = torch.from_numpy(standardised(values, scaling)), torch.zeros(self.columns)
            self.lengths = self._table.norm(dim=1)
        else:  # Centring would fill the matrix, so it is applied to the products.
            scaled, offset = sparse.csr_array(values * scaling["scale"]), scaling["centre"] * scaling["scale"]
            self._table, self._offset = _constant(scaled), torch.from_numpy(offset)
            squares = (scaled**2).sum(axis=1) - 2 * (scaled @ offset) + offset @ offset
            self.lengths = torch.from_numpy(np.sqrt(squares.clip(0)))

    def times(self, weight: Tensor) -> Tensor:
        """[nodes, width]: the attributes times a weight [columns, width]."""
        product = self._table @ weight if isinstance(self._table, Tensor) else self._table(weight)
        return product - self._offset @ weight

    def dropped(self, rate: float, generator: torch.Generator) -> Self:
        """This signal with dropout on the stored entries of its attributes."""
        table, result = self._table, copy(self)
        shape = table.shape if isinstance(table, Tensor) else table.columns.shape
        factors = torch.rand(shape, generator=generator).ge_(rate).div_(1 - rate)
        result._table = factors.mul_(table) if isinstance(table, Tensor) else table.scaled(factors)
        return result


def _constant(matrix: sparse.csr_array) -> Sparse:
    return Sparse(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1], torch.device("cpu"))
