import networkx as nx
import numpy as np
import pytest
from scipy.linalg import subspace_angles

from gnnsearch.data.sources import Benchmark
from gnnsearch.errors import GnnsearchError
from gnnsearch.features import spectra
from gnnsearch.features.deepwalk import DeepWalk
from gnnsearch.features.eigen import Eigen
from gnnsearch.features.netmf import NetMF
from gnnsearch.features.skipgram.walks import Walker
from gnnsearch.features.topology import undirected
from tests.features.graphs import collection, columns, fresh, graph_of, irregular, outline_of, weighted


def check_leading(graph, k, matrix):
    """Asserts that the columns are independent eigenvectors with a dense solver's k largest eigenvalues."""
    vectors = columns(Eigen(k=k, matrix=matrix, min_component=0, rescale=False), graph).astype(float)
    adjacency = graph.adjacency.toarray().astype(float)
    adjacency = (adjacency + adjacency.T) / 2
    degree = adjacency.sum(axis=1).clip(1e-12) if matrix == "normalized" else np.ones(len(adjacency))
    values = np.linalg.eigvalsh(adjacency / np.sqrt(np.outer(degree, degree)))[::-1][:k]
    np.testing.assert_allclose(adjacency / degree[:, None] @ vectors, vectors * values, atol=5e-5 * values[0])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, rtol=1e-4)
    assert np.linalg.svd(vectors, compute_uv=False).min() > 0.05
    np.testing.assert_allclose(vectors.max(axis=0), abs(vectors).max(axis=0), rtol=1e-3)


NETWORKS = {
    "small": weighted(nx.disjoint_union_all([irregular(), nx.path_graph(3), nx.empty_graph(1), irregular(9)])),
    "directed": nx.gnp_random_graph(40, 0.1, seed=0, directed=True),
    "hubs": weighted(irregular(600)),
    "cycle": nx.cycle_graph(600),
    "torus": nx.convert_node_labels_to_integers(nx.grid_2d_graph(24, 24, periodic=True)),
    "star": nx.star_graph(500),
    "tree": nx.balanced_tree(8, 3),
    "hypercube": nx.convert_node_labels_to_integers(nx.hypercube_graph(9)),
    "clique with a tail": nx.lollipop_graph(100, 400),
    "two large": nx.disjoint_union(irregular(420), nx.gnp_random_graph(410, 0.05, seed=0)),
}


@pytest.mark.parametrize("matrix", ["normalized", "adjacency"])
@pytest.mark.parametrize("k", [1, 20])
@pytest.mark.parametrize("name", NETWORKS)
def test_eigen_agrees_with_a_dense_solver(name, k, matrix):
    check_leading(graph_of(NETWORKS[name]), k, matrix)


def test_a_graph_gets_the_same_vectors_in_a_node_task_and_in_a_graph_task():
    network, feature = NETWORKS["hubs"], Eigen(k=8)
    np.testing.assert_allclose(columns(feature, graph_of(network)), columns(feature, collection([network])), atol=1e-3)


def test_vectors_that_did_not_converge_are_not_returned(monkeypatch):
    monkeypatch.setattr(spectra, "MOST_ROUNDS", 0)
    with pytest.raises(GnnsearchError, match="did not converge"):
        columns(Eigen(), graph_of(NETWORKS["cycle"]))


def test_rounding_at_a_huge_hub_does_not_stop_the_solver():
    np.testing.assert_allclose(columns(Eigen(k=2), graph_of(nx.star_graph(50_000)))[:, 0], 1, atol=0.01)


def test_eigenvalues_of_a_cycle_are_cosines():
    graph = graph_of(nx.cycle_graph(12))
    vectors = columns(Eigen(k=5, rescale=False), graph)
    expected = np.cos(2 * np.pi * np.array([0, 1, 1, 2, 2]) / 12)
    np.testing.assert_allclose(np.diag(vectors.T @ (graph.adjacency @ vectors) / 2), expected, atol=1e-6)


def test_eigen_spans_a_dense_solvers_subspace_on_cora(benchmarks):
    graph = Benchmark(name="cora").load().graph
    adjacency = graph.adjacency.toarray().astype(float)
    scale = adjacency.sum(axis=1) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * adjacency * scale)
    assert (values > 1 - 1e-9).sum() == 78
    for k in (78, 128):
        found = columns(Eigen(k=k, min_component=0), graph).astype(float)
        assert subspace_angles(found, scale[:, None] * vectors[:, -k:]).max() < 1e-3


