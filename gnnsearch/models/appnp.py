"""Approximate personalised propagation of neural predictions (Gasteiger, Bojchevski and Günnemann, 2019)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gnnsearch.data.graph import Outline
from gnnsearch.models.base import MODELS
from gnnsearch.models.decoupled import Decoupled

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("appnp")
class Appnp(Decoupled):
    """Personalised PageRank of an MLP's class scores H: K times, Z = (1 - alpha) S Z + alpha H. It assumes that
    neighbours are alike."""

    def inactive(self, outline: Outline) -> set[str]:
        return {"layers"} if self.alpha == 1 else set()

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.diffusion import PageRankNetwork

        return PageRankNetwork(frame, self)
