"""The shared layers."""

import math
from typing import Literal, TypeAlias

import torch
from torch import Tensor, nn

from gnnsearch.models.nn.census import Census
from gnnsearch.models.nn.hop import Hop
from gnnsearch.models.nn.inputs import Input
from gnnsearch.models.nn.matmul import NARROW, affine
from gnnsearch.models.nn.pointwise import EPSILON, Normalise, ReluDropout
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.rows import Rows

Start: TypeAlias = Literal["linear", "glorot"]
"""Starting weights: those of torch's Linear, or Glorot's with a zero bias, as in GCNConv."""


class Linear(nn.Module):
    """x W + b."""

    def __init__(self, repeats: Repeats, columns: int, out: int, *, bias: bool = True, start: Start = "linear") -> None:
        super().__init__()
        bound = math.sqrt(6 / (columns + out) if start == "glorot" else 1 / columns)
        self.weight = nn.Parameter(repeats.uniform((columns, out), bound))
        self.bias = nn.Parameter(repeats.uniform((1, out), 0 if start == "glorot" else bound)) if bias else None

    def forward(self, x: Tensor | Input) -> Tensor:
        return _times(x, self.weight, self.bias)


class Convolve(Linear):
    """S x W + b along a hop. With `root`, a row's own input is added through a second weight."""

    def __init__(
        self,
        repeats: Repeats,
        columns: int,
        out: int,
        *,
        bias: bool = True,
        start: Start = "linear",
        root: bool = False,
    ) -> None:
        super().__init__(repeats, columns, out, bias=bias, start=start)
        self.root = nn.Parameter(repeats.uniform((columns, out), math.sqrt(1 / columns))) if root else None

    def forward(self, x: Tensor | Input, hop: Hop) -> Tensor:  # type: ignore[override]
        weights: list[Tensor] = [self.weight] if self.root is None else [self.root, self.weight]
        if isinstance(x, Input) and x.folds:
            return x.folded_times(weights, self.bias)
        if isinstance(x, Tensor) and self._spreads_first(hop):
            if self.root is None:
                return affine(hop.spread(x), self.weight, self.bias)
            return affine(hop.both(x), torch.cat(weights, 1), self.bias)
        if self.root is None:
            y = hop.spread(_times(x, self.weight))
        elif isinstance(x, Tensor):
            y = hop.merge(affine(x, torch.cat(weights, 2)))
        else:  # The weights of sparse columns are too large to copy side by side.
            y = hop.keep(x.times(self.root)) + hop.spread(x.times(self.weight))
        return y if self.bias is None else y + self.bias

    def _spreads_first(self, hop: Hop) -> bool:
        """Whether (S x) W takes less time than S (x W). A sparse entry costs about three dense ones."""
        (columns, out), parts = self.weight.shape[1:], 1 if self.root is None else 2
        entries = 3 * len(hop.convolution.columns)
        before = entries * max(columns, NARROW) + hop.targets.ids.size * parts * columns * max(out, NARROW)
        after = entries * max(out, NARROW) + hop.sources.ids.size * columns * max(parts * out, NARROW)
        return before <= after


def _times(x: Tensor | Input, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return x.times(weight, bias) if isinstance(x, Input) else affine(x, weight, bias)


class Dropout(nn.Module):
    """Dropout, after a ReLU if `relu`."""

    def __init__(self, repeats: Repeats, rate: float, *, relu: bool = False) -> None:
        super().__init__()
        self.repeats, self.rate, self.relu = repeats, rate, relu

    def forward(self, x: Tensor, rows: Rows) -> Tensor:
        if not (self.training and self.rate):
            return x.relu() if self.relu else x
        mask = self.repeats.mask(rows.sizes * x.shape[2], x.shape[1] * x.shape[2], self.rate).view(x.shape)
        return ReluDropout.apply(x, mask, 1 / (1 - self.rate)) if self.relu else x * mask.div_(1 - self.rate)


class BatchNorm(nn.Module):
    """torch's BatchNorm1d, with statistics of each repeat's own, and then a ReLU if `relu`."""

    mean: Tensor
    variance: Tensor

    def __init__(self, repeats: Repeats, columns: int, *, relu: bool = False) -> None:
        super().__init__()
        self.relu = relu
        self.gain = nn.Parameter(repeats.full((1, columns), 1))
        self.bias = nn.Parameter(repeats.full((1, columns), 0))
        self.register_buffer("mean", repeats.full((1, columns), 0))
        self.register_buffer("variance", repeats.full((1, columns), 1))

    def forward(self, x: Tensor, census: Census) -> Tensor:
        if not self.training:
            scale = self.gain * (self.variance + EPSILON).rsqrt()
            x = torch.addcmul(self.bias - self.mean * scale, x, scale)
            return x.relu_() if self.relu else x
        x, mean, variance = Normalise.apply(x, self.gain, self.bias, census.shares, self.relu)
        self.mean.lerp_(mean, census.momentum)
        self.variance.lerp_(variance * census.unbiased, census.momentum)
        return x