def test_small_components_get_zero_rows_by_default():
    graph = graph_of(nx.disjoint_union_all([nx.path_graph(2), irregular(60), nx.path_graph(2)]))
    values = columns(Eigen(k=4), graph)
    assert not values[[0, 1, -2, -1]].any()
    np.testing.assert_allclose((values**2).mean(axis=0), 1, rtol=1e-5)
    assert columns(Eigen(k=4, min_component=0), graph).any(axis=1).all()


def test_eigen_is_solved_once_for_the_largest_k():
    graph, context = graph_of(irregular(500)), fresh(largest={"eigen.k": 24})
    narrow, wide = (columns(Eigen(k=k), graph, context) for k in (4, 24))
    np.testing.assert_array_equal(narrow, wide[:, :4])
    assert context.store.computed == ["eigen"]


def test_sizes_are_capped_and_small_graphs_are_padded():
    graph = collection([nx.path_graph(3), irregular(10)])
    assert Eigen(k=99).adapted(outline_of(graph)).k == 9
    assert NetMF(dim=99).adapted(outline_of(graph)).dim == 10
    np.testing.assert_array_equal(columns(Eigen(k=5), graph)[:3].any(axis=0), [True, True, True, False, False])


@pytest.mark.parametrize("feature", [Eigen(k=2), DeepWalk(), NetMF(dim=2)], ids=lambda feature: feature.name)
def test_tells_two_equal_cliques_apart(feature):
    values = columns(feature, graph_of(nx.barbell_graph(10, 0)))
    apart = np.linalg.norm(values[:, None] - values, axis=2)
    assert max(apart[:9, :9].max(), apart[11:, 11:].max()) < apart[:9, 11:].min()


@pytest.mark.parametrize("weights", [(1, 1, 1), (1e-9, 2e-9, 5e-9)])
def test_walks_follow_edges_in_proportion_to_their_weights(weights):
    network = nx.empty_graph(7)
    network.add_weighted_edges_from(
        [(0, 1, 1e9 if weights[0] < 1 else 1), *zip([3] * 3, [4, 5, 6], weights, strict=True)]
    )
    adjacency = undirected(graph_of(network))
    walks = Walker(adjacency).walks(np.full(20_000, 3), 4, np.random.default_rng(0))
    assert (adjacency.toarray()[walks[:, :-1], walks[:, 1:]] > 0).all()
    np.testing.assert_allclose(np.bincount(walks[:, 1])[4:] / 20_000, np.array(weights) / sum(weights), atol=0.015)


@pytest.mark.parametrize("network", [nx.star_graph(300), nx.from_edgelist(np.arange(200).reshape(-1, 2).tolist())])
def test_deepwalk_does_not_overshoot_on_hubs_or_tiny_components(network):
    assert abs(columns(DeepWalk(), graph_of(network))).max() < 3


def test_deepwalk_finds_communities_as_well_as_gensim():
    word2vec = pytest.importorskip("gensim.models").Word2Vec
    graph = graph_of(nx.planted_partition_graph(8, 40, 0.12, 0.008, seed=1))
    rng, labels = np.random.default_rng(0), np.arange(320) // 40
    walks = Walker(undirected(graph)).walks(rng.permutation(np.tile(np.arange(320), 10)), 40, rng)
    model = word2vec(walks.tolist(), vector_size=16, window=5, min_count=0, sg=1, workers=1, epochs=1)

    def accuracy(vectors):
        centres = vectors.reshape(8, 40, -1).mean(axis=1)
        return np.mean(np.linalg.norm(vectors[:, None] - centres, axis=2).argmin(axis=1) == labels)

    theirs = accuracy(model.wv.vectors[np.argsort(model.wv.index_to_key)])
    assert accuracy(columns(DeepWalk(dim=16), graph)) > theirs - 0.03 > 0.6


@pytest.mark.parametrize(("size", "landmarks", "error"), [(10, 4096, 1e-4), (120, 4096, 1e-3), (120, 400, 0.1)])
def test_netmf_equals_its_definition(size, landmarks, error):
    network = weighted(nx.planted_partition_graph(4, size, min(10 / size, 0.8), 0.2 / size, seed=0))
    adjacency = nx.to_numpy_array(network, sorted(network))
    degree = adjacency.sum(axis=1)
    powers = sum(np.linalg.matrix_power(adjacency / degree[:, None], steps) for steps in range(1, 11))
    vectors, values, _ = np.linalg.svd(np.log(np.maximum(adjacency.sum() / 10 * powers / degree, 1)))
    expected = vectors[:, :4] * values[:4] @ vectors[:, :4].T
    found = columns(NetMF(dim=4, landmarks=landmarks), graph_of(network))
    assert np.linalg.norm(found @ found.T - expected) < error * np.linalg.norm(expected)
