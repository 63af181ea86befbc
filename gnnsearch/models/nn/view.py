"""All that one pass of a network reads of the graph."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from torch import Tensor

from gnnsearch.models.nn.census import Census
from gnnsearch.models.nn.constant import Constant, Overlap, Table
from gnnsearch.models.nn.hop import Hop
from gnnsearch.models.nn.rows import Entries, Rows
from gnnsearch.models.nn.sparse import Sparse, on_device

if TYPE_CHECKING:
    from gnnsearch.models.nn.layout import Layout

Pool: TypeAlias = Literal["sum", "mean", "max"]


class View:
    """The rows of each level, the hops between them, and the way from the last level to the items."""

    def __init__(self, layout: Layout, items: Rows, levels: list[Rows], hops: list[Hop], out: Sparse | None) -> None:
        self.layout, self.items, self.levels, self.hops, self._out = layout, items, levels, hops, out
        self._constants: dict[tuple[Table, int], Constant] = {}
        self._censuses: dict[int, Census] = {}
        self._partner_levels: list[Rows] | None = None
        self._overlaps: dict[Table, Overlap | None] = {}

    def readout(self, x: Tensor, pool: Pool = "sum") -> Tensor:
        """From the last level to [repeats, items, width]: the nodes asked for, or each graph's nodes pooled."""
        if self._out is None:
            return x
        if pool == "sum" or self.layout.graph.task == "node":
            return self._out(x)
        return self._out.largest(x) if pool == "max" else self._out(x) / self._graph_sizes

    @cached_property
    def _graph_sizes(self) -> Tensor:
        ptr, graphs = self.layout.graph.graph_ptr, self.items.ids
        assert ptr is not None
        return on_device(np.maximum(ptr[graphs + 1] - ptr[graphs], 1)[:, :, None], self.layout.device, np.float32)

    def census(self, level: int) -> Census:
        if level not in self._censuses:
            self._censuses[level] = Census(self._counts[level], self.layout.device)
        return self._censuses[level]

    @cached_property
    def _counts(self) -> list[np.ndarray]:
        """For each level, [repeats, rows]: how many nodes a row stands for. Padding stands for none."""
        if self.layout.graph.task == "node":
            return [rows.real for rows in self.levels]
        assert self._out is not None
        counts = [np.bincount(self._out.columns, self._out.values, self._out.width)]
        for hop in reversed(self.hops):
            counts.insert(0, np.bincount(hop.own_places, counts[0][hop.targets.real.ravel()], hop.sources.ids.size))
        return [count.reshape(self.items.repeats, -1) for count in counts]

    @cached_property
    def picker(self) -> Sparse:
        """Takes the rows of level 0 from a signal on all nodes."""
        rows = self.levels[0]
        picks = Entries.picking(rows.keys(), rows)
        return Sparse(picks.pointers, picks.keys, picks.values, rows.repeats * rows.universe, self.layout.device)

    def constant(self, table: Table, level: int) -> Constant:
        """The table's rows on a level."""
        if (table, level) not in self._constants:
            self._constants[table, level] = Constant(table, self.levels[level], self._overlap(table, level))
        return self._constants[table, level]

    def prepared_like(self, used: View) -> View:
        """Builds now the sparse parts that a pass has asked `used` for, and would ask this view for."""
        for hop, model in zip(self.hops, used.hops, strict=True):
            hop.prepare_like(model)
        for level in used._censuses:
            self.census(level)
        pairs: list[tuple[object, object]] = [(self._out, used._out)]
        for (table, level), constant in used._constants.items():
            if not table.dense and "values" in vars(constant):
                pairs.append((self.constant(table, level).values, constant.values))
        for matrix, like in pairs:
            if isinstance(matrix, Sparse) and isinstance(like, Sparse):
                matrix.prepare_like(like)
        return self

    def alternate_with(self, other: View) -> None:
        """Declares that passes over the two views take turns, so that they can share work."""
        self._partner_levels, other._partner_levels = other.levels, self.levels
        other._overlaps = self._overlaps

    def _overlap(self, table: Table, level: int) -> Overlap | None:
        if self._partner_levels is not None and table not in self._overlaps:
            mine, theirs = self.levels[level], self._partner_levels[level]
            union = Rows.from_keys(np.concatenate([mine.keys(), theirs.keys()]), mine.repeats, mine.universe)
            # Copying a row out of the shared product costs as much as a product with about eight columns.
            columns = table.width if table.dense else 4 * table.stored
            copied = sum(rows.length for rows in (mine, theirs) if not np.array_equal(rows.sizes, union.sizes))
            worthwhile = (mine.length + theirs.length - union.length) * columns > 8 * copied
            self._overlaps[table] = Overlap(Constant(table, union)) if worthwhile else None
        return self._overlaps.get(table)
