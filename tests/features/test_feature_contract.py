"""What every feature promises. A newly registered one is tested without an edit here."""

import subprocess
import sys
from dataclasses import replace
from typing import Literal, get_args, get_origin

import networkx as nx
import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from gnnsearch.errors import InputError
from gnnsearch.features.base import FEATURES, Context, Drawn, Feature, Fixed
from gnnsearch.features.cache import DiskStore
from gnnsearch.features.inputs import build_inputs
from tests.features.graphs import collection, columns, dense, fresh, graph_of, irregular, outline_of, weighted

pytestmark = pytest.mark.usefixtures("small_corpus")

NAMES = [name for name, kind in FEATURES.items() if kind.__module__.startswith("gnnsearch.")]
QUICK = {"wavelet": {"epochs": 2}, "deepwalk": {"walks": 2}, "pca": {"dim": 2}, "graphmae": {"dim": 8, "epochs": 4}}
GRAPHS = {
    "single node": graph_of(nx.empty_graph(1)),
    "no edges": graph_of(nx.empty_graph(5)),
    "disconnected": graph_of(nx.disjoint_union_all([irregular(), nx.empty_graph(2), nx.path_graph(2)])),
    "weighted": graph_of(weighted(irregular())),
    "directed": graph_of(weighted(nx.gnp_random_graph(20, 0.1, seed=0, directed=True))),
    "collection": collection([irregular(9), nx.empty_graph(1), nx.empty_graph(3), nx.cycle_graph(9), irregular(14)]),
}


def make(name, graph, **options):
    return FEATURES[name](**QUICK.get(name, {}) | options).adapted(outline_of(graph))


def content(feature, graph, context, fitted=None):
    """An array that tells blocks of any kind apart."""
    (block,) = build_inputs([feature], graph, context, fitted).blocks
    if isinstance(block, Drawn):
        return np.full((graph.num_nodes, block.width), block.trainable, np.float32)
    return dense(block) if isinstance(block, Fixed) else np.array([block.width])


def same(one, other):
    return one.shape == other.shape and np.allclose(one, other, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"smooth": 2, "unit_rows": True}], ids=["plain", "smoothed"])
@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("name", NAMES)
def test_is_finite_on_awkward_graphs(name, kind, options):
    graph = GRAPHS[kind]
    values = content(make(name, graph, **options), graph, fresh())
    assert values.dtype == np.float32
    assert values.shape[0] == graph.num_nodes
    assert values.shape[1] > 0
    assert np.isfinite(values).all()


@pytest.mark.parametrize("name", NAMES)
def test_is_the_same_with_any_threads_and_leaves_global_state_alone(name):
    graph = graph_of(irregular(420 if name in ("eigen", "netmf") else 120))
    feature, before, state = make(name, graph), torch.get_num_threads(), torch.get_rng_state()
    results = []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            with threadpool_limits(threads, user_api="blas"):
                results.append(content(feature, graph, fresh(seed=3)))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    np.testing.assert_array_equal(*results)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("name", NAMES)
def test_a_winner_gets_its_columns_back_from_the_cache_and_without_it(name, tmp_path):
    graph = GRAPHS["disconnected"]
    feature = make(name, graph, smooth=1)
    context = Context(store=DiskStore(tmp_path), largest={"eigen.k": 1000})
    expected, fitted = content(feature, graph, context), build_inputs([feature], graph, context).fitted
    np.testing.assert_array_equal(content(feature, graph, context), expected)
    np.testing.assert_array_equal(content(feature, graph, fresh(), fitted), expected)


@pytest.mark.parametrize("new", GRAPHS)
@pytest.mark.parametrize("old", ["weighted", "directed", "collection"])
@pytest.mark.parametrize("name", [name for name in NAMES if FEATURES[name]().transfers("graph")])
def test_keeps_its_width_on_a_new_graph(name, old, new):
    feature = make(name, GRAPHS[old], **({"encoder": "untrained"} if name == "wavelet" else {}))
    context = fresh()
    fitted = build_inputs([feature], GRAPHS[old], context).fitted
    values = content(feature, GRAPHS[new], context, fitted)
    assert values.shape == (GRAPHS[new].num_nodes, content(feature, GRAPHS[old], context).shape[1])


