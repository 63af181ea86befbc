"""The matrices by which models gather from neighbours."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.data.graph import Outline
from gnnsearch.options import Searchable

Norm: TypeAlias = Literal["row", "sym", "col", "adj"]


@dataclass(frozen=True)
class Convolution:
    """A scaling of the adjacency A: `row` is D⁻¹A, `sym` D^(-1/2) A D^(-1/2), `col` A D⁻¹, `adj` A / n, `sum` A."""

    norm: Norm | Literal["sum"] = "sym"
    self_loops: bool = False

    def matrix(self, adjacency: sparse.csr_array, graph_ptr: np.ndarray | None = None) -> sparse.csr_array:
        """Of the adjacency's own type. On a directed graph `col` divides by out-degree, the others by in-degree.

        In a union of graphs, n is the size of a node's own graph.
        """
        nodes = adjacency.shape[0]
        if self.self_loops:
            adjacency = adjacency + sparse.eye_array(nodes, dtype=adjacency.dtype, format="csr")
        if self.norm == "sum":
            return adjacency
        degree = np.asarray(adjacency.sum(axis=0 if self.norm == "col" else 1, dtype=np.float64))
        inverse = np.divide(1, degree, out=np.zeros(nodes), where=degree > 0)
        if self.norm == "adj":
            sizes = np.diff([0, nodes] if graph_ptr is None else graph_ptr)
            scale = 1 / np.repeat(sizes, sizes)[adjacency.indices]
        elif self.norm == "col":
            scale = inverse[adjacency.indices]
        else:
            scale = np.repeat(inverse, np.diff(adjacency.indptr))
            if self.norm == "sym":
                scale = np.sqrt(scale * inverse[adjacency.indices])
        weights = (adjacency.data * scale).astype(adjacency.dtype)
        return sparse.csr_array((weights, adjacency.indices, adjacency.indptr), shape=adjacency.shape)


class Convolutional(Searchable):
    """The options of a GCN's layer, which a network and its kernel have in common."""

    norm: Norm = "sym"
    """S: `sym` is D^(-1/2) A D^(-1/2), `row` D⁻¹A, `col` A D⁻¹ and `adj` A / n."""
    activation: Literal["relu", "linear"] = "relu"
    """The activation between layers."""
    skip: Literal["none", "pc", "alpha"] = "none"
    """Gives every layer H0, a linear map of the features: `pc` as S (x + H0), `alpha` as (1 - alpha) S x + alpha H0."""
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The share of H0 with `skip: alpha`."""
    self_loops: bool = True
    """Adds each node to its own neighbours before normalising."""

    @property
    def convolution(self) -> Convolution:
        return Convolution(self.norm, self.self_loops)

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | (set() if self.skip == "alpha" else {"alpha"})
