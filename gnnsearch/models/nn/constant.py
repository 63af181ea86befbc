"""Input columns that never change, and their products with weights."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnsearch.arrays import Matrix
from gnnsearch.models.nn.matmul import multiply, weight_gradient
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.rows import Entries, Rows
from gnnsearch.models.nn.sparse import Sparse, on_device


class Table:
    """Columns for every node or colour, dense or sparse."""

    def __init__(self, matrix: Matrix, device: torch.device) -> None:
        self.matrix, self.device = matrix, device
        self.dense = isinstance(matrix, np.ndarray)
        self.width = int(matrix.shape[1])

    @cached_property
    def _tensor(self) -> Tensor:
        return on_device(self.matrix, self.device)

    def at(self, rows: Rows) -> Tensor | Sparse:
        """[repeats, rows, width], or a matrix for the repeats' weights stacked."""
        if not self.dense:
            entries = Entries.of(self.matrix, rows)
            return Sparse(entries.pointers, entries.keys, entries.values, rows.repeats * self.width, self.device)
        if rows.whole:
            return self._tensor.expand(rows.repeats, -1, -1)
        ids = rows.ids[:1] if (rows.ids == rows.ids[0]).all() else rows.ids
        # Padding reads row 0: no gradient reaches it, so any finite value will do.
        values = self._tensor.index_select(0, on_device(np.maximum(ids, 0).ravel(), self.device))
        return values.view(len(ids), rows.length, -1).expand(rows.repeats, -1, -1)


class Constant:
    """The rows of a table that a pass reads."""

    def __init__(self, table: Table, rows: Rows, overlap: Overlap | None = None) -> None:
        self.table, self.rows, self._overlap = table, rows, overlap

    @cached_property
    def values(self) -> Tensor | Sparse:
        return self.table.at(self.rows)

    @cached_property
    def dense(self) -> Tensor:
        """For modules that cannot read sparse columns. They do their own dropout."""
        if isinstance(self.values, Tensor):
            return self.values
        values = self.table.matrix[self.rows.ids.ravel()].toarray()
        return on_device(values, self.table.device).view(*self.rows.ids.shape, -1)

    def times(self, weights: Sequence[Tensor], bias: Tensor | None) -> Tensor:
        """The product with `weights`, one above the other, plus the bias."""
        weight = weights[0] if len(weights) == 1 else torch.cat(list(weights), 1)
        with torch.no_grad():
            if self._overlap is None:
                product = self.multiply(weight, bias)
            else:
                everywhere = self._overlap.product(weights, weight, bias)
                product = everywhere.index_select(0, self._places).view(*self.rows.ids.shape, -1)
        return _Computed.apply(weight, bias, product, self) if torch.is_grad_enabled() else product

    def multiply(self, weight: Tensor, bias: Tensor | None) -> Tensor:
        if isinstance(self.values, Tensor):
            return multiply(self.values, weight, bias)
        product = self.values.times(weight)
        return product if bias is None else product.add_(bias)

    @cached_property
    def _places(self) -> Tensor:
        assert self._overlap is not None
        places = np.zeros(self.rows.ids.shape, np.int64)
        places[self.rows.real] = self._overlap.union.rows.places(self.rows.keys())
        return on_device(places.ravel(), self.table.device)

    def dropped(self, repeats: Repeats, rate: float) -> Constant:
        """After dropout, which on sparse columns draws for the stored entries only."""
        dropped = Constant(self.table, self.rows)
        if isinstance(self.values, Tensor):
            mask = repeats.mask(self.rows.sizes * self.table.width, self.rows.length * self.table.width, rate)
            dropped.values = mask.view(self.values.shape).mul_(self.values).div_(1 - rate)
        else:
            counts = np.diff(self.values.pointers[:: self.rows.length])
            mask = repeats.mask(counts, int(counts.max()), rate)
            factors = torch.cat([row[:count] for row, count in zip(mask, counts.tolist(), strict=True)])
            dropped.values = self.values.scaled(factors.div_(1 - rate))
        return dropped


class Overlap:
    """Lets validating one epoch and training the next, which see the same weights, share their first product."""

    def __init__(self, union: Constant) -> None:
        self.union = union
        self._products: dict[int, tuple[list[int], Tensor]] = {}

    def product(self, weights: Sequence[Tensor], weight: Tensor, bias: Tensor | None) -> Tensor:
        """[places of the union, out], remembered for as long as `weights` are parameters that have not changed."""
        parts = [*weights] if bias is None else [*weights, bias]
        versions = [part._version for part in parts]
        remembered = self._products.get(id(parts[0]))
        if remembered is not None and remembered[0] == versions:
            return remembered[1]
        product = self.union.multiply(weight, bias).reshape(-1, weight.shape[2])
        if all(isinstance(part, torch.nn.Parameter) for part in parts):
            self._products[id(parts[0])] = versions, product
        return product


class _Computed(torch.autograd.Function):
    """Gives its gradient to a product of a constant that has been computed already."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, product: Tensor, constant: Constant) -> Tensor:
        ctx.constant = constant
        return product.detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        values = ctx.constant.values
        for_weight = weight_gradient(values, grad) if isinstance(values, Tensor) else values.transposed().times(grad)
        return for_weight, grad.sum(1, keepdim=True) if ctx.needs_input_grad[1] else None, None, None