@pytest.mark.parametrize("name", [name for name in NAMES if FEATURES[name]().transfers("graph")])
def test_a_graph_of_a_collection_does_not_depend_on_the_others(name):
    networks = [irregular(9, 1), irregular(17, 2), irregular(9, 3)]
    whole, context = collection(networks), fresh()
    feature = make(name, whole)
    fitted = build_inputs([feature], whole, context).fitted
    alone = replace(collection(networks[2:]), attributes=whole.attributes[-9:])
    np.testing.assert_allclose(
        content(feature, alone, context, fitted), content(feature, whole, context)[-9:], atol=1e-3
    )


def other_values(field):
    if get_origin(field.annotation) is Literal:
        return [value for value in get_args(field.annotation) if value != field.default]
    if isinstance(field.default, bool):
        return [not field.default]
    if isinstance(field.default, tuple):
        return [field.default[:-2]]
    if isinstance(field.default, int):
        return [3 + (field.default == 3) if field.default < 1000 else 400]
    return [] if field.default is None else [2.0 if field.default > 1 else 0.25 if field.default == 0.5 else 0.5]


@pytest.mark.parametrize("base", [{}, {"smooth": 2}, {"unit_rows": True}], ids=["plain", "smoothed", "unit"])
@pytest.mark.parametrize("name", NAMES)
def test_every_active_option_changes_the_columns(name, base):
    graph = graph_of(nx.disjoint_union(irregular(410 if name == "netmf" else 40), irregular(8)))
    feature, context = make(name, graph, **base), fresh()
    expected = content(feature, graph, context)
    inactive = feature.inactive(outline_of(graph))
    assert inactive <= set(type(feature).model_fields)
    for option, field in type(feature).model_fields.items():
        assert field.description, option
        if option in inactive or option in base or (base and name == "wavelet" and option not in Feature.model_fields):
            continue
        for value in other_values(field):
            assert not same(content(make(name, graph, **base, **{option: value}), graph, context), expected), option


@pytest.mark.parametrize("name", [name for name in NAMES if {"dim", "k"} & set(FEATURES[name].model_fields)])
def test_is_refused_at_once_if_too_large_for_memory(name):
    outline = replace(outline_of(GRAPHS["weighted"]), nodes=10**11, largest_graph=10**11)
    with pytest.raises(InputError, match="GiB"):
        FEATURES[name]().adapted(outline)


def test_positions_do_not_carry_over_to_another_graph():
    fixed_to_the_graph = {name for name in NAMES if not FEATURES[name]().transfers("node")}
    assert fixed_to_the_graph == {"random", "one_hot", "eigen", "deepwalk", "netmf"}


def test_parts_are_placed_side_by_side_with_their_own_fits():
    graph = GRAPHS["weighted"]
    parts = [make("degree_buckets", graph, buckets=2), make("degree", graph), make("structure", graph)]
    inputs = build_inputs(parts, graph, fresh())
    again = build_inputs(parts, graph, fresh(), inputs.fitted)
    for part, block in zip(parts, again.blocks, strict=True):
        np.testing.assert_array_equal(dense(block), columns(part, graph))


@pytest.mark.parametrize(("values", "words"), [(np.ones(30), "shape"), (np.full((30, 2), np.nan), "NaN")])
def test_a_faulty_feature_is_named(values, words):
    class Faulty(Feature):
        name = "faulty"

        def compute(self, graph, fitted, context):
            return Fixed(values)

    with pytest.raises(InputError, match=f"'faulty'.*{words}"):
        columns(Faulty(), GRAPHS["weighted"])


def test_listing_features_imports_nothing_heavy():
    code = (
        "import sys; from gnnsearch.features.base import FEATURES; list(FEATURES);"
        "print(*{'torch', 'pandas', 'sklearn', 'networkx', 'scipy.linalg'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip() == ""
