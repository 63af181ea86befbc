"""Times eigen, deepwalk and pagerank against other libraries, in processor seconds on one thread, without the cache.

    python benchmarks/feature_speed.py [--datasets pubmed dblp] [--features eigen deepwalk pagerank]

The score is the accuracy of logistic regression on the columns, trained on a random tenth of the nodes. gensim and
igraph are left out unless they are installed.
"""

import argparse
import importlib
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, splu
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from gnnsearch.data.graph import Graph
from gnnsearch.data.sources import Benchmark
from gnnsearch.features.eigen import eigenvectors
from gnnsearch.features.pagerank import pagerank
from gnnsearch.features.skipgram.training import embed
from gnnsearch.features.skipgram.walks import Walker
from gnnsearch.features.spectra import TOLERANCE
from gnnsearch.features.threads import one_thread
from gnnsearch.features.topology import boundaries, normalised, undirected

Contenders = Iterator[tuple[str, Callable[[], np.ndarray]]]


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
    yield "SciPy eigsh, float32", lambda: on_largest_component(lanczos)
    yield "SciPy eigsh, float32, shift-invert", lambda: on_largest_component(shift_invert)


def deepwalk(graph: Graph) -> Contenders:
    adjacency, rng = undirected(graph), np.random.default_rng(0)
    yield "gnnsearch", lambda: embed(adjacency, boundaries(graph), dim=64, walks=10, length=40, window=5, seed=0)
    if find_spec("gensim"):
        word2vec = importlib.import_module("gensim.models").Word2Vec
        starts = rng.permutation(np.tile(np.flatnonzero(np.diff(adjacency.indptr)), 10))
        walks = np.arange(graph.num_nodes).astype(object)[Walker(adjacency).walks(starts, 40, rng)].tolist()

        def skip_gram() -> np.ndarray:
            vectors = word2vec(walks, vector_size=64, window=5, min_count=0, sg=1, workers=1, epochs=1).wv
            result = np.zeros((graph.num_nodes, 64))
            result[vectors.index_to_key] = vectors.vectors
            return result

        yield "gensim, on ready walks", skip_gram


def ranks(graph: Graph) -> Contenders:
    yield "gnnsearch", lambda: pagerank(graph)
    network = nx.from_scipy_sparse_array(graph.adjacency)
    yield "NetworkX", lambda: np.array(list(nx.pagerank(network, tol=1e-8 / len(network), max_iter=999).values()))
    if find_spec("igraph"):
        ready = importlib.import_module("igraph").Graph(len(network), list(network.edges))
        yield "igraph", lambda: np.array(ready.pagerank())


def timed(compute: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The least time of as many runs as begin within a second."""
    seconds: list[float] = []
    while sum(seconds) < 1:
        start = time.process_time()
        values = compute()
        seconds.append(time.process_time() - start)
    return min(seconds), values


def score(values: np.ndarray, labels: np.ndarray) -> float:
    columns = scale(values.reshape(len(labels), -1).astype(float))
    training = np.random.default_rng(0).random(len(labels)) < 0.1
    model = LogisticRegression(max_iter=1000, tol=1e-3).fit(columns[training], labels[training])
    return model.score(columns[~training], labels[~training])


TASKS: dict[str, dict[str, Callable[[Graph], Contenders]]] = {
    "eigen": {"eigen, k = 32": lambda graph: eigen(graph, 32), "eigen, k = 128": lambda graph: eigen(graph, 128)},
    "deepwalk": {"deepwalk": deepwalk},
    "pagerank": {"pagerank": ranks},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--datasets", nargs="+", default=["pubmed", "dblp"])
    parser.add_argument("--features", nargs="+", choices=list(TASKS), default=list(TASKS))
    arguments = parser.parse_args()
    print("| Dataset | Feature | Library | Seconds | Score |\n|---|---|---|--:|--:|")
    for name in arguments.datasets:
        dataset = Benchmark(name=name).load()
        for task, contenders in (item for feature in arguments.features for item in TASKS[feature].items()):
            for library, compute in contenders(dataset.graph):
                with one_thread(torch=True):
                    seconds, values = timed(compute)
                    accuracy = score(values, dataset.labels)
                print(f"| {name} | {task} | {library} | {seconds:.3g} | {accuracy:.1%} |", flush=True)


if __name__ == "__main__":
    main()
