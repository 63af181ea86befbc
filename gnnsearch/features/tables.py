"""Features that ignore the edges: noise, a table to learn, and a constant."""

from typing import Self

import numpy as np
from pydantic import Field

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.features.base import FEATURES, SMOOTHING, Context, Drawn, Feature, Fixed
from gnnsearch.features.memory import require_table


@FEATURES.register("random")
class Random(Feature):
    """Independent N(0, 1) entries, drawn anew for each repeat. With `smooth` or `unit_rows`, repeats share a draw."""

    dim: int = Field(64, ge=1)
    """The number of columns."""

    def transfers(self, task: Task) -> bool:
        return task == "graph"  # There a test graph's noise is as unknown to the model as a new graph's.

    def adapted(self, outline: Outline) -> Self:
        require_table(self.name, outline.nodes, "dim", self.dim, copies=3 if self.smooth else 1)
        return self

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Drawn:
        return Drawn(self.dim, trainable=False)


@FEATURES.register("one_hot")
class OneHot(Feature):
    """Each node's identity, as its row of a table that starts N(0, 1). The table is trained in node tasks only."""

    dim: int = Field(64, ge=1)
    """The width of the table."""

    def transfers(self, task: Task) -> bool:
        return task == "graph"

    def adapted(self, outline: Outline) -> Self:
        # The table, its gradient, Adam's two moments and the best epoch's copy.
        require_table(self.name, outline.nodes, "dim", self.dim, copies=5)
        return self

    def inactive(self, outline: Outline) -> set[str]:
        return set(SMOOTHING) if outline.task == "node" else super().inactive(outline)

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Drawn:
        return Drawn(self.dim, trainable=graph.task == "node")


@FEATURES.register("shared")
class Shared(Feature):
    """The same vector of ones for every node, so that a model has only the edges to go by."""

    dim: int = Field(16, ge=1)
    """The number of columns."""

    def adapted(self, outline: Outline) -> Self:
        require_table(self.name, outline.nodes, "dim", self.dim, copies=3 if self.smooth else 1)
        return self

    def inactive(self, outline: Outline) -> set[str]:
        if self.unit_rows:  # It undoes smoothing, which only scales rows whose entries are all alike.
            return {"smooth", "smooth_alpha"}
        return super().inactive(outline)

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        return Fixed(np.ones((graph.num_nodes, self.dim), np.float32))
