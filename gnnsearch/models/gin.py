"""The graph isomorphism network (Xu, Hu, Leskovec and Jegelka, 2019)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.stacked import Depth, Layered, Rate

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("gin")
class Gin(Layered):
    """GIN with epsilon 0: each layer sums a node with its neighbours and applies a two-layer perceptron. The last
    layer's nodes are pooled and classified through one more hidden layer."""

    layers: Depth = 3
    """Layers, each of which propagates once."""
    dropout: Rate = 0.5
    """Dropout in the classifier, after pooling."""
    batch_norm: bool = True
    """Batch norm inside each layer's perceptron."""
    pool: Literal["sum", "mean", "max"] = "sum"
    """How a graph's nodes become one vector (graph tasks)."""

    def inactive(self, outline: Outline) -> set[str]:
        return ({"pool"} if outline.task == "node" else set()) | ({"residual"} if self.layers == 1 else set())

    def reach(self, task: Task) -> Reach:
        return Reach(
            hops=self.layers,
            convolution=Convolution("sum", self_loops=True),
            width=self.hidden,
            normalised=self.layers if self.batch_norm else None,
            colours=not self.input_dropout,
        )

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.stack import GinStack

        return GinStack(frame, self)
