"""Graph attention on the shared stack."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from gnnsearch.models.nn.hop import Hop
from gnnsearch.models.nn.inputs import Input
from gnnsearch.models.nn.layers import Dropout, Linear
from gnnsearch.models.nn.matmul import affine
from gnnsearch.models.nn.network import Frame
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.rows import Rows
from gnnsearch.models.nn.sparse import Sparse, on_device
from gnnsearch.models.nn.stack import Stack

if TYPE_CHECKING:
    from gnnsearch.models.gat import Gat

SLOPE = 0.2


class _Edges:
    """The ways between a hop's rows and its edges, those of all repeats in one list."""

    def __init__(self, hop: Hop) -> None:
        self.matrix = matrix = hop.convolution
        count, rows, device = len(matrix.columns), len(matrix.pointers) - 1, matrix.device
        each, ones = np.arange(count + 1), np.ones(count, np.float32)
        targets = np.repeat(np.arange(rows), np.diff(matrix.pointers))
        self.of_source = Sparse(each, matrix.columns, ones, matrix.width, device)
        self.of_target = Sparse(each, targets, ones, rows, device)
        self.into_target = Sparse(matrix.pointers, each[:-1], matrix.values, count, device)
        self.sources, self.targets = on_device(matrix.columns, device), on_device(targets, device)
        self.weights = on_device(matrix.values, device, np.float32)
        self.per_repeat = np.diff(matrix.pointers[:: hop.targets.length])


class _Gather(torch.autograd.Function):
    """For each head, the sum of [heads, sources, width] values along the edges, times [heads, edges] factors.

    Nothing as large as edges × width is kept for the gradient.
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, factors: Tensor, edges: _Edges) -> Tensor:
        ctx.save_for_backward(values)
        ctx.edges, ctx.matrices = edges, [edges.matrix.scaled(head) for head in factors]
        return torch.stack([matrix.times(head) for matrix, head in zip(ctx.matrices, values, strict=True)])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        edges, grad = ctx.edges, grad.contiguous()
        for_values = [matrix.transposed().times(head) for matrix, head in zip(ctx.matrices, grad, strict=True)]
        for_factors = [
            torch.linalg.vecdot(arriving.index_select(0, edges.targets), sent.index_select(0, edges.sources))
            for arriving, sent in zip(grad, *ctx.saved_tensors, strict=True)
        ]
        return torch.stack(for_values), torch.stack(for_factors).mul_(edges.weights), None


class Attend(nn.Module):
    """PyG's GATConv along a hop, with the weight and bias of `linear`."""

    def __init__(self, repeats: Repeats, linear: Linear, heads: int, dropout: float) -> None:
        super().__init__()
        self.repeats, self.heads, self.dropout = repeats, heads, dropout
        self.weight, self.bias = linear.weight, linear.bias
        width = self.weight.shape[2] // heads
        bound = math.sqrt(6 / (heads + width))
        self.source, self.target = (nn.Parameter(repeats.uniform((heads, width), bound)) for _ in range(2))
        self._edges: WeakKeyDictionary[Hop, _Edges] = WeakKeyDictionary()

    def forward(self, x: Tensor | Input, hop: Hop) -> Tensor:
        if hop not in self._edges:
            self._edges[hop] = _Edges(hop)
        edges = self._edges[hop]
        values = x.times(self.weight) if isinstance(x, Input) else affine(x, self.weight)
        shares = self._shares(values, hop, edges)
        by_head = values.unflatten(2, (self.heads, -1)).permute(2, 0, 1, 3).contiguous().flatten(1, 2)
        gathered = _Gather.apply(by_head, shares.T.contiguous(), edges).transpose(0, 1)
        gathered = gathered.reshape(len(values), hop.targets.length, -1)
        return gathered if self.bias is None else gathered + self.bias

    def _shares(self, values: Tensor, hop: Hop, edges: _Edges) -> Tensor:
        """[edges, heads]: a softmax over each target's edges, before their own weights."""
        identity = torch.eye(self.heads, device=values.device)[:, None]
        sent, sought = (
            affine(values, (vectors[..., None] * identity).flatten(1, 2)) for vectors in (self.source, self.target)
        )
        scores = edges.of_source(sent.flatten(0, 1)) + edges.of_target(hop.keep(sought).flatten(0, 1))
        scores = nn.functional.leaky_relu(scores, SLOPE)
        largest = edges.into_target.largest(scores.detach()[None])[0]
        shares = (scores - edges.of_target(largest)).exp()
        shares = shares / edges.of_target(edges.into_target(shares))
        if not (self.training and self.dropout):
            return shares
        counts = edges.per_repeat.astype(np.int64) * self.heads
        mask = self.repeats.mask(counts, int(counts.max()), self.dropout)
        kept = torch.cat([row[:count] for row, count in zip(mask, counts.tolist(), strict=True)])
        return shares * kept.view_as(shares).div_(1 - self.dropout)


class _EluDropout(Dropout):
    def forward(self, x: Tensor, rows: Rows) -> Tensor:
        return super().forward(nn.functional.elu(x), rows)


class AttentionStack(Stack):
    """The stack of a GCN, with attention for its fixed weights and ELU for ReLU."""

    def __init__(self, frame: Frame, options: Gat) -> None:
        super().__init__(frame, options, start="glorot", relu=False)
        for depth, linear in enumerate(self.layers):
            assert isinstance(linear, Linear)
            heads = options.heads if depth < len(self.finishes) else 1
            self.layers[depth] = Attend(frame.repeats, linear, heads, options.attention_dropout)
        for finish in self.finishes:
            finish.dropout = _EluDropout(frame.repeats, options.dropout)
