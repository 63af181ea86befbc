"""The jumping knowledge network (Xu et al., 2018), in the form that Chien et al. (2021) compare with."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gnnsearch.data.graph import Outline, Task
from gnnsearch.models.base import MODELS, Neural, Reach
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.stacked import Depth, Rate, Width

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("jknet")
class JkNet(Neural):
    """Combines the outputs of all its GCN layers, so that each node chooses how far to look. The result is
    propagated once more and classified."""

    hidden: Width = 16
    """Width of the GCN layers."""
    layers: Depth = 2
    """GCN layers."""
    mode: Literal["lstm", "cat", "max"] = "lstm"
    """How the layers are combined: by attention from an LSTM that reads them, side by side, or by their maximum."""
    dropout: Rate = 0.5
    """Dropout after each layer."""
    input_dropout: Rate = 0.0
    """Dropout on the features."""
    pool: Literal["sum", "mean", "max"] = "mean"
    """How a graph's nodes become one vector (graph tasks)."""

    def inactive(self, outline: Outline) -> set[str]:
        return ({"pool"} if outline.task == "node" else set()) | ({"mode"} if self.layers == 1 else set())

    def reach(self, task: Task) -> Reach:
        return Reach(
            hops=self.layers + 1,
            convolution=Convolution("sym", self_loops=True),
            width=self.hidden * (4 * self.layers if self.mode == "lstm" else 1),
            colours=not (self.dropout or self.input_dropout),
        )

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.jumping import JumpingNetwork

        return JumpingNetwork(frame, self)
