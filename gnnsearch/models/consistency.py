"""APPNP with consistency regularisation, after GRAND (Feng et al., 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from gnnsearch.models.appnp import Appnp
from gnnsearch.models.base import MODELS
from gnnsearch.models.stacked import Rate

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


@MODELS.register("consistency")
class Consistency(Appnp):
    """`appnp` that learns from unlabelled nodes too: under dropout, every node must agree with a sharpened copy of
    what the network predicts for it without dropout. It helps most where labels are few."""

    node_dropout: Rate = 0.5
    """The chance that a node's scores are left out of the propagation."""
    strength: PositiveFloat = 1.0
    """The weight of that agreement, beside the training nodes' cross-entropy. It is reached over 100 epochs."""
    temperature: float = Field(0.5, gt=0, le=1)
    """Divides the logits of the copy, so a lower one is sharper."""

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.consistency import ConsistentNetwork

        return ConsistentNetwork(frame, self)
