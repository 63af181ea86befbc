"""NetMF (Qiu et al., WSDM 2018): the matrix that DeepWalk factorises implicitly, factorised directly."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnsearch.arrays import Arrays, Matrix
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_memory, require_table
from gnnsearch.features.spectra import oriented
from gnnsearch.features.topology import boundaries, dense_blocks, inverse, membership, scaled, undirected

LARGEST_DENSE = 400
COLUMNS_AT_ONCE = 64


@FEATURES.register("netmf")
class NetMF(Feature):
    """Like `deepwalk`, without its noise: a truncated SVD of how much more often nodes meet than by chance."""

    dim: int = Field(64, ge=1)
    """The number of columns, at most that of the nodes and of the landmarks."""
    window: int = Field(10, ge=1, le=100)
    """How many steps apart two nodes may be and still count as having met."""
    landmarks: int = Field(4096, ge=LARGEST_DENSE)
    """A graph with more nodes than this is described by how its nodes meet this many random ones."""

    def transfers(self, task: Task) -> bool:
        return task == "graph"  # There each graph's vectors are its own already.

    def adapted(self, outline: Outline) -> Self:
        nodes = outline.largest_graph
        landmarks, dim = min(self.landmarks, max(nodes, LARGEST_DENSE)), min(self.dim, self.landmarks, nodes)
        require_table(self.name, outline.nodes, "dim", dim, copies=4)
        what = f"netmf's matrix of {nodes:,} nodes by {landmarks:,} landmarks"
        require_memory(4 * nodes * landmarks, what, "Use fewer landmarks, or the feature eigen or deepwalk.")
        return self.model_copy(update={"landmarks": landmarks, "dim": dim})

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"landmarks"} if outline.largest_graph <= LARGEST_DENSE else set())

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        options = self.model_dump(include={"dim", "window", "landmarks"})
        solved = cached("netmf", graph, context, lambda: {"vectors": self._embed(graph)}, version=1, **options)
        return Fixed(solved["vectors"])

    def _embed(self, graph: Graph) -> np.ndarray:
        adjacency, member = undirected(graph), membership(graph)
        degree = adjacency.sum(axis=1)
        step = scaled(adjacency, inverse(degree)).astype(np.float32)
        rarity = (np.bincount(member, degree)[member] * inverse(degree)).astype(np.float32)
        starts, sizes = boundaries(graph)[:-1], np.diff(boundaries(graph))
        small = sizes <= LARGEST_DENSE
        result = np.zeros((graph.num_nodes, self.dim), np.float32)
        for nodes, stack in dense_blocks(step, starts[small], sizes[small]):
            ends = rarity[nodes][:, None, :] * np.eye(nodes.shape[1], dtype=np.float32)
            vectors, values, _ = np.linalg.svd(self._meetings(stack, ends), hermitian=True)
            result[nodes, : nodes.shape[1]] = oriented(vectors * np.sqrt(values)[:, None, :])[..., : self.dim]
        for start, size in zip(starts[~small], sizes[~small], strict=True):
            part = slice(start, start + size)
            vectors = self._by_landmarks(step[part, part], rarity[part])
            result[part, : vectors.shape[1]] = oriented(vectors)
        return result

    def _meetings(self, step: Matrix, ends: np.ndarray) -> np.ndarray:
        """log max(M, 1) for M = (P + ... + P^window) / window times `ends`, which are columns of vol(A) D^-1."""
        total = np.zeros_like(ends)
        for _ in range(self.window):
            ends = step @ ends
            total += ends
        return np.log(np.maximum(total / self.window, 1))

    def _by_landmarks(self, step: sparse.csr_array, rarity: np.ndarray) -> np.ndarray:
        # The draws only serve an approximation, so they do not follow the sweep's seed, and sweeps share the result.
        rng, nodes = np.random.default_rng(0), len(rarity)
        landmarks = rng.permutation(nodes)[: self.landmarks]
        matrix = np.empty((nodes, len(landmarks)), np.float32)
        for first in range(0, len(landmarks), COLUMNS_AT_ONCE):
            some = landmarks[first : first + COLUMNS_AT_ONCE]
            ends = np.zeros((nodes, len(some)), np.float32)
            ends[some, np.arange(len(some))] = rarity[some]
            matrix[:, first : first + len(some)] = self._meetings(step, ends)
        vectors, values = _truncated_svd(matrix, self.dim, rng)
        return vectors * np.sqrt(values * (nodes / len(landmarks)) ** 0.5)


def _truncated_svd(matrix: np.ndarray, rank: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Left vectors and values of a tall matrix, by randomised subspace iteration (Halko, Martinsson and Tropp)."""
    basis = rng.standard_normal((matrix.shape[1], rank + 32), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    vectors, values, _ = np.linalg.svd(matrix @ basis, full_matrices=False)
    return vectors[:, :rank], values[:rank]
