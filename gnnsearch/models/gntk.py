"""Kernel regression with the graph neural tangent kernel (Sabanayagam, Esser and Ghoshdastidar, 2023)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.arrays import Arrays, Matrix
from gnnsearch.data.graph import Outline
from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.models.base import MODELS, ClosedForm, Setting
from gnnsearch.models.convolution import Convolutional
from gnnsearch.models.kernel.base import fastest_form
from gnnsearch.models.kernel.linear import LinearKernel
from gnnsearch.models.kernel.relu import ReluKernel
from gnnsearch.models.stacked import Depth

if TYPE_CHECKING:
    from gnnsearch.models.kernel.base import Kernel

MOST_RELU_NODES = 10_000


@MODELS.register("gntk")
class Gntk(Convolutional, ClosedForm):
    """The infinitely wide `gcn`, solved as kernel regression: no epochs, and no `train` options. Node tasks only.
    Only `activation: linear` runs on more than 10,000 nodes, or predicts on a new graph."""

    layers: Depth = 2
    """Layers, each of which propagates once: one more than the paper's depth."""
    ridge: Annotated[float, Field(ge=1e-12, le=1e3)] = 0.01
    """The regulariser, as a multiple of the kernel's largest entry among the training nodes."""

    @property
    def is_linear(self) -> bool:
        return self.activation == "linear" or self.layers == 1

    def adapted(self, outline: Outline) -> Self:
        if outline.task != "node":
            raise NotApplicableError("gntk classifies nodes, not whole graphs")
        if not self.is_linear and outline.nodes > MOST_RELU_NODES:
            raise InputError(
                f"gntk with activation relu needs four dense {outline.nodes:,}-by-{outline.nodes:,} matrices, "
                f"{4 * 8 * outline.nodes**2 / 2**30:,.1f} GiB, and is limited to {MOST_RELU_NODES:,} nodes. "
                "Use activation linear, which needs none"
            )
        return self

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"activation"} if self.layers == 1 else set())

    def kernel(self, adjacency: sparse.csr_array, inputs: Matrix) -> Kernel:
        operator = self.convolution.matrix(adjacency.astype(np.float64))
        kind = LinearKernel if self.is_linear else ReluKernel
        return kind(fastest_form(operator), inputs, self.skip, self.alpha)

    def solve(self, setting: Setting, known: np.ndarray) -> Arrays:
        from gnnsearch.models.kernel.classifier import solve

        return solve(self, setting, known)

    def probabilities(self, setting: Setting, weights: Arrays) -> np.ndarray:
        from gnnsearch.models.kernel.classifier import probabilities

        return probabilities(self, setting, weights)
