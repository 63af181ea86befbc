"""Principal components against scikit-learn's."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition

from gnnsearch.data.graph import Graph
from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.features.inputs import build_inputs
from gnnsearch.features.pca import PCA, principal_axes
from tests.features.graphs import columns, fresh, graph_of, outline_of


def holding(values):
    return graph_of(nx.empty_graph(values.shape[0]), values)


def table(nodes, width, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.random((nodes, width)) * (rng.random((nodes, width)) < 0.3)).astype(np.float32)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [20, 4200])
@pytest.mark.parametrize("whiten", [False, True])
def test_equals_scikit_learn_on_the_searched_graph_and_on_a_new_one(form, width, whiten):
    old, new, feature = table(60, width), table(7, width, seed=1), PCA(dim=5, whiten=whiten)
    oracle = decomposition.PCA(5, svd_solver="full").fit(old.astype(float))
    variances = oracle.transform(old).var(axis=0)
    scale = np.sqrt(variances if whiten else variances.mean())
    fitted = build_inputs([feature], holding(form(old)), fresh()).fitted
    for values in (old, new):
        found = columns(feature, holding(form(values)), fitted=fitted)
        np.testing.assert_allclose(found, oracle.transform(values) / scale, atol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [6, 4200])
@pytest.mark.parametrize("rank", [0, 2])
def test_components_beyond_the_rank_are_zero(form, width, rank):
    values = np.full((30, width), 0.3, np.float32)
    values[:, :rank] = table(30, rank)
    found = columns(PCA(dim=4, whiten=True), holding(form(values)))
    np.testing.assert_allclose(found.var(axis=0), np.arange(4) < rank, atol=1e-5)
    assert not found[:, rank:].any()


@pytest.mark.parametrize("dim", [1, 2, 8])
def test_equally_common_categories_give_every_component(dim):
    for categories in range(15, 60):
        values = np.tile(np.eye(categories, dtype=np.float32), (5, 1))
        found = principal_axes(values, dim)
        covariance = np.atleast_2d(np.cov(values @ found["axes"], rowvar=False, bias=True))
        np.testing.assert_allclose(covariance, np.eye(dim) / categories, atol=1e-9)
        np.testing.assert_allclose(found["variances"], np.full(dim, 1 / categories))


def test_a_large_constant_column_hides_nothing():
    values = table(30, 4)
    shifted = np.column_stack([values, np.full(30, 1.7e9, np.float32)])
    np.testing.assert_allclose(columns(PCA(dim=3), holding(shifted)), columns(PCA(dim=3), holding(values)), atol=1e-4)


def test_a_sweep_solves_once_and_other_attributes_are_solved_again():
    context, graph = fresh(largest={"pca.dim": 8}), holding(table(40, 10))
    few, many = (columns(PCA(dim=dim, whiten=True), graph, context) for dim in (2, 8))
    np.testing.assert_allclose(few, many[:, :2], atol=1e-6)
    assert context.store.computed == ["pca"]
    columns(PCA(dim=2), holding(table(40, 10, seed=1)), context)
    assert context.store.computed == ["pca", "pca"]


def test_needs_the_attributes_that_it_was_fitted_to():
    graph = holding(table(40, 10))
    with pytest.raises(NotApplicableError, match="no node attributes"):
        PCA().adapted(outline_of(Graph(graph.adjacency)))
    fitted = build_inputs([PCA(dim=2)], graph, fresh()).fitted
    with pytest.raises(InputError, match="10 attribute columns, but this graph has 9"):
        columns(PCA(dim=2), holding(table(40, 9)), fitted=fitted)
