"""Dense products for all repeats at once, each by the kernel that runs its shape fastest."""

from typing import Any

import torch
from torch import Tensor

from gnnsearch.models.nn.pointwise import where_positive

NARROW = 16
"""With fewer columns than this, BLAS is three to five times faster at the transposed product."""
LARGE = 2**21
"""Multiplications in one repeat's product from which a call of oneDNN for each repeat pays. Torch's BLAS uses
AVX-512 on Intel's processors only; oneDNN uses it on AMD's too, where it is twice as fast."""
_BLOCK = 4096
_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _suits_onednn(x: Tensor, out: int, least: int) -> bool:
    _, rows, columns = x.shape
    return _ONEDNN and x.is_cpu and min(columns, out) >= NARROW and rows * columns * out >= least


def _onednn(left: Tensor, right: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(left, right.T, bias, "relu" if relu else "none", [], "")


def _blas(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if weight.shape[2] < NARROW:
        product = torch.bmm(weight.mT.contiguous(), x.mT).mT
        return product if bias is None else product.add_(bias)
    return torch.bmm(x, weight) if bias is None else torch.baddbmm(bias, x, weight)


def _transposed(x: Tensor) -> Tensor:
    """`x.mT.contiguous()`. It is a shuffle of channels, for which torch has a kernel thrice as fast as its copy."""
    repeats, rows, columns = x.shape
    pixels = x.reshape(1, repeats, 1, -1).permute(0, 3, 1, 2)
    return torch.native_channel_shuffle(pixels, rows).permute(0, 2, 3, 1).reshape(repeats, columns, rows)


def _shared(x: Tensor) -> bool:
    """Whether all repeats read the same rows, so that one product serves them."""
    return len(x) == 1 or x.stride(0) == 0


def multiply(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """[repeats, rows, in] × [repeats, in, out] + [repeats, 1, out], and then a ReLU if `relu`, without a gradient."""
    repeats, _, out = weight.shape
    if not _suits_onednn(x, out, LARGE):
        product = _blas(x, weight, bias)
        return product.relu_() if relu else product
    if _shared(x):
        product = _onednn(x[0], weight.transpose(0, 1).flatten(1), None if bias is None else bias.flatten(), relu)
        return product.view(-1, repeats, out).transpose(0, 1).contiguous()
    product, biases = x.new_empty(repeats, x.shape[1], out), [None] * repeats if bias is None else bias[:, 0]
    for own, left, right, added in zip(product, x, weight, biases, strict=True):
        own.copy_(_onednn(left, right, added, relu))
    return product


def weight_gradient(x: Tensor, grad: Tensor) -> Tensor:
    """x' grad."""
    repeats, rows, out = grad.shape
    if not _suits_onednn(x, out, 2 * LARGE):
        return torch.bmm(grad.mT, x).mT if out < NARROW else torch.bmm(x.mT, grad)
    # oneDNN needs its left factor contiguous, so that is transposed, in blocks that stay in the cache.
    if rows > _BLOCK:
        return torch.stack(list(map(weight_gradient, x.split(_BLOCK, 1), grad.split(_BLOCK, 1)))).sum(0)
    if _shared(x):
        return _transposed(_onednn(_transposed(grad).flatten(0, 1), x[0]).view(repeats, out, -1))
    return torch.stack(list(map(_onednn, _transposed(x), grad)))


def affine(x: Tensor, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """`multiply`, with a gradient."""
    return _Affine.apply(x, weight, bias, relu) if torch.is_grad_enabled() else multiply(x, weight, bias, relu)


class _Affine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
        product = multiply(x, weight, bias, relu)
        ctx.save_for_backward(x, weight, product if relu else None)
        return product

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, rectified = ctx.saved_tensors
        for_x, for_weight, for_bias, _ = ctx.needs_input_grad
        if rectified is not None:
            grad = where_positive(grad, rectified)
        return (
            multiply(grad, weight.mT) if for_x else None,
            weight_gradient(x, grad) if for_weight else None,
            grad.sum(1, keepdim=True) if for_bias else None,
            None,
        )
