"""Small unlabelled graphs to pretrain on, as dense adjacency matrices."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from gnnsearch.data.graph import Graph
from gnnsearch.features.topology import boundaries, undirected

SMALLEST, LARGEST = 10, 30
LARGEST_PIECE = 40


def generated(corpus: str, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Connected graphs of one family or, for "generated", of each in turn."""
    families = list(FAMILIES.values()) if corpus == "generated" else [FAMILIES[corpus]]
    sizes = rng.integers(SMALLEST, LARGEST + 1, count)
    return [families[index % len(families)](int(size), rng) for index, size in enumerate(sizes)]


def pieces(graph: Graph, counts: tuple[int, int], rng: np.random.Generator) -> list[list[np.ndarray]]:
    """Training and validation graphs from a dataset: its small graphs whole, and neighbourhoods of its large ones."""
    adjacency, starts = undirected(graph), boundaries(graph)
    order = rng.permutation(np.flatnonzero(np.diff(starts)))
    held_out = len(order) // 10
    pools = (order[held_out:], order[:held_out] if held_out else order)
    return [
        [_piece(adjacency, starts[index], starts[index + 1], rng) for index in np.resize(pool, count)]
        for pool, count in zip(pools, counts, strict=True)
    ]


def _piece(adjacency: sparse.csr_array, start: int, end: int, rng: np.random.Generator) -> np.ndarray:
    if end - start <= LARGEST_PIECE:
        return adjacency[start:end, start:end].toarray()
    nodes = [int(rng.integers(start, end))]
    for node in nodes:  # Breadth first: the list grows as it is read.
        neighbours = adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]
        nodes += rng.permutation(np.setdiff1d(neighbours, nodes))[: LARGEST_PIECE - len(nodes)].tolist()
        if len(nodes) == LARGEST_PIECE:
            break
    return adjacency[nodes][:, nodes].toarray()


def _joined(size: int, *edges: np.ndarray) -> np.ndarray:
    adjacency = np.zeros((size, size))
    for one, other in edges:
        adjacency[one, other] = adjacency[other, one] = one != other
    return adjacency


def _tree_edges(size: int, rng: np.random.Generator) -> np.ndarray:
    """Each node joins one of the last few before it; how few decides the diameter."""
    children = np.arange(1, size)
    reach = rng.integers(2, size)
    return np.stack([children, rng.integers(np.maximum(children - reach, 0), children)])


def _tree(size: int, rng: np.random.Generator) -> np.ndarray:
    return _joined(size, _tree_edges(size, rng))


def _sparse(size: int, rng: np.random.Generator) -> np.ndarray:
    return _joined(size, _tree_edges(size, rng), rng.integers(size, size=(2, rng.integers(1, size // 2 + 1))))


def _ring(size: int, rng: np.random.Generator) -> np.ndarray:
    nodes = np.arange(size)
    return _joined(size, np.stack([nodes, np.roll(nodes, 1)]), rng.integers(size, size=(2, rng.integers(2, 6))))


def _clustered(size: int, rng: np.random.Generator) -> np.ndarray:
    """Points in a strip, each joined to its nearest few on the left, which closes many triangles."""
    points = np.stack([np.sort(rng.random(size)) * rng.uniform(1, 8), rng.random(size)], axis=1)
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    apart[np.triu_indices(size)] = np.inf
    links = np.minimum(rng.integers(1, rng.integers(3, 6), size), np.arange(size))
    return _joined(size, np.stack(np.nonzero(apart.argsort(axis=1).argsort(axis=1) < links[:, None])))


FAMILIES: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    "trees": _tree,
    "sparse": _sparse,
    "rings": _ring,
    "clustered": _clustered,
}
