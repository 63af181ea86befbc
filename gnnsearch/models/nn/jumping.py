"""GCN layers whose outputs are all combined."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from gnnsearch.models.nn.layers import Convolve, Dropout, Linear
from gnnsearch.models.nn.matmul import affine
from gnnsearch.models.nn.network import Frame, Network
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.stack import Head
from gnnsearch.models.nn.view import View

if TYPE_CHECKING:
    from gnnsearch.models.jknet import JkNet


class Lstm(nn.Module):
    """One direction of torch's LSTM, with weights of each repeat's own."""

    def __init__(self, repeats: Repeats, columns: int, width: int) -> None:
        super().__init__()
        self.weight, self.recurrent, self.bias = (
            nn.Parameter(repeats.uniform((rows, 4 * width), width**-0.5)) for rows in (columns, width, 1)
        )

    def forward(self, sequence: Sequence[Tensor]) -> list[Tensor]:
        states: list[Tensor] = []
        cell = None
        for x in sequence:
            gates = affine(x, self.weight, self.bias)
            if states:
                gates = gates + affine(states[-1], self.recurrent)
            # Activations are vectorised only on contiguous memory.
            let_in, retain, candidate, let_out = (part.contiguous() for part in gates.chunk(4, 2))
            added = let_in.sigmoid() * candidate.tanh()
            cell = added if cell is None else added.addcmul(retain.sigmoid(), cell)
            states.append(let_out.sigmoid() * cell.tanh())
        return states


class LayerAttention(nn.Module):
    """A mean of the layers' outputs, weighted for each node by an LSTM that reads them in both directions."""

    def __init__(self, repeats: Repeats, columns: int, layers: int) -> None:
        super().__init__()
        width = layers * columns // 2
        self.upwards, self.downwards = Lstm(repeats, columns, width), Lstm(repeats, columns, width)
        self.score = Linear(repeats, 2 * width, 1, bias=False)  # The softmax would take a bias away again.

    def forward(self, outputs: list[Tensor]) -> Tensor:
        states = zip(self.upwards(outputs), reversed(self.downwards(outputs[::-1])), strict=True)
        shares = torch.stack([self.score(torch.cat(both, 2)) for both in states]).softmax(0)
        return (shares * torch.stack(outputs)).sum(0)


class JumpingNetwork(Network):
    """JKNet."""

    def __init__(self, frame: Frame, options: JkNet) -> None:
        super().__init__(frame, options.input_dropout)
        repeats, hidden, layers = frame.repeats, options.hidden, options.layers
        self.options = options
        self.layers = nn.ModuleList(
            Convolve(repeats, hidden if depth else frame.width, hidden, start="glorot") for depth in range(layers)
        )
        self.dropout = Dropout(repeats, options.dropout, relu=True)
        self.attention = LayerAttention(repeats, hidden, layers) if options.mode == "lstm" and layers > 1 else None
        columns = hidden * layers if options.mode == "cat" else hidden
        on_nodes = frame.graph.task == "node"
        self.scores = Linear(repeats, columns, frame.classes) if on_nodes else Head(frame, columns, options.dropout)

    def forward(self, view: View) -> Tensor:
        x = self.inputs(view)
        outputs: list[Tensor] = []
        for layer, hop in zip(self.layers, view.hops[:-1], strict=True):
            x = self.dropout(layer(x, hop), hop.targets)
            outputs = [*map(hop.keep, outputs), x]
        embeddings = view.readout(view.hops[-1].spread(self._combine(outputs)), self.options.pool)
        return self.scores(embeddings, view) if isinstance(self.scores, Head) else self.scores(embeddings)

    def _combine(self, outputs: list[Tensor]) -> Tensor:
        if self.attention is not None:
            return self.attention(outputs)
        return torch.cat(outputs, 2) if self.options.mode == "cat" else torch.stack(outputs).amax(0)
