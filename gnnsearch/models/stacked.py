"""The options that stacks of like layers have in common."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import Neural, Reach
from gnnsearch.models.convolution import Convolution

Rate: TypeAlias = Annotated[float, Field(ge=0, lt=1)]
Width: TypeAlias = Annotated[int, Field(ge=1, le=16384)]
Depth: TypeAlias = Annotated[int, Field(ge=1, le=256)]


class Layered(Neural):
    """What `gin` shares with the stacks. It has its own defaults, and no choice of head."""

    hidden: Width = 64
    """Width of the hidden layers."""
    layers: Depth = 2
    """Layers, each of which propagates once (but for `mlp`)."""
    dropout: Rate = 0.5
    """Dropout after each hidden layer."""
    input_dropout: Rate = 0.0
    """Dropout on the features."""
    batch_norm: bool = False
    """Batch norm before each hidden layer's activation."""
    residual: bool = False
    """Adds each hidden layer's output to that of the next."""


class Stacked(Layered):
    """Layers with batch norm, an activation and dropout between them. A graph task pools the last one's nodes and
    classifies them through one more hidden layer."""

    head: Literal["none", "linear"] = "none"
    """On node tasks the last layer gives the class scores, unless a `linear` classifier follows it."""
    pool: Literal["sum", "mean", "max"] = "mean"
    """How a graph's nodes become one vector (graph tasks)."""

    def hidden_layers(self, task: Task) -> int:
        return self.layers if task == "graph" or self.head == "linear" else self.layers - 1

    def inactive(self, outline: Outline) -> set[str]:
        hidden = self.hidden_layers(outline.task)
        names = {"pool" if outline.task == "node" else "head"}
        if hidden < 2:
            names |= {"residual"}
        if hidden < 1:
            names |= {"hidden", "dropout", "batch_norm"}
        return names

    def reach_by(self, convolution: Convolution | None, task: Task) -> Reach:
        """The reach if every layer takes one hop of `convolution`, or none."""
        hidden, hops = self.hidden_layers(task), 0 if convolution is None else self.layers
        return Reach(
            hops=hops,
            convolution=convolution or Convolution(),
            width=self.hidden,
            normalised=min(hidden, hops) if self.batch_norm and hidden else None,
            colours=not (self.dropout or self.input_dropout),
        )
