"""Subtree colours against NetworkX's Weisfeiler-Leman hashes."""

from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gnnsearch.arrays import digest
from gnnsearch.errors import InputError
from gnnsearch.features.inputs import build_inputs
from gnnsearch.features.subtrees import Subtrees
from tests.features.graphs import collection, columns, fresh, graph_of

TREES = [nx.random_labeled_tree(9, seed=seed) for seed in range(30)]


def groups(colours):
    return {frozenset(np.flatnonzero(np.array(colours) == colour)) for colour in set(colours)}


def column_groups(values):
    return {frozenset(np.flatnonzero(column)) for column in values.T if column.any()}


def oracle(network, first, depth):
    """Each depth's colours."""
    nx.set_node_attributes(network, {node: f"<{colour}>" for node, colour in enumerate(first)}, "first")
    hashes = nx.weisfeiler_lehman_subgraph_hashes(network, node_attr="first", iterations=depth)
    return [list(first), *zip(*(hashes[node] for node in sorted(network)), strict=True)]


@pytest.mark.filterwarnings("ignore:The hashes produced")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("directed", [False, True])
def test_nodes_share_a_column_exactly_if_they_share_a_colour(directed, form):
    network = nx.gnm_random_graph(200, 150, seed=0, directed=directed)
    kinds = np.random.default_rng(0).integers(4, size=200)
    rows = np.array([[0, 0], [0, 1], [1, 0], [2, 0]], np.float32)[kinds]
    values = columns(Subtrees(depth=3, min_count=1), graph_of(network, form(rows)))
    assert column_groups(values) == set().union(*map(groups, oracle(network, kinds, 3)))
    assert (values.sum(axis=1) == 4).all()


@pytest.mark.parametrize("attributes", [None, np.random.default_rng(0).random((270, 2), np.float32)])
def test_without_categories_it_starts_from_degrees_and_counts_graphs(attributes):
    graph, network = replace(collection(TREES), attributes=attributes), nx.disjoint_union_all(TREES)
    feature, expected = Subtrees(depth=2, min_count=3), set()
    for colours in oracle(network, [degree for _, degree in network.degree], 2):
        holders = Counter(colour for colour, _ in {(colour, node // 9) for node, colour in enumerate(colours)})
        expected |= groups([str(colour) if holders[colour] >= 3 else "rare" for colour in colours])
    assert column_groups(columns(feature, graph)) == expected


def test_a_new_graph_gets_the_same_columns_and_its_unseen_colours_count_as_rare():
    feature, graph = Subtrees(depth=1, min_count=1), collection(TREES)
    fitted, known = build_inputs([feature], graph, fresh()).fitted, columns(feature, graph)
    reversed_tree = nx.from_numpy_array(nx.to_numpy_array(TREES[0])[::-1, ::-1])
    new = columns(feature, collection([nx.complete_graph(20), reversed_tree]), fitted=fitted)
    np.testing.assert_array_equal(new[20:], known[8::-1])
    np.testing.assert_array_equal(new[0], ~known.any(axis=0))


def test_a_new_graph_needs_the_same_attributes():
    graph = replace(collection(TREES), attributes=np.ones((270, 3), np.float32))
    fitted = build_inputs([Subtrees()], graph, fresh()).fitted
    with pytest.raises(InputError, match="3 attribute columns, but this graph has 0"):
        columns(Subtrees(), replace(graph, attributes=None), fitted=fitted)


def test_the_hashes_that_winners_store_stay_the_same():
    graph = graph_of(nx.path_graph(4), np.eye(2, dtype=np.float32)[[0, 0, 1, 0]])
    assert digest(Subtrees(min_count=1).fit(graph, fresh())) == "5709269826bdebae6b690a3102e9d162"
