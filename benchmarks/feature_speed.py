"""Times eigen, deepwalk and pagerank against other libraries, on one thread each and without the cache.

    python benchmarks/feature_speed.py [--datasets pubmed dblp] [--features eigen deepwalk pagerank] [--walks 5]

The score is the validation accuracy of logistic regression on the columns, trained on a tenth of the nodes. A ratio is
the fastest peer's processor seconds over ours. The peers include gensim and igraph, which must be installed.
"""

import argparse
import importlib
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from statistics import geometric_mean
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from gnnsearch.data.graph import TRAIN, VAL, Graph
from gnnsearch.data.sources import Benchmark
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.features.eigen import eigenvectors
from gnnsearch.features.pagerank import pagerank
from gnnsearch.features.skipgram.training import embed
from gnnsearch.features.skipgram.walks import Walker
from gnnsearch.features.spectra import TOLERANCE
from gnnsearch.features.threads import one_thread
from gnnsearch.features.topology import boundaries, normalised, undirected

Contenders = Iterator[tuple[str, Callable[[], np.ndarray]]]
"""Libraries and what each computes, ours first."""
FEATURES = ["eigen", "deepwalk", "pagerank"]
PEERS = {"deepwalk": "gensim", "pagerank": "igraph"}
SPLIT = SplitOptions(split="holdout", fractions=(0.1, 0.5, 0.2), repeats=1)


def eigen(graph: Graph, k: int) -> Contenders:
    def lanczos(matrix: sparse.csr_array) -> np.ndarray:
        return eigsh(matrix, k, which="LA", tol=TOLERANCE, rng=0)[1]

    def shift_invert(matrix: sparse.csr_array) -> np.ndarray:
        shifted = sparse.csc_array(matrix - 1.001 * sparse.eye_array(matrix.shape[0], dtype=np.float32))
        factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        inverse = LinearOperator(matrix.shape, factors.solve, dtype=np.float32)
        return eigsh(matrix, k, sigma=1.001, OPinv=inverse, tol=TOLERANCE, rng=0)[1]

    def on_largest_component(solve: Callable[[sparse.csr_array], np.ndarray]) -> np.ndarray:
        component = connected_components(graph.adjacency, directed=False)[1]
        nodes = np.flatnonzero(component == np.bincount(component).argmax())
        adjacency, result = graph.adjacency[nodes][:, nodes], np.zeros((graph.num_nodes, k))
        result[nodes] = solve(normalised(adjacency)) / np.sqrt(adjacency.sum(axis=1))[:, None]
        return result

    yield "gnnsearch", lambda: eigenvectors(graph, k, min_component=0.05, normalise=True)
    yield "SciPy `eigsh`", lambda: on_largest_component(lanczos)
    yield "SciPy, shift-invert", lambda: on_largest_component(shift_invert)


def deepwalk(graph: Graph, walks: int) -> Contenders:
    adjacency, rng = undirected(graph), np.random.default_rng(0)
    yield "gnnsearch", lambda: embed(adjacency, boundaries(graph), dim=64, walks=walks, length=40, window=5, seed=0)
    word2vec = importlib.import_module("gensim.models").Word2Vec
    starts = rng.permutation(np.tile(np.flatnonzero(np.diff(adjacency.indptr)), walks))
    texts = np.arange(graph.num_nodes).astype(object)[Walker(adjacency).walks(starts, 40, rng)].tolist()

    def skip_gram() -> np.ndarray:
        vectors = word2vec(texts, vector_size=64, window=5, min_count=0, sg=1, workers=1, epochs=1).wv
        result = np.zeros((graph.num_nodes, 64))
        result[vectors.index_to_key] = vectors.vectors
        return result

    yield "gensim", skip_gram


def ranks(graph: Graph) -> Contenders:
    yield "gnnsearch", lambda: pagerank(graph)
    network = nx.from_scipy_sparse_array(graph.adjacency)
    yield "NetworkX", lambda: np.array(list(nx.pagerank(network, tol=1e-8 / len(network), max_iter=999).values()))
    ready = importlib.import_module("igraph").Graph(len(network), list(network.edges))
    yield "igraph", lambda: np.array(ready.pagerank())


class Run(NamedTuple):
    library: str
    cpu: float
    wall: float
    score: float


def measure(library: str, compute: Callable[[], np.ndarray], labels: np.ndarray, roles: np.ndarray) -> Run:
    """The least times of as many runs as begin within two seconds, and the score."""
    cpu: list[float] = []
    wall: list[float] = []
    with one_thread(torch=True):
        while sum(cpu) < 2:
            began = time.process_time(), time.perf_counter()
            values = compute()
            cpu.append(time.process_time() - began[0])
            wall.append(time.perf_counter() - began[1])
        return Run(library, min(cpu), min(wall), score(values, labels, roles))


def score(values: np.ndarray, labels: np.ndarray, roles: np.ndarray) -> float:
    columns = scale(values.reshape(len(labels), -1).astype(float))
    model = LogisticRegression(max_iter=1000, tol=1e-3).fit(columns[roles == TRAIN], labels[roles == TRAIN])
    return model.score(columns[roles == VAL], labels[roles == VAL])


def tasks(graph: Graph, features: list[str], walks: int) -> Iterator[tuple[str, Contenders]]:
    if "eigen" in features:
        yield from ((f"`eigen`, k = {k}", eigen(graph, k)) for k in (32, 128))
    if "deepwalk" in features:
        yield "`deepwalk`", deepwalk(graph, walks)
    if "pagerank" in features:
        yield "`pagerank`", ranks(graph)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--datasets", nargs="+", default=["pubmed", "dblp"])
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES)
    parser.add_argument("--walks", type=int, default=5, help="walks from each node, for deepwalk and its peer")
    arguments = parser.parse_args()
    needed = [PEERS[feature] for feature in arguments.features if feature in PEERS]
    if missing := [peer for peer in needed if not find_spec(peer)]:
        parser.error(f"without the fastest peers the ratios would flatter; run: pip install {' '.join(missing)}")
    print("| Dataset | Feature | CPU / wall s | Fastest peer | Its CPU / wall s | Ratio | Score, ours / peer's |")
    print("|---|---|--:|---|--:|--:|--:|")
    ratios = []
    for name in arguments.datasets:
        dataset = Benchmark(name=name).load()
        (roles,) = make_splits(dataset, SPLIT.resolved(dataset.outline), 0)
        for task, contenders in tasks(dataset.graph, arguments.features, arguments.walks):
            ours, *peers = (measure(library, compute, dataset.labels, roles) for library, compute in contenders)
            peer = min(peers, key=lambda run: run.cpu)
            ratios.append(peer.cpu / ours.cpu)
            times = [f"{run.cpu:.3g} / {run.wall:.3g}" for run in (ours, peer)]
            cells = [f"`{name}`", task, times[0], peer.library, times[1], f"{ratios[-1]:.1f}"]
            print("|", " | ".join(cells), f"| {ours.score:.1%} / {peer.score:.1%} |", flush=True)
    print(f"\nThe ratios' geometric mean is {geometric_mean(ratios):.1f}, and the lowest is {min(ratios):.1f}.")


if __name__ == "__main__":
    main()
