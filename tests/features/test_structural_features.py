import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.features import structure
from gnnsearch.features.degree import Degree, DegreeBuckets
from gnnsearch.features.inputs import build_inputs
from gnnsearch.features.original import Original
from gnnsearch.features.pagerank import PageRank, pagerank
from gnnsearch.features.structure import Structure, profile
from gnnsearch.features.tables import Shared
from gnnsearch.features.wavelet import Wavelet
from tests.features.graphs import collection, columns, fresh, graph_of, irregular, outline_of, weighted

STRUCTURAL = [
    Shared(),
    Degree(),
    DegreeBuckets(),
    PageRank(),
    Structure(),
    Degree(smooth=3),
    Wavelet(encoder="untrained"),
]


def by_node(values):
    return np.array([values[node] for node in sorted(values)])


@pytest.mark.parametrize("feature", STRUCTURAL, ids=lambda feature: feature.name)
def test_commutes_with_relabelling(feature):
    network, order = weighted(irregular()), np.random.default_rng(0).permutation(30)
    relabelled = nx.relabel_nodes(network, dict(enumerate(order)))
    np.testing.assert_allclose(
        columns(feature, graph_of(relabelled))[order], columns(feature, graph_of(network)), atol=1e-3
    )


@pytest.mark.parametrize("feature", STRUCTURAL, ids=lambda feature: feature.name)
def test_cannot_tell_two_equal_cliques_apart(feature):
    values = columns(feature, graph_of(nx.barbell_graph(6, 0)))
    np.testing.assert_allclose(values, values[::-1], atol=1e-3)


def test_pagerank_has_its_closed_forms():
    np.testing.assert_allclose(pagerank(graph_of(nx.cycle_graph(7))), 1 / 7)
    assert pagerank(graph_of(nx.star_graph(9)))[0] == pytest.approx((1 + 0.85 * 9) / (1.85 * 10))


@pytest.mark.parametrize("damping", [0.01, 0.85, 0.99])
@pytest.mark.parametrize("directed", [False, True])
def test_pagerank_equals_networkx_in_each_graph(directed, damping):
    networks = [weighted(nx.gnp_random_graph(nodes, 0.06, seed=nodes, directed=directed)) for nodes in (40, 1, 25)]
    assert list(nx.isolates(networks[2]))
    expected = np.concatenate([by_node(nx.pagerank(one, damping, tol=1e-12, max_iter=9999)) for one in networks])
    np.testing.assert_allclose(pagerank(collection(networks), damping), expected, rtol=1e-6)
    rescaled = columns(PageRank(dim=2, damping=damping), collection(networks))
    np.testing.assert_allclose(rescaled[:, 1], expected * np.repeat([40, 1, 25], [40, 1, 25]), rtol=1e-5)


def test_degree_is_one_hot_and_clamped_on_a_new_graph():
    old = graph_of(weighted(nx.star_graph(3)))
    np.testing.assert_array_equal(columns(Degree(), old), np.eye(4)[[3, 1, 1, 1]])
    fitted = build_inputs([Degree()], old, fresh()).fitted
    np.testing.assert_array_equal(columns(Degree(), graph_of(nx.star_graph(9)), fitted=fitted)[0], [0, 0, 0, 1])


def test_a_directed_graph_has_in_and_out_degrees():
    values = columns(Degree(), graph_of(nx.DiGraph([(0, 1), (0, 2)])))
    np.testing.assert_array_equal(values, [[1, 0, 0, 0, 1], [0, 1, 1, 0, 0], [0, 1, 1, 0, 0]])


@pytest.mark.parametrize("rule", ["quantile", "log", "width"])
def test_buckets_group_nodes_by_their_rule(rule):
    network = irregular(300)
    degree = by_node(dict(network.degree))
    expected = {
        "quantile": (np.unique(np.quantile(degree, np.arange(1, 8) / 8)) < degree[:, None]).sum(axis=1),
        "log": np.floor(np.log2(1 + degree)),
        "width": np.ceil(8 * (degree - degree.min()) / np.ptp(degree)).clip(1),
    }[rule]
    found = columns(DegreeBuckets(rule=rule), graph_of(network)).argmax(axis=1)
    np.testing.assert_array_equal(np.unique(found, return_inverse=True)[1], np.unique(expected, return_inverse=True)[1])


