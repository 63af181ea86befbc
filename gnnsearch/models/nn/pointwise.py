"""ReLU joined with dropout and with batch norm, in as few passes over the signal as possible."""

from typing import Any

import torch
from torch import Tensor

EPSILON = 1e-5


def where_positive(grad: Tensor, output: Tensor) -> Tensor:
    """The gradient of a ReLU, from its output."""
    return torch.ops.aten.threshold_backward.default(grad, output, 0)


class ReluDropout(torch.autograd.Function):
    """relu(x) × mask × scale. The mask is overwritten: the result's zeros tell the gradient all it needs."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Tensor, scale: float) -> Tensor:
        output = torch.addcmul(x.new_zeros(()), mask, x, value=scale, out=mask.detach()).relu_()
        ctx.save_for_backward(output)
        ctx.scale = scale
        return output

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return where_positive(grad, *ctx.saved_tensors).mul_(ctx.scale), None, None


class Normalise(torch.autograd.Function):
    """Batch norm in which row i stands for shares[:, 0, i] of the batch. Also returns the mean and the variance.

    The gradient that reaches a row is the sum over the nodes it stands for, so only the statistics are weighted.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, gain: Tensor, bias: Tensor, shares: Tensor, relu: bool) -> tuple[Tensor, ...]:
        mean = torch.bmm(shares, x)
        centred = x - mean
        output = centred * centred
        variance = torch.bmm(shares, output)
        precision = (variance + EPSILON).rsqrt_()
        scale = gain * precision
        torch.addcmul(bias, centred, scale, out=output)
        ctx.save_for_backward(centred, output.relu_() if relu else None, precision, scale, shares)
        ctx.mark_non_differentiable(mean, variance)
        ctx.set_materialize_grads(False)
        return output, mean, variance

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        centred, output, precision, scale, shares = ctx.saved_tensors
        grad = grad.clone() if output is None else where_positive(grad, output)
        scratch = grad * centred
        for_bias = grad.sum(1, keepdim=True)
        for_gain = scratch.sum(1, keepdim=True).mul_(precision)
        torch.addcmul(for_bias, centred, for_gain * precision, out=scratch)
        return grad.addcmul_(scratch, shares.mT, value=-1).mul_(scale), for_gain, for_bias, None, None
