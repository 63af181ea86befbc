"""The matrices by which models gather from neighbours."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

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