@pytest.mark.parametrize("at_once", [50, 2**22])
def test_the_profile_equals_networkx_and_dense_powers(at_once, monkeypatch):
    monkeypatch.setattr(structure, "PRODUCTS_AT_ONCE", at_once)
    network = weighted(nx.disjoint_union_all([irregular(), nx.empty_graph(1), nx.lollipop_graph(6, 4)]))
    found = profile(graph_of(network))
    np.testing.assert_allclose(found["clustering"], by_node(nx.clustering(network)))
    np.testing.assert_allclose(np.expm1(found["triangles"]), by_node(nx.triangles(network)))
    np.testing.assert_allclose(np.expm1(found["core"]), by_node(nx.core_number(network)))
    for name, statistic in {"mean": np.mean, "std": np.std, "min": min, "max": max}.items():
        expected = [statistic([np.log1p(network.degree[u]) for u in network[v]] or [0]) for v in network]
        np.testing.assert_allclose(found[f"neighbours_{name}"], expected, atol=1e-9)
    adjacency = nx.to_numpy_array(network)
    walk = adjacency / adjacency.sum(axis=1, keepdims=True).clip(1e-9)
    for steps in (2, 3, 4):
        np.testing.assert_allclose(found[f"return_{steps}"] ** 2, np.linalg.matrix_power(walk, steps).diagonal(), 1e-5)


def test_a_huge_star_is_not_squared():
    found = profile(graph_of(nx.star_graph(30_000)))
    np.testing.assert_allclose(found["return_4"][:2] ** 2, [1, 1 / 30_000])


def test_structure_is_standardised_by_the_searched_graph():
    graph = graph_of(irregular(60))
    values = columns(Structure(), graph)
    np.testing.assert_allclose(values.mean(axis=0), 0, atol=1e-4)
    assert values[:, 0].std() == pytest.approx(1)
    fitted = build_inputs([Structure()], graph, fresh()).fitted
    assert columns(Structure(), graph_of(nx.complete_graph(40)), fitted=fitted)[0, 0] > 3


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_rows_are_normalised_and_a_row_of_zeros_stays(layout):
    graph = graph_of(nx.path_graph(2), layout(np.array([[3, -4], [0, 0]], np.float32)))
    np.testing.assert_allclose(columns(Original(normalize=True), graph), [[3 / 7, -4 / 7], [0, 0]])
    np.testing.assert_allclose(columns(Original(unit_rows=True), graph), [[0.6, -0.8], [0, 0]])
    np.testing.assert_array_equal(columns(Original(), graph), [[3, -4], [0, 0]])


def test_original_needs_attributes_and_the_same_number_on_a_new_graph():
    graph = graph_of(nx.path_graph(2))
    with pytest.raises(NotApplicableError, match="no node attributes"):
        Original().adapted(outline_of(type(graph)(graph.adjacency)))
    fitted = build_inputs([Original()], graph, fresh()).fitted
    with pytest.raises(InputError, match=r"3 attribute columns.*has 1"):
        columns(Original(), graph_of(nx.path_graph(2), np.ones((2, 1), np.float32)), fitted=fitted)


def test_smoothing_equals_pygs_appnp():
    import torch
    from torch_geometric.nn import APPNP

    graph = graph_of(nx.disjoint_union(irregular(), nx.empty_graph(1)))
    edges = torch.tensor(np.array(graph.adjacency.nonzero())).long()
    expected = APPNP(K=5, alpha=0.2)(torch.tensor(graph.attributes), edges)
    np.testing.assert_allclose(columns(Original(smooth=5, smooth_alpha=0.2), graph), expected, rtol=1e-5)
