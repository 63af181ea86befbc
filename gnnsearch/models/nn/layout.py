"""A graph as one network reads it, and the rows of it that given items depend on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse

from gnnsearch.data.graph import Graph
from gnnsearch.features.base import Block, Fixed
from gnnsearch.models.base import Reach
from gnnsearch.models.columns import fixed_columns, side_by_side
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.nn.colours import Colouring
from gnnsearch.models.nn.constant import Table
from gnnsearch.models.nn.hop import Hop
from gnnsearch.models.nn.rows import Entries, Rows
from gnnsearch.models.nn.sparse import Sparse
from gnnsearch.models.nn.view import View

NEARLY_ALL = 0.85
"""A level that needs more than this share of the nodes takes them all, so that repeats can share its matrices."""


class Layout:
    """The matrices between a network's levels. A level's rows are nodes or, where that is exact, their colours.

    Chunks on several threads share it, so of two that build the same part at once, the first one's is kept.
    """

    def __init__(self, graph: Graph, blocks: Sequence[Block], reach: Reach, device: torch.device) -> None:
        self.graph, self.reach, self.device = graph, reach, device
        self._matrices = [reach.convolution.matrix(graph.adjacency, graph.graph_ptr)] * reach.hops if reach.hops else []
        self._parents: list[np.ndarray] = []
        self._members = None if graph.graph_ptr is None else _membership(graph.graph_ptr)
        self._whole_hops: dict[tuple[int, Convolution], Hop] = {}
        self._whole_rows: dict[int, Rows] = {}
        self._folded: dict[bool, Table] = {}
        fixed = fixed_columns(blocks)
        if reach.colours and self._members is not None and all(isinstance(block, Fixed) for block in blocks):
            assert fixed is not None
            fixed = fixed[self._compress(Colouring.by_row(fixed))]
        self.fixed = None if fixed is None else Table(fixed, device)

    def _compress(self, first: Colouring) -> np.ndarray:
        """Replaces nodes by colours in every matrix, and returns a node of each colour of level 0."""
        colours = first
        for level, matrix in enumerate(self._matrices):
            finer = colours.refined(matrix)
            self._matrices[level] = colours.merged(matrix[finer.examples])
            self._parents.append(colours.of[finer.examples])
            colours = finer
        self._members = colours.merged(self._members)
        return first.examples

    @property
    def folds(self) -> bool:
        """Whether the fixed columns are worth propagating in advance. Sparse rows fill in, unless they are one-hot."""
        table = self.fixed
        return table is not None and (table.dense or table.stored <= 2)

    def folded(self, own: bool) -> Table:
        """The fixed columns after the first hop, with each row's own columns before them if `own`."""
        if own not in self._folded:
            assert self.fixed is not None
            columns = self.fixed.matrix
            parts = [columns[self._parents[0]] if self._parents else columns] if own else []
            self._folded.setdefault(own, Table(side_by_side([*parts, self._matrices[0] @ columns]), self.device))
        return self._folded[own]

    def adjacency(self, convolution: Convolution) -> Sparse:
        """[nodes, nodes], for signals of all nodes laid out as [nodes, columns]."""
        return self.whole_hop(1, convolution).convolution

    def whole_hop(self, repeats: int, convolution: Convolution) -> Hop:
        """A hop from all nodes to all nodes."""
        if (repeats, convolution) not in self._whole_hops:
            own = convolution == self.reach.convolution and self._matrices and not self._parents
            matrix = self._matrices[0] if own else convolution.matrix(self.graph.adjacency, self.graph.graph_ptr)
            rows = self._all_nodes(repeats)
            self._whole_hops.setdefault((repeats, convolution), Hop(matrix, rows, rows, self.device))
        return self._whole_hops[repeats, convolution]

    def _all_nodes(self, repeats: int) -> Rows:
        if repeats not in self._whole_rows:
            nodes = self.graph.num_nodes
            self._whole_rows.setdefault(repeats, Rows.of([np.arange(nodes)] * repeats, nodes))
        return self._whole_rows[repeats]

    def view(self, choices: Sequence[np.ndarray], *, training: bool) -> View:
        """What it takes to score each repeat's choice of items, which must ascend."""
        if self._members is None:
            return self._node_view(Rows.of(choices, self.graph.num_nodes), training)
        return self._graph_view(Rows.of(choices, self._members.shape[0]), self._members)

    def _node_view(self, items: Rows, training: bool) -> View:
        reach, everything = self.reach, self._all_nodes(items.repeats)
        normalised = reach.normalised if training and reach.normalised is not None else -1
        last_whole = reach.hops if reach.everywhere else normalised
        levels = [everything if items.whole or last_whole == reach.hops else items]
        for level in reversed(range(reach.hops)):
            levels.insert(0, everything if level <= last_whole or levels[0].whole else self._field(levels[0]))
        hops = [
            self.whole_hop(items.repeats, reach.convolution)
            if targets is everything
            else Hop(self._matrices[0], sources, targets, self.device)
            for sources, targets in pairwise(levels)
        ]
        picked = levels[-1] is not items and not items.whole
        readout = Sparse.reading(levels[-1], Entries.picking(items.keys(), items), self.device) if picked else None
        return View(self, items, levels, hops, readout)

    def _field(self, targets: Rows) -> Rows:
        """The targets and the nodes that they gather from."""
        nodes = targets.universe
        keys = np.concatenate([targets.keys(), Entries.of(self._matrices[0], targets).keys])
        field = Rows.from_keys(keys, targets.repeats, nodes)
        nearly_all = field.sizes > NEARLY_ALL * nodes
        if nearly_all.all():
            return self._all_nodes(targets.repeats)
        choices = zip(field.ids, field.sizes, nearly_all, strict=True)
        return Rows.of([np.arange(nodes) if whole else ids[:size] for ids, size, whole in choices], nodes)

    def _graph_view(self, items: Rows, members: sparse.csr_array) -> View:
        entries = Entries.of(members, items)
        levels = [Rows.from_keys(entries.keys, items.repeats, members.shape[1], rounded=self.reach.fused)]
        readout = Sparse.reading(levels[0], entries, self.device)
        if not self._parents:
            hops = [Hop(matrix, levels[0], levels[0], self.device) for matrix in self._matrices[:1]] * self.reach.hops
            return View(self, items, levels * (len(hops) + 1), hops, readout)
        hops = []
        for matrix, parents in zip(reversed(self._matrices), reversed(self._parents), strict=True):
            # Graphs are taken whole, so every colour of a level is the parent of one in the next.
            targets, universe = levels[0], matrix.shape[1]
            own_keys = targets.keys(parents.take(targets.ids), universe)
            levels.insert(0, Rows.from_keys(own_keys, items.repeats, universe, rounded=True))
            hops.insert(0, Hop(matrix, levels[0], targets, self.device, own_keys))
        return View(self, items, levels, hops, readout)


def _membership(graph_ptr: np.ndarray) -> sparse.csr_array:
    """[graphs, nodes]: 1 where the node is in the graph."""
    nodes = int(graph_ptr[-1])
    parts = (np.ones(nodes, np.float32), np.arange(nodes), graph_ptr)
    return sparse.csr_array(parts, shape=(len(graph_ptr) - 1, nodes))
