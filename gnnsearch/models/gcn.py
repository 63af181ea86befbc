"""The graph convolutional network (Kipf and Welling, 2017), with the variants of Sabanayagam et al. (2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.convolution import Convolution, Norm
from gnnsearch.models.stacked import Stacked

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("gcn")
class Gcn(Stacked):
    """Graph convolutional network: each layer is S x W + b, with S the normalised adjacency."""

    norm: Norm = "sym"
    """S: `sym` is D^(-1/2) A D^(-1/2), `row` D⁻¹A, `col` A D⁻¹ and `adj` A / n."""
    activation: Literal["relu", "linear"] = "relu"
    """The activation between layers."""
    skip: Literal["none", "pc", "alpha"] = "none"
    """Gives every layer H0, a linear map of the features: `pc` as S (x + H0), `alpha` as (1 - alpha) S x + alpha H0."""
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The share of H0 with `skip: alpha`."""
    self_loops: bool = True
    """Adds each node to its own neighbours before normalising."""

    def inactive(self, outline: Outline) -> set[str]:
        names = super().inactive(outline)
        if not self.hidden_layers(outline.task):
            names |= {"activation"}
        if self.skip != "none":
            names -= {"hidden"}
        return names if self.skip == "alpha" else names | {"alpha"}

    def reach(self, task: Task) -> Reach:
        return self.reach_by(Convolution(self.norm, self.self_loops), task)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.stack import SkipStack, Stack

        relu = self.activation == "relu"
        if self.skip == "none":
            return Stack(frame, self, start="glorot", relu=relu)
        return SkipStack(frame, self, relu=relu, alpha=self.alpha if self.skip == "alpha" else None)
