"""PageRank, within each graph."""

from typing import Self

import numpy as np
from pydantic import Field

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_table
from gnnsearch.features.topology import graph_sizes, inverse, membership, scaled

TOLERANCE = 1e-8


@FEATURES.register("pagerank")
class PageRank(Feature):
    """The node's PageRank, copied into every column. It follows the edges' directions and weights."""

    dim: int = Field(16, ge=1)
    """The number of copies."""
    damping: float = Field(0.85, gt=0, le=0.99)
    """The chance that the walk follows an edge instead of jumping to a random node."""
    rescale: bool = True
    """Multiplies by the graph's size, so that the mean is 1. Without it the scores sum to 1, and train poorly."""

    def adapted(self, outline: Outline) -> Self:
        require_table(self.name, outline.nodes, "dim", self.dim, copies=3 if self.smooth else 1)
        return self

    def inactive(self, outline: Outline) -> set[str]:
        if self.unit_rows:  # The entries of a row are all alike, so their size is all that these change.
            return {"damping", "rescale", "smooth", "smooth_alpha"}
        return super().inactive(outline)

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        def solve() -> Arrays:
            return {"scores": pagerank(graph, self.damping)}

        scores = cached("pagerank", graph, context, solve, version=1, damping=self.damping)["scores"]
        if self.rescale:
            scores = scores * graph_sizes(graph)
        return Fixed(np.repeat(scores.astype(np.float32)[:, None], self.dim, axis=1))


def pagerank(graph: Graph, damping: float = 0.85) -> np.ndarray:
    """float64 [nodes], summing to 1 in each graph. A node with no way out spreads its score over its own graph."""
    # Such nodes and the jumps both add a constant within a graph, so the scores are proportional to (I - dP)^-1 1.
    scores = (_by_powers if graph.directed else _by_chebyshev)(graph, damping)
    member = membership(graph)
    return scores / np.bincount(member, scores)[member]


def _by_powers(graph: Graph, damping: float) -> np.ndarray:
    adjacency = graph.adjacency.astype(np.float64)
    step = scaled(adjacency, np.full(graph.num_nodes, damping), inverse(adjacency.sum(axis=0)))
    scores = np.ones(graph.num_nodes)
    for _ in range(int(np.log(TOLERANCE) / np.log(damping)) + 1):
        scores = step @ scores + 1
    return scores


def _by_chebyshev(graph: Graph, damping: float) -> np.ndarray:
    """Without direction the spectrum is real, and Chebyshev's recurrence needs under a third of the steps."""
    adjacency = graph.adjacency.astype(np.float64)
    step = scaled(adjacency, np.full(graph.num_nodes, damping), inverse(adjacency.sum(axis=1)))
    rate = damping / (1 + np.sqrt(1 - damping**2))
    before = np.full(graph.num_nodes, 1 / (1 - damping))
    scores, weight = step @ before + 1, 2.0
    for _ in range(int(np.log(TOLERANCE) / np.log(rate)) + 1):
        weight = 1 / (1 - damping**2 * weight / 4)
        before, scores = scores, before + weight * (step @ scores + 1 - before)
    return scores
