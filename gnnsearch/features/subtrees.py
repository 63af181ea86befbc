"""Weisfeiler-Leman colours: which rooted subtree each node sees at each depth (Shervashidze et al., JMLR 2011)."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.arrays import Arrays, Matrix
from gnnsearch.data.graph import Graph
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.hashing import mixed, multisets, row_hashes
from gnnsearch.features.original import matching_attributes
from gnnsearch.features.topology import membership, one_hot


@FEATURES.register("subtrees")
class Subtrees(Feature):
    """One-hot codes of each node's Weisfeiler-Leman colours, whose sums over a graph are what the WL kernel compares.
    The first colours are the attributes if those are categories, and otherwise the degrees."""

    depth: int = Field(3, ge=0, le=20)
    """Rounds in which a node's colour is combined with those of its neighbours. Every round's colour is coded."""
    min_count: int = Field(2, ge=1)
    """A colour gets its own column if this many graphs have it, or nodes in a node task. The rest share one a round."""

    def fit(self, graph: Graph, context: Context) -> Arrays:
        fitted = {"columns": np.array([_categorical_columns(graph)]), "directed": np.array([graph.directed])}
        items = membership(graph) if graph.task == "graph" else np.arange(graph.num_nodes)
        for depth, colours in enumerate(self._colours(graph, fitted)):
            fitted[f"colours/{depth}"] = _common(colours, items, self.min_count)
        return fitted

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        known = [fitted[f"colours/{depth}"] for depth in range(self.depth + 1)]
        classes = [_places(colours, kept) for colours, kept in zip(self._colours(graph, fitted), known, strict=True)]
        return Fixed(one_hot(classes, [len(kept) + 1 for kept in known]))

    def _colours(self, graph: Graph, fitted: Arrays) -> Iterator[np.ndarray]:
        """uint64 [nodes] for each depth. Colours are hashes of what they stand for, so they agree between graphs."""
        ways = [graph.adjacency, *([sparse.csr_array(graph.adjacency.T)] if fitted["directed"][0] else [])]
        if columns := int(fitted["columns"][0]):
            colours = _attribute_hashes(matching_attributes(graph, columns))
        else:
            colours = _refined(np.zeros(graph.num_nodes, np.uint64), ways)
        yield colours
        for _ in range(self.depth):
            colours = _refined(colours, ways)
            yield colours


def _categorical_columns(graph: Graph) -> int:
    """The columns of attributes, or 0 if most nodes have a row of their own, as measurements and texts give them."""
    if graph.attributes is None or 2 * len(np.unique(_attribute_hashes(graph.attributes))) > graph.num_nodes:
        return 0
    return int(graph.attributes.shape[1])


def _attribute_hashes(attributes: Matrix) -> np.ndarray:
    rows = sparse.csr_array(attributes, dtype=np.float32, copy=True)
    rows.eliminate_zeros()
    return row_hashes(rows)


def _refined(colours: np.ndarray, ways: list[sparse.csr_array]) -> np.ndarray:
    """Each colour combined with the multiset of the neighbours' colours, along each of the ways."""
    result = colours
    for adjacency in ways:
        # Mixing twice keeps a node's own colour from standing in for a neighbour's.
        result = mixed(mixed(result)) + multisets(colours[adjacency.indices], adjacency.indptr)
    return result


def _common(colours: np.ndarray, items: np.ndarray, least: int) -> np.ndarray:
    """The colours that occur in at least `least` items, ascending."""
    distinct, codes = np.unique(colours, return_inverse=True)
    holders = sparse.csr_array((np.ones(len(codes), bool), (codes, items)))
    return distinct[np.diff(holders.indptr) >= least]


def _places(colours: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each colour's index among the known ones, or their number if it is not there."""
    return np.where(np.isin(colours, known), np.searchsorted(known, colours), len(known))
