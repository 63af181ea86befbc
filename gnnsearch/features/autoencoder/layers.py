"""Linear layers that commute with relabelling the nodes (Maron et al., ICLR 2019).

Pairs are [graphs, n, n, channels], with zeros where padded, and nodes are [graphs, n, channels]. Channels are mixed
before anything is repeated along rows or columns, so no layer holds a copy of its input for each operation.
"""

import math

import torch
from torch import Tensor, nn


class Padding:
    """Which of the n places of each graph in a batch hold a node."""

    def __init__(self, sizes: Tensor, width: int) -> None:
        self.present = torch.arange(width, device=sizes.device) < sizes[:, None]
        self.share = 1 / sizes[:, None, None]
        self.weights = (self.present * self.share[:, 0])[:, None, :]
        # Added to rows and columns, it makes the ReLU after a layer zero the padding at no cost of its own.
        self.sink = ~self.present[:, :, None] * -1e30

    def mean(self, nodes: Tensor) -> Tensor:
        """[graphs, 1, channels]: the mean over each graph's own nodes."""
        return self.weights.to(nodes.dtype) @ nodes


class Mix(nn.Module):
    """A linear map of channels that starts at `gain` times He's scale, drawn from a generator of its own."""

    def __init__(
        self, inputs: int, outputs: int, generator: torch.Generator, gain: float = 1, bias: bool = False
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs, generator=generator) * gain * math.sqrt(2 / inputs))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.linear(values, self.weight, self.bias)


def perceptron(inputs: int, hidden: int, outputs: int, generator: torch.Generator) -> nn.Module:
    return nn.Sequential(
        Mix(inputs, hidden, generator, bias=True), nn.ReLU(), Mix(hidden, outputs, generator, bias=True)
    )


def _summaries(pairs: Tensor, padding: Padding) -> tuple[Tensor, Tensor]:
    """For each node the diagonal, row mean and column mean; for each graph the means of the first two."""
    diagonal = pairs.diagonal(dim1=1, dim2=2).mT
    nodes = torch.cat([diagonal, pairs.sum(2) * padding.share, pairs.sum(1) * padding.share], dim=-1)
    return nodes, padding.mean(nodes[..., : 2 * pairs.shape[-1]])


def _spread(nodes: Tensor, graphs: Tensor, padding: Padding, onto: Tensor | None = None) -> Tensor:
    """Pairs from node values for the diagonal, rows and columns, and graph values for the diagonal and everywhere."""
    diagonal, rows, columns = nodes.chunk(3, dim=-1)
    whole_diagonal, everywhere = graphs.chunk(2, dim=-1)
    rows, columns = (rows + everywhere + padding.sink)[:, :, None], (columns + padding.sink)[:, None]
    pairs = rows + columns if onto is None else onto.add_(rows).add_(columns)
    pairs.diagonal(dim1=1, dim2=2).add_((diagonal + whole_diagonal).mT)
    return pairs


class PairsToPairs(nn.Module):
    """All 15 equivariant maps from pairs to pairs, and both biases. A ReLU must follow."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        # Means are alike across a graph: at equal gains they would drown what tells one pair from another.
        self.pairs = Mix(2 * inputs, outputs, generator, 0.7)
        self.nodes = Mix(3 * inputs, 3 * outputs, generator, 0.2)
        self.graphs = Mix(2 * inputs, 2 * outputs, generator, 0.07, bias=True)

    def forward(self, pairs: Tensor, padding: Padding) -> Tensor:
        nodes, graphs = _summaries(pairs, padding)
        mixed = self.pairs(torch.cat([pairs, pairs.transpose(1, 2)], dim=-1))
        return _spread(self.nodes(nodes), self.graphs(graphs), padding, mixed)


class PairsToNodes(nn.Module):
    """All 5 equivariant maps from pairs to nodes, and the bias."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.nodes = Mix(3 * inputs, outputs, generator, 0.7)
        self.graphs = Mix(2 * inputs, outputs, generator, 0.7, bias=True)

    def forward(self, pairs: Tensor, padding: Padding) -> Tensor:
        nodes, graphs = _summaries(pairs, padding)
        return self.nodes(nodes) + self.graphs(graphs)


class NodesToPairs(nn.Module):
    """All 5 equivariant maps from nodes to pairs, and both biases. A ReLU must follow."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.nodes = Mix(inputs, 3 * outputs, generator, 0.45)
        self.graphs = Mix(inputs, 2 * outputs, generator, 0.45, bias=True)
        # It starts out comparing the two nodes of a pair, which is what telling their distance takes.
        _, rows, columns = self.nodes.weight.detach().chunk(3)
        columns.copy_(-rows)

    def forward(self, nodes: Tensor, padding: Padding) -> Tensor:
        return _spread(self.nodes(nodes), self.graphs(padding.mean(nodes)), padding)
