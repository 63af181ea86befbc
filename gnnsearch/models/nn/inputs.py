"""The first signal of a network, from fixed, drawn and learned blocks of features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gnnsearch.features.base import Block, Drawn, Fixed, Learned
from gnnsearch.models.columns import drawn_table
from gnnsearch.models.nn.constant import Constant
from gnnsearch.models.nn.foreign import Foreign
from gnnsearch.models.nn.matmul import affine
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.sparse import on_device
from gnnsearch.models.nn.view import View


@dataclass(frozen=True, eq=False)
class Input:
    """A signal on level 0 that is kept as it is stored, sparse or shared by repeats, until a weight multiplies it."""

    view: View
    fixed: Constant
    varying: Tensor | None
    folds: bool
    """Whether `folded_times` may stand in for the first hop."""

    def times(self, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if self.varying is None:
            return self.fixed.times([weight], bias)
        upper, lower = weight.split([self.fixed.table.width, self.varying.shape[2]], 1)
        return self.fixed.times([upper], bias) + affine(self.varying, lower)

    def dense(self) -> Tensor:
        """[repeats, rows, width]."""
        return self.fixed.dense if self.varying is None else torch.cat([self.fixed.dense, self.varying], 2)

    def folded_times(self, weights: Sequence[Tensor], bias: Tensor | None) -> Tensor:
        """On level 1: the convolved columns times the last weight and, of two weights, its own times the first."""
        return self.view.constant(self.view.layout.folded(own=len(weights) == 2), 1).times(weights, bias)


class Inputs(nn.Module):
    """Gives a network its input, after input dropout."""

    def __init__(self, blocks: Sequence[Block], nodes: int, repeats: Repeats, dropout: float) -> None:
        super().__init__()
        self.repeats, self.dropout = repeats, dropout
        self.varying = nn.ModuleList(
            _Drawn(block, position, nodes, repeats) if isinstance(block, Drawn) else _Learned(block, repeats)
            for position, block in enumerate(blocks)
            if not isinstance(block, Fixed)
        )

    @property
    def steady(self) -> bool:
        """Whether the input is the same in every pass."""
        return not (self.dropout or self.varying)

    def forward(self, view: View) -> Input | Tensor:
        rate, rows, table = self.dropout if self.training else 0, view.levels[0], view.layout.fixed
        parts = [block(view) for block in self.varying]
        varying = torch.cat(parts, 2) if len(parts) > 1 else parts[0] if parts else None
        if varying is not None and rate:
            mask = self.repeats.mask(rows.sizes * varying.shape[2], varying[0].numel(), rate)
            varying = varying * mask.view(varying.shape).div_(1 - rate)
        if table is None:
            assert varying is not None
            return varying
        fixed = view.constant(table, 0)
        folds = not rate and varying is None and view.layout.folds
        return Input(view, fixed.dropped(self.repeats, rate) if rate else fixed, varying, folds)


class _Drawn(nn.Module):
    def __init__(self, block: Drawn, position: int, nodes: int, repeats: Repeats) -> None:
        super().__init__()
        tables = np.stack([drawn_table(seed, position, nodes, block.width) for seed in repeats.seeds])
        if block.trainable:
            self.table = nn.Parameter(on_device(tables, repeats.device))
        else:  # Its seed restores it, so it is no weight.
            self.register_buffer("table", on_device(tables, repeats.device), persistent=False)

    def forward(self, view: View) -> Tensor:
        return self.table if view.levels[0].whole else view.picker(self.table)


class _Learned(Foreign):
    def __init__(self, block: Learned, repeats: Repeats) -> None:
        super().__init__(block.make(), repeats)

    def forward(self, view: View) -> Tensor:
        device = view.layout.device
        if view.layout.graph.task == "graph":
            return self.module(on_device(view.items.ids[0], device))[None]
        return view.picker(self.module(torch.zeros(1, dtype=torch.int64, device=device))[None])
