"""DeepWalk: skip-gram on random walks."""

from typing import Self

from pydantic import Field

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_table
from gnnsearch.features.topology import boundaries, undirected


@FEATURES.register("deepwalk")
class DeepWalk(Feature):
    """Vectors that are close for nodes that meet on random walks. Walks follow weights and ignore direction."""

    dim: int = Field(64, ge=1)
    """The number of columns."""
    walks: int = Field(10, ge=1, le=1000)
    """Walks from each node."""
    length: int = Field(40, ge=2, le=500)
    """Nodes on each walk."""
    window: int = Field(5, ge=1, le=100)
    """How many steps apart two nodes may be and still count as having met."""

    def transfers(self, task: Task) -> bool:
        return False

    def adapted(self, outline: Outline) -> Self:
        require_table(self.name, outline.nodes, "dim", self.dim, copies=3)
        return self.model_copy(update={"window": min(self.window, self.length - 1)})

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        options = self.model_dump(include={"dim", "walks", "length", "window"}) | {"seed": context.seed}

        def train() -> Arrays:
            from gnnsearch.features.skipgram.training import embed

            return {"vectors": embed(undirected(graph), boundaries(graph), **options)}

        return Fixed(cached("deepwalk", graph, context, train, version=1, **options)["vectors"])
