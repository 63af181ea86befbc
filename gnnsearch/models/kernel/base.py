"""What the linear and the ReLU kernel have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gnnsearch.arrays import Matrix


@dataclass(frozen=True, eq=False)
class Kernel(ABC):
    """The kernel Θ of a network at every depth. `layers` counts propagations: one more than the hidden layers."""

    operator: Matrix
    """S, the normalised adjacency: float64 [nodes, nodes]. It need not be symmetric."""
    inputs: Matrix
    """X: float64 [nodes, width]. G is X X'."""
    skip: str = "none"
    """`none`, `pc` (the input is added before each propagation) or `alpha` (it is mixed in after)."""
    alpha: float = 0.1

    @property
    def num_nodes(self) -> int:
        return int(self.operator.shape[0])

    @abstractmethod
    def among(self, nodes: np.ndarray, depths: Collection[int]) -> dict[int, np.ndarray]:
        """Θ[nodes, nodes] for each number of layers in `depths`, from one pass."""


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def fastest_form(matrix: Matrix) -> Matrix:
    """`matrix`, dense if it is so full that BLAS multiplies it faster than a sparse product would."""
    return dense(matrix) if matrix.size > 0.1 * matrix.shape[0] * matrix.shape[1] else matrix
