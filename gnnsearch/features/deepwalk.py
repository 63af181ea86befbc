"""DeepWalk: skip-gram on random walks."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_table
from gnnsearch.features.topology import inverse, scaled, undirected


@FEATURES.register("deepwalk")
class DeepWalk(Feature):
    """Vectors that are close for nodes that meet on random walks. Walks follow weights and ignore direction."""

    dim: int = Field(64, ge=1)
    """The number of columns."""
    walks: int = Field(10, ge=1, le=1000)
    """Walks from each node."""
    length: int = Field(40, ge=2, le=1000)
    """Nodes on each walk."""
    window: int = Field(5, ge=1, le=100)
    """How many steps apart two nodes may be and still count as having met."""

    def transfers(self, task: Task) -> bool:
        return False

    def adapted(self, outline: Outline) -> Self:
        require_table(self.name, outline.nodes, "dim", self.dim, copies=6)
        return self.model_copy(update={"window": min(self.window, self.length - 1)})

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        options = self.model_dump(include={"dim", "walks", "length", "window"})

        def train() -> Arrays:
            return {"vectors": self._embed(undirected(graph), context.seed)}

        return Fixed(cached("deepwalk", graph, context, train, version=0, seed=context.seed, **options)["vectors"])

    def _embed(self, adjacency: sparse.csr_array, seed: int) -> np.ndarray:
        from gensim.models import Word2Vec

        result = np.zeros((adjacency.shape[0], self.dim), np.float32)
        starts = np.flatnonzero(np.diff(adjacency.indptr))
        if len(starts):
            rng = np.random.default_rng(seed)
            walks = random_walks(adjacency, rng.permutation(np.tile(starts, self.walks)), self.length, rng)
            model = Word2Vec(
                walks.tolist(), vector_size=self.dim, window=self.window, min_count=0, sg=1, workers=1, epochs=1
            )
            result[model.wv.index_to_key] = model.wv.vectors
        return result


def random_walks(adjacency: sparse.csr_array, starts: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """int32 [starts, length]. All walks take each step together. Every start must have a neighbour."""
    first, degree = adjacency.indptr[:-1], np.diff(adjacency.indptr)
    weighted = np.ptp(adjacency.data) > 0
    ends = np.cumsum(scaled(adjacency, inverse(adjacency.sum(axis=1))).data)
    before = np.r_[0, ends][first]
    walks = np.empty((length, len(starts)), np.int32)
    walks[0] = starts
    for step in range(1, length):
        here, draw = walks[step - 1], rng.random(len(starts))
        if weighted:
            edge = np.clip(np.searchsorted(ends, before[here] + draw), first[here], first[here] + degree[here] - 1)
        else:
            edge = first[here] + (draw * degree[here]).astype(first.dtype)
        walks[step] = adjacency.indices[edge]
    return walks.T
