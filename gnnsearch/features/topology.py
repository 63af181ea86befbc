"""Views of a graph that several features need."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gnnsearch.data.graph import Graph


def boundaries(graph: Graph) -> np.ndarray:
    """int64 [graphs + 1]: where each graph's nodes begin. A node task has one graph."""
    return np.array([0, graph.num_nodes]) if graph.graph_ptr is None else graph.graph_ptr


def membership(graph: Graph) -> np.ndarray:
    """int64 [nodes]: the graph of each node."""
    sizes = np.diff(boundaries(graph))
    return np.repeat(np.arange(len(sizes)), sizes)


def graph_sizes(graph: Graph) -> np.ndarray:
    """int64 [nodes]: the size of each node's graph."""
    sizes = np.diff(boundaries(graph))
    return np.repeat(sizes, sizes)


def undirected(graph: Graph) -> sparse.csr_array:
    """The float64 adjacency without direction: a pair's weight is the mean of its two directions."""
    adjacency = graph.adjacency.astype(np.float64)
    return sparse.csr_array((adjacency + adjacency.T) / 2) if graph.directed else adjacency


def degrees(graph: Graph, *, both_ways: bool) -> list[np.ndarray]:
    """The edges into each node, whatever their weights, and with `both_ways` those out of it as well."""
    inward = np.diff(graph.adjacency.indptr)
    return [inward, np.bincount(graph.adjacency.indices, minlength=graph.num_nodes)] if both_ways else [inward]


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, with 1 / 0 = 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def scaled(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray | None = None) -> sparse.csr_array:
    """diag(rows) @ matrix @ diag(columns), in the matrix's own type."""
    data = matrix.data * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns[matrix.indices]
    return sparse.csr_array((data.astype(matrix.dtype), matrix.indices, matrix.indptr), shape=matrix.shape)


def normalised(adjacency: sparse.csr_array) -> sparse.csr_array:
    """D^(-1/2) A D^(-1/2) of a symmetric matrix."""
    scale = inverse(np.sqrt(adjacency.sum(axis=1)))
    return scaled(adjacency, scale, scale)


def propagation(graph: Graph) -> sparse.csr_array:
    """GCN's matrix: the symmetrically normalised adjacency with self-loops, without direction."""
    adjacency = undirected(graph)
    # A loop weighs as much as a mean edge, so that the unit of the weights does not matter.
    loops = sparse.eye_array(graph.num_nodes, format="csr") * (adjacency.data.mean() if adjacency.nnz else 1)
    return normalised(adjacency + loops)


def one_hot(classes: list[np.ndarray], widths: list[int]) -> sparse.csr_array:
    """One-hot codes of several columns of classes, side by side."""
    columns = np.stack(classes, axis=1) + np.cumsum([0, *widths[:-1]])
    starts = np.arange(0, columns.size + 1, len(classes))
    return sparse.csr_array(
        (np.ones(columns.size, np.float32), columns.ravel(), starts), shape=(len(columns), sum(widths))
    )


def dense_blocks(
    matrix: sparse.csr_array, starts: np.ndarray, sizes: np.ndarray, *, entries: int = 2**21
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The given blocks of a block-diagonal matrix in stacks of one size, each of about `entries` at most.

    Yields their rows, int64 [blocks, size], and their values, [blocks, size, size].
    """
    for size in np.unique(sizes[sizes > 0]):
        alike = starts[sizes == size]
        step = max(1, entries // int(size) ** 2)
        for first in range(0, len(alike), step):
            rows = alike[first : first + step, None] + np.arange(size)
            part = matrix[rows.ravel()].tocoo()
            block, row = np.divmod(part.row, size)
            stack = np.zeros((len(rows), size, size), matrix.dtype)
            stack[block, row, part.col - rows[block, 0]] = part.data
            yield rows, stack
