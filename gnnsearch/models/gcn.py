"""The graph convolutional network (Kipf and Welling, 2017), with the variants of Sabanayagam et al. (2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.convolution import Convolutional
from gnnsearch.models.stacked import Stacked

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("gcn")
class Gcn(Convolutional, Stacked):
    """Graph convolutional network: each layer is S x W + b, with S the normalised adjacency."""

    def inactive(self, outline: Outline) -> set[str]:
        names = super().inactive(outline)
        if not self.hidden_layers(outline.task):
            names |= {"activation"}
        if self.skip != "none":
            names -= {"hidden"}
        return names

    def reach(self, task: Task) -> Reach:
        return self.reach_by(self.convolution, task)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.stack import SkipStack, Stack

        relu = self.activation == "relu"
        if self.skip == "none":
            return Stack(frame, self, start="glorot", relu=relu)
        return SkipStack(frame, self, relu=relu, alpha=self.alpha if self.skip == "alpha" else None)
