"""GraphSAGE (Hamilton, Ying and Leskovec, 2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gnnsearch.data.graph import Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.convolution import Convolution
from gnnsearch.models.stacked import Stacked

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("sage")
class Sage(Stacked):
    """GraphSAGE on all neighbours: each layer has one weight for a node itself and one for their aggregate."""

    aggr: Literal["mean", "sum"] = "mean"
    """How neighbours are aggregated. Edge weights weigh them."""

    def reach(self, task: Task) -> Reach:
        return self.reach_by(Convolution("row" if self.aggr == "mean" else "sum"), task)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.stack import Stack

        return Stack(frame, self, root=True)
