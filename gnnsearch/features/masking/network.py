"""A GCN encoder and decoder that never form a dense table of the attributes, nor of their reconstruction."""

import torch
from torch import Tensor, nn

from gnnsearch.features.masking.signal import Signal


def _weight(rows: int, columns: int, generator: torch.Generator) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=generator))


class Encoder(nn.Module):
    """GCN layers with PReLU. The mask token is learned as its image under the first weight."""

    def __init__(self, columns: int, dim: int, layers: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weights = nn.ParameterList(_weight(rows, dim, generator) for rows in [columns] + [dim] * (layers - 1))
        self.biases = nn.Parameter(torch.zeros(layers, dim))
        self.slopes = nn.Parameter(torch.full((layers, 1), 0.25))
        self.token = nn.Parameter(torch.zeros(dim))

    def forward(self, signal: Signal, masked: Tensor | None = None) -> Tensor:
        """[nodes, dim], with the attributes of the nodes `masked` replaced by the token."""
        hidden = signal.times(self.weights[0])
        if masked is not None:
            hidden = hidden.index_put_((masked,), self.token)
        for layer, weight in enumerate(self.weights):
            hidden = signal.spread(hidden @ weight if layer else hidden) + self.biases[layer]
            hidden = torch.prelu(hidden, self.slopes[layer])
        return hidden


class Decoder(nn.Module):
    """One GCN layer, which sees nothing of the masked nodes' own codes."""

    def __init__(self, columns: int, dim: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = _weight(columns, dim, generator)
        self.bias = _weight(1, dim, generator)

    def forward(self, signal: Signal, codes: Tensor, masked: Tensor) -> Tensor:
        """[masked]: the cosine of each masked node's attributes x and their reconstruction Wh."""
        hidden = signal.spread(codes.index_fill(0, masked, 0)).index_select(0, masked) + self.bias
        # x·Wh = (Wᵀx)·h and |Wh|² = h·WᵀWh, so that no row as wide as the attributes is needed.
        dots = (signal.times(self.weight).index_select(0, masked) * hidden).sum(dim=1)
        squares = (hidden @ (self.weight.T @ self.weight) * hidden).sum(dim=1)
        return (dots * squares.clamp(min=1e-12).rsqrt() / signal.lengths[masked].clamp(min=1e-3)).clamp(-1, 1)
