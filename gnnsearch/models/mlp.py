"""A multilayer perceptron."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gnnsearch.data.graph import Task
from gnnsearch.models.base import MODELS, Reach
from gnnsearch.models.stacked import Stacked

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("mlp")
class Mlp(Stacked):
    """Linear layers on each node's own features. It ignores edges, so it shows what the features alone are worth."""

    def reach(self, task: Task) -> Reach:
        return self.reach_by(None, task)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.stack import Stack

        return Stack(frame, self)
