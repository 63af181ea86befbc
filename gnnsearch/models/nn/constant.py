"""Input columns that never change, and their products with weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnsearch.arrays import Matrix
from gnnsearch.models.nn.matmul import multiply, weight_gradient
from gnnsearch.models.nn.repeats import Repeats, unpacked
from gnnsearch.models.nn.rows import Entries, Rows
from gnnsearch.models.nn.sparse import Sparse, on_device

BLOCK = 2**19
"""Entries of a large dense input that are masked at a time."""


class Table:
    """Columns for every node or colour, dense or sparse."""

    def __init__(self, matrix: Matrix, device: torch.device) -> None:
        self.matrix, self.device = matrix, device
        self.dense = isinstance(matrix, np.ndarray)
        self.width = int(matrix.shape[1])
        self.stored = matrix.size / matrix.shape[0]
        """The entries in an average row."""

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
                product = self._overlap.product(weights, weight, bias)
                if self._places is not None:
                    product = product.flatten(0, 1).index_select(0, self._places).view(*self.rows.ids.shape, -1)
        return _Computed.apply(weight, bias, product, self) if torch.is_grad_enabled() else product

    def multiply(self, weight: Tensor, bias: Tensor | None) -> Tensor:
        if isinstance(self.values, Tensor):
            return multiply(self.values, weight, bias)
        product = self.values.times(weight)
        return product if bias is None else product.add_(bias)

    def gradient(self, grad: Tensor) -> Tensor:
        """The gradient of `multiply` by its weight."""
        values = self.values
        return weight_gradient(values, grad) if isinstance(values, Tensor) else values.transposed().times(grad)

    @cached_property
    def _places(self) -> Tensor | None:
        """Where these rows are in the overlap's union, unless they are all of it."""
        assert self._overlap is not None
        if np.array_equal(self.rows.sizes, self._overlap.union.rows.sizes):
            return None
        places = np.zeros(self.rows.ids.shape, np.int64)
        places[self.rows.real] = self._overlap.union.rows.places(self.rows.keys())
        return on_device(places.ravel(), self.table.device)

    def dropped(self, repeats: Repeats, rate: float) -> Constant:
        """After dropout, which on sparse columns draws for the stored entries only."""
        if self.table.dense and self.table.device.type == "cpu" and self.rows.length * self.table.width > 2 * BLOCK:
            return _DroppedInBlocks(self, repeats, rate)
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


class _DroppedInBlocks(Constant):
    """Keeps only the mask's bits, and applies them to a block of rows at a time while that is in the cache."""

    def __init__(self, whole: Constant, repeats: Repeats, rate: float) -> None:
        super().__init__(whole.table, whole.rows)
        assert isinstance(whole.values, Tensor)
        self._whole, self._rate, width = whole.values, rate, whole.table.width
        self._words = repeats.mask_words(self.rows.sizes * width, self.rows.length * width, rate)
        self._step = 64 * max(1, BLOCK // (64 * width))

    def _blocks(self, repeat: int) -> Iterator[Tensor]:
        for index, block in enumerate(self._whole[repeat, None].split(self._step, 1)):
            mask = unpacked(self._words[repeat, None], index * self._step * self.table.width, block.numel(), self._rate)
            yield mask.view(block.shape).mul_(block)

    def multiply(self, weight: Tensor, bias: Tensor | None) -> Tensor:
        scaled = enumerate((weight / (1 - self._rate)).split(1))
        blocks = [multiply(block, own)[0] for repeat, own in scaled for block in self._blocks(repeat)]
        product = torch.cat(blocks).view(*self.rows.ids.shape, -1)
        return product if bias is None else product.add_(bias)

    def gradient(self, grad: Tensor) -> Tensor:
        sums = [
            reduce(Tensor.add_, map(weight_gradient, self._blocks(repeat), own.split(self._step, 1)))
            for repeat, own in enumerate(grad.split(1))
        ]
        return torch.cat(sums).div_(1 - self._rate)


class Overlap:
    """Lets validating one epoch and training the next, which see the same weights, share their first product."""

    def __init__(self, union: Constant) -> None:
        self.union = union
        self._products: dict[int, tuple[list[int], Tensor]] = {}

    def product(self, weights: Sequence[Tensor], weight: Tensor, bias: Tensor | None) -> Tensor:
        """The product on the union, remembered for as long as nothing has written to it or to the parameters."""
        parts = [*weights] if bias is None else [*weights, bias]
        versions = [part._version for part in parts]
        remembered = self._products.get(id(parts[0]))
        if remembered is not None and remembered[0] == [*versions, remembered[1]._version]:
            return remembered[1]
        product = self.union.multiply(weight, bias)
        if all(isinstance(part, torch.nn.Parameter) for part in parts):
            self._products[id(parts[0])] = [*versions, product._version], product
        return product


class _Computed(torch.autograd.Function):
    """Gives its gradient to a product of a constant that has been computed already."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor | None, product: Tensor, constant: Constant) -> Tensor:
        ctx.constant = constant
        return product.detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.constant.gradient(grad), grad.sum(1, keepdim=True) if ctx.needs_input_grad[1] else None, None, None
