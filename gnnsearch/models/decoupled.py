"""The options of models that score each node from its own features, and then propagate the scores."""

from typing import Annotated, Self, TypeAlias

from pydantic import Field

from gnnsearch.data.graph import Outline, Task
from gnnsearch.errors import NotApplicableError
from gnnsearch.models.base import Neural, Reach
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.stacked import Depth, Rate, Width

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class Decoupled(Neural):
    """An MLP with one hidden layer, whose class scores H are propagated without further weights."""

    hidden: Width = 64
    """Width of the MLP's hidden layer."""
    layers: Depth = 10
    """Propagation steps, K."""
    alpha: Share = 0.1
    """The share of a node's own scores in each step of personalised PageRank."""
    dropout: Rate = 0.5
    """Dropout after the hidden layer."""
    input_dropout: Rate = 0.5
    """Dropout on the features."""

    def adapted(self, outline: Outline) -> Self:
        if outline.task == "graph":
            raise NotApplicableError(f"{self.name} propagates the class scores of nodes, so it cannot classify graphs")
        return self

    def reach(self, task: Task) -> Reach:
        # Ten steps reach nearly every node, and on all nodes the repeats can share one matrix.
        return Reach(convolution=Convolution("sym", self_loops=True), width=self.hidden, everywhere=True)
