"""Networks that propagate an MLP's class scores over the whole graph.

Scores are [repeats, classes, nodes] here: with so few classes, arithmetic is fast only along the nodes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from gnnsearch.models.nn.adam import Group
from gnnsearch.models.nn.layers import Dropout, Linear
from gnnsearch.models.nn.network import Frame, Network
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.view import View

if TYPE_CHECKING:
    from gnnsearch.models.decoupled import Decoupled
    from gnnsearch.models.gprgnn import GprGnn


def by_node(scores: Tensor) -> Tensor:
    """[nodes, repeats × classes], so that one pass over the edges serves all repeats."""
    return scores.flatten(0, 1).T.contiguous()


def by_class(columns: Tensor, repeats: int) -> Tensor:
    """The inverse of `by_node`."""
    return columns.T.unflatten(0, (repeats, -1))


def pagerank(scores: Tensor, view: View, alpha: float, steps: int) -> Tensor:
    """Personalised PageRank, by power iteration."""
    matrix = view.layout.adjacency(view.layout.reach.convolution)
    spread = own = by_node(scores)
    for _ in range(steps):
        spread = matrix(spread).lerp(own, alpha)
    return by_class(spread, len(scores))


class ScoringNetwork(Network):
    """Holds the MLP. A subclass says how its scores are propagated."""

    def __init__(self, frame: Frame, options: Decoupled, score_dropout: float = 0.0) -> None:
        super().__init__(frame, options.input_dropout)
        self.alpha, self.steps = options.alpha, options.layers
        self.hidden = Linear(frame.repeats, frame.width, options.hidden)
        self.dropout = Dropout(frame.repeats, options.dropout, relu=True)
        self.output = Linear(frame.repeats, options.hidden, frame.classes)
        self.score_dropout = Dropout(frame.repeats, score_dropout)

    def scores(self, view: View) -> Tensor:
        """H, on all nodes."""
        return self.output(self.dropout(self.hidden(self.inputs(view)), view.levels[0])).mT

    def dropped(self, scores: Tensor, view: View) -> Tensor:
        return self.score_dropout(scores.mT, view.levels[0]).mT

    def propagate(self, scores: Tensor, view: View) -> Tensor:
        raise NotImplementedError

    def forward(self, view: View) -> Tensor:
        return view.readout(self.propagate(self.scores(view), view).mT)

    def groups_without(self, exempt: list[Tensor], lr: float, weight_decay: float) -> dict[str, Group]:
        """The group `mlp`: all that is trained but the `exempt` parameters."""
        own = {id(parameter) for parameter in exempt}
        rest = [parameter for parameter in self.parameters() if parameter.requires_grad and id(parameter) not in own]
        return {"mlp": Group(list(rest), lr, weight_decay)}


class PageRankNetwork(ScoringNetwork):
    """APPNP."""

    def propagate(self, scores: Tensor, view: View) -> Tensor:
        return pagerank(scores, view, self.alpha, self.steps)


class PolynomialNetwork(ScoringNetwork):
    """GPR-GNN: the sum over k of coefficients[k] S^k H."""

    def __init__(self, frame: Frame, options: GprGnn) -> None:
        super().__init__(frame, options, options.score_dropout)
        self.coefficients = nn.Parameter(_starting_coefficients(frame.repeats, options), not options.frozen)

    def propagate(self, scores: Tensor, view: View) -> Tensor:
        matrix = view.layout.adjacency(view.layout.reach.convolution)
        weights = self.coefficients.T.repeat_interleave(scores.shape[1], 1).unbind()
        power = by_node(self.dropped(scores, view))
        total = weights[0] * power
        for weight in weights[1:]:
            power = matrix(power)
            total = total.addcmul(weight, power)
        return by_class(total, len(scores))

    def groups(self, lr: float, weight_decay: float) -> dict[str, Group]:
        learned: list[Tensor] = [self.coefficients] if self.coefficients.requires_grad else []
        return self.groups_without(learned, lr, weight_decay) | {"coefficients": Group(learned, lr)}

    def details(self) -> dict[str, Tensor]:
        return {"coefficients": self.coefficients}


def _starting_coefficients(repeats: Repeats, options: GprGnn) -> Tensor:
    """[repeats, steps + 1]."""
    steps = options.layers
    if options.init == "random":
        return nn.functional.normalize(repeats.uniform((steps + 1,), 1), p=1)
    alpha = {"ppr": options.alpha, "first": 1.0, "last": 0.0}[options.init]
    coefficients = [alpha * (1 - alpha) ** step for step in range(steps)] + [(1 - alpha) ** steps]
    return torch.tensor([coefficients] * len(repeats), device=repeats.device)
