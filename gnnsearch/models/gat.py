"""The graph attention network (Veličković et al., 2018)."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.stacked import Rate, Stacked

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("gat")
class Gat(Stacked):
    """Graph attention network: each node averages itself and its neighbours with learned weights, with ELU between
    layers. An edge of weight 2 counts as two edges."""

    input_dropout: Rate = 0.5
    """Dropout on the features."""
    heads: Annotated[int, Field(ge=1, le=256)] = 8
    """Attention heads of a hidden layer, which share its width: `hidden` is rounded up to a multiple of this. The
    layer that gives the class scores has one."""
    attention_dropout: Rate = 0.5
    """Dropout on the attention weights."""

    def rounded(self) -> Self:
        return self.model_copy(update={"hidden": -(-self.hidden // self.heads) * self.heads})

    def adapted(self, outline: Outline) -> Self:
        return super().adapted(outline).rounded()

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | (set() if self.hidden_layers(outline.task) else {"heads"})

    def reach(self, task: Task) -> Reach:
        # Merging nodes of one colour would merge their edges, which attention weighs and drops one by one.
        return replace(self.reach_by(Convolution("sum", self_loops=True), task), colours=False)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.attention import AttentionStack

        return AttentionStack(frame, self.rounded())
