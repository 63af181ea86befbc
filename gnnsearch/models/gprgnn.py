"""The generalised PageRank network (Chien, Peng, Li and Milenkovic, 2021)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gnnsearch.data.graph import Outline
from gnnsearch.models.base import MODELS
from gnnsearch.models.decoupled import Decoupled
from gnnsearch.models.stacked import Rate

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("gprgnn")
class GprGnn(Decoupled):
    """A learned polynomial in S, applied to an MLP's class scores. Its coefficients may be negative, so neighbours
    need not be alike."""

    init: Literal["ppr", "random", "first", "last"] = "ppr"
    """The starting coefficients: those of `appnp`, uniform with absolute values that sum to 1, or all weight on the
    first or the last step."""
    frozen: bool = False
    """Keeps the starting coefficients."""
    score_dropout: Rate = 0.5
    """Dropout on the class scores before they are propagated."""

    def inactive(self, outline: Outline) -> set[str]:
        names = set() if self.init == "ppr" else {"alpha"}
        stays = self.init == "first" or (self.init == "ppr" and self.alpha == 1)
        return names | {"layers"} if self.frozen and stays else names

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.diffusion import PolynomialNetwork

        return PolynomialNetwork(frame, self)
