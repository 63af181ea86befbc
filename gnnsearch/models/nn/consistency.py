"""APPNP whose loss also asks every node to agree with its own prediction without dropout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from gnnsearch.models.nn.adam import Adam
from gnnsearch.models.nn.diffusion import PageRankNetwork
from gnnsearch.models.nn.layers import Dropout
from gnnsearch.models.nn.network import Batch, Frame, cross_entropy
from gnnsearch.models.nn.view import View

if TYPE_CHECKING:
    from gnnsearch.models.consistency import Consistency

WARM_UP = 100
"""Epochs over which the strength rises from nothing. Early guesses would otherwise lock all nodes into one class."""


class ConsistentNetwork(PageRankNetwork):
    """Validation already scores all nodes without dropout, with the weights of the next step, so it sets the target."""

    target: Tensor
    """[repeats, classes, nodes] probabilities, uniform before the first validation."""
    ramp: Tensor

    def __init__(self, frame: Frame, options: Consistency) -> None:
        super().__init__(frame, options)
        self.strength, self.temperature = options.strength, options.temperature
        self.node_dropout = Dropout(frame.repeats, options.node_dropout)
        uniform = frame.repeats.full((frame.classes, frame.graph.num_nodes), 1 / frame.classes)
        self.register_buffer("target", uniform, persistent=False)
        self.register_buffer("ramp", frame.repeats.full((), 0), persistent=False)

    def _everywhere(self, view: View) -> Tensor:
        scores = self.scores(view)
        kept = self.node_dropout(scores.new_ones(len(scores), scores.shape[2], 1), view.levels[0])
        return self.propagate(scores * kept.mT, view)

    def forward(self, view: View) -> Tensor:
        logits = self._everywhere(view)
        if not self.training:
            self.target.copy_((logits.detach().contiguous() / self.temperature).softmax(1))
        return view.readout(logits.mT)

    def learn(self, batch: Batch, optimiser: Adam) -> Tensor:
        logits = self._everywhere(batch.view)
        losses = cross_entropy(batch.view.readout(logits.mT), batch.labels)
        disagreement = (logits.contiguous().softmax(1) - self.target).square().sum(1).mean(1)
        self.ramp.add_(1 / WARM_UP).clamp_(max=1)
        optimiser.step(losses + self.strength * self.ramp * disagreement)
        return losses
