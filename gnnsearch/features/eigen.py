"""Leading eigenvectors of the adjacency matrix."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_table
from gnnsearch.features.spectra import Multiplier, block_eigenpairs, by_scipy, by_torch, oriented
from gnnsearch.features.topology import boundaries, graph_sizes, membership, normalised, undirected


@FEATURES.register("eigen")
class Eigen(Feature):
    """The eigenvectors with the largest eigenvalues: of each graph in a graph task, padded with zeros."""

    k: int = Field(32, ge=1)
    """The number of eigenvectors, at most one fewer than the nodes."""
    min_component: float = Field(0.05, ge=0, le=1)
    """A component smaller than this share of the largest gets rows of zeros. Each one kept takes up a column."""
    matrix: Literal["normalized", "adjacency"] = "normalized"
    """The random-walk matrix D^-1 A, whose vectors follow communities, or plain A, whose vectors follow hubs."""
    rescale: bool = True
    """Multiplies by the root of the graph's size, so that entries are near 1. Without it columns have unit length."""

    def transfers(self, task: Task) -> bool:
        return task == "graph"  # There each graph's vectors are its own already.

    def adapted(self, outline: Outline) -> Self:
        k = _capped(self.k, outline.largest_graph)
        require_table(self.name, outline.nodes, "k", k, copies=8)
        return self.model_copy(update={"k": k})

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"rescale"} if self.unit_rows else set())

    def fit(self, graph: Graph, context: Context) -> Arrays:
        # The last digits depend on how many vectors are solved for, so a winner remembers the number.
        largest = _capped(int(context.largest.get("eigen.k", 0)), int(np.diff(boundaries(graph)).max()))
        return {"solved": np.array([max(self.k, largest)])}

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        k, share, matrix = int(fitted["solved"][0]), self.min_component, self.matrix

        def solve() -> Arrays:
            return {"vectors": eigenvectors(graph, k, min_component=share, normalise=matrix == "normalized")}

        solved = cached("eigen", graph, context, solve, version=4, k=k, min_component=share, matrix=matrix)
        vectors = solved["vectors"][:, : self.k]
        return Fixed(vectors * np.sqrt(graph_sizes(graph), dtype=np.float32)[:, None] if self.rescale else vectors)


def _capped(k: int, nodes: int) -> int:
    return max(1, min(k, nodes - 1))


def eigenvectors(graph: Graph, k: int, *, min_component: float, normalise: bool) -> np.ndarray:
    """float32 [nodes, k]: in each graph, vectors of unit length by descending eigenvalue."""
    member = membership(graph)
    # A graph task's winner solves again when it predicts. Rounding picks the basis for a repeated eigenvalue, and only
    # SciPy's product is sure to round as it did when the winner was trained.
    multiplier = by_scipy if graph.task == "graph" else by_torch
    found = list(_by_component(undirected(graph), member, k, min_component, normalise, multiplier))
    values = np.concatenate([values.ravel() for _, values, _ in found])
    first = np.concatenate([np.repeat(nodes[:, 0], values.shape[1]) for nodes, values, _ in found])
    size = np.concatenate([np.full(values.size, nodes.shape[1]) for nodes, values, _ in found])
    # Among equal eigenvalues, as 1 is for all components, the larger component comes first.
    order = np.lexsort((first, -size, -np.round(values / (abs(values).max() or 1), 6), member[first]))
    graphs = member[first[order]]
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(graphs, graphs)

    result = np.zeros((graph.num_nodes, k), np.float32)
    ends = np.cumsum([values.size for _, values, _ in found])
    for (nodes, values, vectors), ranks in zip(found, np.split(rank, ends[:-1]), strict=True):
        columns = ranks.reshape(values.shape)
        component, own = np.nonzero(columns < k)
        result[nodes[component], columns[component, own][:, None]] = vectors[component, :, own]
    return result


def _by_component(
    adjacency: sparse.csr_array,
    member: np.ndarray,
    k: int,
    min_component: float,
    normalise: bool,
    multiplier: Multiplier,
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Nodes [c, size], eigenvalues [c, j] and vectors [c, size, j] of the kept components, c of a size at a time.

    Solving them apart keeps a solver from missing copies of the eigenvalue 1.
    """
    from scipy.sparse.csgraph import connected_components

    _, component = connected_components(adjacency, directed=False)
    order = np.argsort(component, kind="stable")
    sizes = np.bincount(component)
    starts = np.cumsum(sizes) - sizes
    graphs = member[order[starts]]
    largest = np.zeros(member.max() + 1, np.int64)
    np.maximum.at(largest, graphs, sizes)
    kept = sizes >= min_component * largest[graphs]

    degree = adjacency.sum(axis=1)
    matrix = (normalised(adjacency) if normalise else adjacency)[order][:, order]
    guess = np.sqrt(degree[order])
    for rows, values, vectors in block_eigenpairs(matrix, starts[kept], sizes[kept], k, guess, multiplier):
        nodes = order[rows]
        if normalise and rows.shape[1] > 1:  # From the symmetric matrix's vectors to those of D^-1 A.
            vectors = vectors / np.sqrt(degree[nodes])[:, :, None]
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        yield nodes, values, oriented(vectors)
