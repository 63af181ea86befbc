"""A profile of each node's role: numbers that do not depend on where in the graph it is."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.pagerank import pagerank
from gnnsearch.features.standard import fit_standard, standardised
from gnnsearch.features.topology import degrees, graph_sizes, inverse, normalised, scaled, undirected

COLUMNS = (
    *("degree", "pagerank", "clustering", "triangles", "core"),
    *("neighbours_mean", "neighbours_std", "neighbours_min", "neighbours_max"),
    *("return_2", "return_3", "return_4", "strength", "in_degree", "out_degree"),
)
HUB = 2000
PRODUCTS_AT_ONCE = 2**22


@FEATURES.register("structure")
class Structure(Feature):
    """Standardised degree, PageRank, clustering, core number, neighbours' degrees and chances of a walk's return."""

    def fit(self, graph: Graph, context: Context) -> Arrays:
        weighted = graph.adjacency.nnz and np.ptp(graph.adjacency.data) > 0
        unused = (set() if weighted else {"strength"}) | (set() if graph.directed else {"in_degree", "out_degree"})
        columns = np.array([index for index, name in enumerate(COLUMNS) if name not in unused])
        return {"columns": columns} | fit_standard(_table(graph, context)[:, columns])

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        return Fixed(standardised(_table(graph, context)[:, fitted["columns"]], fitted))


def _table(graph: Graph, context: Context) -> np.ndarray:
    def compute() -> Arrays:
        columns = profile(graph)
        return {"table": np.stack([columns[name] for name in COLUMNS], axis=1).astype(np.float32)}

    return cached("structure", graph, context, compute, version=1)["table"]


def profile(graph: Graph) -> Arrays:
    """Each of COLUMNS. Counts are taken as log(1 + count) and chances as their roots, which shortens their tails."""
    adjacency = undirected(graph)
    links = sparse.csr_array(adjacency != 0, dtype=np.float64)
    degree = np.diff(links.indptr).astype(np.float64)
    inward, outward = degrees(graph, both_ways=True)
    triangles, strength = _triangles(links), adjacency.sum(axis=1)
    counts = {"degree": degree, "in_degree": inward, "out_degree": outward, "triangles": triangles}
    return {
        **{name: np.log1p(count) for name, count in counts.items()},
        **_neighbours(links, np.log1p(degree)),
        **{name: np.sqrt(chance) for name, chance in _returns(normalised(adjacency)).items()},
        "core": np.log1p(_cores(links)),
        "strength": np.log(np.where(strength > 0, strength, adjacency.data.min() if links.nnz else 1)),
        "pagerank": np.log(pagerank(graph) * graph_sizes(graph)),
        "clustering": 2 * triangles * inverse(degree * (degree - 1)),
    }


def _neighbours(links: sparse.csr_array, values: np.ndarray) -> Arrays:
    """Statistics of `values` over each node's neighbours; 0 without any."""
    degree, theirs = np.diff(links.indptr), values[links.indices]

    def over_neighbours(operation: np.ufunc, entries: np.ndarray) -> np.ndarray:
        result = np.zeros(len(degree))
        result[degree > 0] = operation.reduceat(entries, links.indptr[:-1][degree > 0])
        return result

    mean = over_neighbours(np.add, theirs) * inverse(degree)
    variance = over_neighbours(np.add, (theirs - np.repeat(mean, degree)) ** 2) * inverse(degree)
    return {
        "neighbours_mean": mean,
        "neighbours_std": np.sqrt(variance),
        "neighbours_min": over_neighbours(np.minimum, theirs),
        "neighbours_max": over_neighbours(np.maximum, theirs),
    }


def _returns(matrix: sparse.csr_array) -> Arrays:
    """The diagonals of the second to fourth powers of D^(-1/2) A D^(-1/2), which are those of the walk's matrix."""
    squares = matrix * matrix
    second = squares.sum(axis=1)
    # A hub puts its degree squared into the matrix's square, so walks through one count only if they return through it.
    hubs = np.diff(matrix.indptr) > HUB
    onward = scaled(matrix, ~hubs).copy()
    onward.eliminate_zeros()
    fourth = np.concatenate([part.power(2).sum(axis=1) for _, part in _product_by_rows(matrix, onward)])
    return {"return_2": second, "return_3": 2 * _triangles(matrix), "return_4": fourth + squares @ (second * hubs)}


def _triangles(matrix: sparse.csr_array) -> np.ndarray:
    """For each node, the sum over its triangles of the product of their three entries."""
    # With edges pointing to the higher degree, each triangle is found once and no hub has many to follow.
    order = np.argsort(np.diff(matrix.indptr), kind="stable")
    up = sparse.triu(matrix[order][:, order], format="csr")
    sums = np.zeros(len(order))
    for rows, part in _product_by_rows(up, up):
        closed = part * up[rows]
        sums[rows] += closed.sum(axis=1)
        sums += closed.sum(axis=0)
    for rows, part in _product_by_rows(up.T.tocsr(), up):
        sums[rows] += (part * up[rows]).sum(axis=1)
    return sums[np.argsort(order)]


def _product_by_rows(left: sparse.csr_array, right: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    """left @ right, a few rows at a time, since the whole may not fit in memory."""
    work = np.r_[0, np.cumsum(np.diff(right.indptr)[left.indices])][left.indptr[:-1]] // PRODUCTS_AT_ONCE
    for first, last in pairwise([0, *(np.flatnonzero(np.diff(work)) + 1), len(work)]):
        yield slice(first, last), left[first:last] @ right


def _cores(links: sparse.csr_array) -> np.ndarray:
    """Core numbers, by peeling off all nodes of the least remaining degree at once."""
    left, core = np.diff(links.indptr), np.full(links.shape[0], -1)
    while (core < 0).any():
        level = left[core < 0].min()
        peeled = np.flatnonzero((core < 0) & (left <= level))
        while len(peeled):
            core[peeled] = level
            touched, losses = np.unique(links[peeled].indices, return_counts=True)
            left[touched] -= losses
            peeled = touched[(core[touched] < 0) & (left[touched] <= level)]
    return core
