"""Dense products for all repeats at once, each in the form that BLAS runs fastest."""

from typing import Any

import torch
from torch import Tensor

NARROW = 16
"""With fewer columns than this, BLAS is three to five times faster at the transposed product."""


def multiply(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """[repeats, rows, in] × [repeats, in, out] + [repeats, 1, out], without a gradient."""
    narrow = weight.shape[2] < NARROW
    product = torch.bmm(weight.mT.contiguous(), x.mT).mT if narrow else torch.bmm(x, weight)
    return product if bias is None else product.add_(bias)


def weight_gradient(x: Tensor, grad: Tensor) -> Tensor:
    return torch.bmm(grad.mT, x).mT if grad.shape[2] < NARROW else torch.bmm(x.mT, grad)


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`multiply`, with a gradient."""
    return _Affine.apply(x, weight, bias) if torch.is_grad_enabled() else multiply(x, weight, bias)


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return multiply(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        for_x, for_weight, for_bias = ctx.needs_input_grad
        return (
            multiply(grad, weight.mT) if for_x else None,
            weight_gradient(x, grad) if for_weight else None,
            grad.sum(1, keepdim=True) if for_bias else None,
        )
