"""The encoder, from wavelets to a vector for each node, and the decoder, from those back to distances."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from gnnsearch.arrays import Arrays
from gnnsearch.features.autoencoder.layers import NodesToPairs, Padding, PairsToNodes, PairsToPairs, perceptron


class Encoder(nn.Module):
    """Maps wavelets [graphs, n, n, scales] to [graphs, n, dim]. The rows of padding mean nothing."""

    def __init__(self, scales: int, dim: int, generator: torch.Generator) -> None:
        super().__init__()
        self.layers = nn.ModuleList(PairsToPairs(*widths, generator) for widths in pairwise((scales, 8, 16, 32)))
        self.to_nodes = PairsToNodes(32, 32, generator)
        self.head = perceptron(32, 64, dim, generator)

    def forward(self, wavelets: Tensor, padding: Padding) -> Tensor:
        # Times n, a row's mean is 1 in a graph of any size; the logarithm shows distant pairs beside near ones.
        heat = (wavelets * (30 / padding.share[..., None])).log1p_()
        # The scales are nearly collinear, and their differences are not.
        pairs = torch.cat([heat[..., :1] / 3, heat.diff(dim=-1)], dim=-1)
        for layer in self.layers:
            pairs = layer(pairs, padding).relu_()
        return self.head(self.to_nodes(pairs, padding).relu_())


class Decoder(nn.Module):
    """Maps encodings [graphs, n, dim] to symmetric logits [graphs, n, n, hops]."""

    def __init__(self, dim: int, hops: int, generator: torch.Generator) -> None:
        super().__init__()
        self.to_pairs = NodesToPairs(dim, 32, generator)
        self.layers = nn.ModuleList(PairsToPairs(*widths, generator) for widths in pairwise((32, 16, 8, 8)))
        self.head = perceptron(8, 16, hops, generator)

    def forward(self, encoding: Tensor, padding: Padding) -> Tensor:
        # Nodes of one graph differ far less than graphs do. Standardising within each makes training many times faster.
        centred = encoding - padding.mean(encoding)
        standard = centred * torch.rsqrt(padding.mean(centred**2) + 1e-5)
        pairs = self.to_pairs(standard, padding).relu_()
        for layer in self.layers:
            pairs = layer(pairs, padding).relu_()
        logits = self.head(pairs)
        return (logits + logits.transpose(1, 2)) / 2


class Autoencoder(nn.Module):
    """Both halves. One seed gives the encoder the same start whatever the hops."""

    def __init__(self, scales: int, dim: int, hops: int, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.encoder = Encoder(scales, dim, generator)
        self.decoder = Decoder(dim, hops, generator)

    def forward(self, wavelets: Tensor, padding: Padding) -> Tensor:
        return self.decoder(self.encoder(wavelets, padding), padding)


def weights_of(module: nn.Module) -> Arrays:
    return {name: value.numpy().copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
