"""Our reconstruction of MPGNN (Wu, Wu, Wang, Zhou and Lu, 2024). docs/mpgnn.md has the formulas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gnnsearch.data.graph import Outline
from gnnsearch.models.base import MODELS
from gnnsearch.models.decoupled import Decoupled
from gnnsearch.models.stacked import Rate

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network

SATURATION = 6.0
"""Where s / temperature reaches this size, the switch is exactly 0 or 1 and stops moving."""


@MODELS.register("mpgnn")
class Mpgnn(Decoupled):
    """Propagates an MLP's class scores under two priors, that neighbours are alike and that their classes follow a
    learned transition matrix, and learns a soft switch between the two. Our reconstruction of the paper's model."""

    dropout: Rate = 0.5
    """Dropout after the hidden layer, and on the scores that enter the homophily branch."""
    input_dropout: Rate = 0.0
    """Dropout on the features."""
    switch: Literal["learned", "homophily", "noninformative"] = "learned"
    """Learns g = sigmoid(s / temperature), the weight of the homophily branch, or fixes it at 1 or at 0."""
    switch_init: Annotated[float, Field(ge=-1000, le=1000)] = 0.0
    """The starting value of s. At 0 both priors weigh the same; positive values favour homophily."""
    switch_lr: Annotated[float, Field(gt=0, le=1000)] = 1.0
    """Learning rate of s."""
    temperature: Annotated[float, Field(ge=1e-3, le=1000)] = 1.0
    """Divides s. The higher it is, the longer both priors count."""

    def inactive(self, outline: Outline) -> set[str]:
        names = set() if self.switch == "learned" else {"switch_init", "switch_lr", "temperature"}
        if abs(self.switch_init) >= SATURATION * self.temperature:
            names |= {"switch_lr"}
        if self.switch == "noninformative":
            names |= {"alpha"}
        return names | {"layers"} if self.switch == "homophily" and self.alpha == 1 else names

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.switched import SwitchedNetwork

        return SwitchedNetwork(frame, self)
