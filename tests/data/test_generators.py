import numpy as np
import pytest

from gnnsearch.arrays import digest
from gnnsearch.data.sources import CSBM, DCSBM


def homophily(dataset):
    rows, columns = dataset.graph.adjacency.nonzero()
    return np.mean(dataset.labels[rows] == dataset.labels[columns])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("phi", "expected"), [(0, 0.5), (0.25, 0.676), (0.5, 0.826), (0.75, 0.926), (1, 0.961)])
def test_csbm_has_the_homophily_and_degree_of_its_formula(phi, expected, sign):
    source = CSBM(phi=sign * phi, nodes=20_000, features=2)
    dataset = source.load()
    assert source.edge_signal**2 + source.attribute_signal**2 * 2 / 20_000 == pytest.approx(4.25)
    assert homophily(dataset) == pytest.approx(expected if sign > 0 else 1 - expected, abs=0.007)
    assert dataset.outline.edges / 20_000 == pytest.approx(5, abs=0.07)


@pytest.mark.parametrize("phi", [0, 0.5, 1])
def test_csbm_class_means_lie_as_far_apart_as_its_signal_says(phi):
    source = CSBM(phi=phi)
    dataset = source.load()
    x = dataset.graph.attributes
    half_gap = (x[dataset.labels == 1].mean(axis=0) - x[dataset.labels == 0].mean(axis=0)) / 2
    # Noise alone gives the squared half gap an expectation of 1 / nodes.
    assert 5000 * np.sum(half_gap**2) == pytest.approx(1 + source.attribute_signal, rel=0.12)
    assert x.dtype == np.float32
    assert np.mean(np.sum(x**2, axis=1)) == pytest.approx(1, abs=0.01)


def test_csbm_has_ten_different_sparse_splits():
    dataset = CSBM(features=1).load()
    assert len(np.unique(dataset.public, axis=0)) == 10
    for split in dataset.public:
        assert np.bincount(split).tolist() == [0, 124, 125, 4751]
        assert np.bincount(dataset.labels[split == 1]).tolist() == [62, 62]


def test_dcsbm_samples_every_pair_at_its_population_rate():
    rows = []
    for seed in range(300):
        source = DCSBM(nodes=10, classes=3, p=0.7, q=0.3, seed=seed)
        expected = np.minimum(source.population(), 1) * (1 - np.eye(10))
        rows.append((source.load().graph.adjacency.toarray() - expected, expected * (1 - expected), expected))
    error, variance, expected = np.array(rows).transpose(1, 0, 2, 3)
    assert np.all(np.abs(error.sum(axis=0)) <= 4 * np.sqrt(variance.sum(axis=0)))
    likely = expected > 0.15  # Where π is large: a sampler that ignored π would fall short here.
    assert abs(error[likely].mean()) < 0.02


def test_dcsbm_population_is_its_formula():
    source = DCSBM(nodes=6)
    pi = source.pi()
    np.testing.assert_allclose([pi[:3].mean(), pi[3:].mean()], 0.5)
    np.testing.assert_allclose(
        source.population(), np.kron([[0.8, 0.2], [0.2, 0.8]], np.ones((3, 3))) * pi * pi[:, None]
    )


def test_dcsbm_reaches_a_given_degree_on_a_large_graph():
    dataset = DCSBM(nodes=200_000, classes=5, degree=10).load()
    assert dataset.outline.edges / 200_000 == pytest.approx(10, rel=0.01)
    assert homophily(dataset) == pytest.approx(0.8 / (0.8 + 4 * 0.2), abs=0.005)


@pytest.mark.parametrize("kind", [CSBM, DCSBM])
def test_the_seed_decides_the_graph(kind):
    first, again, other = (digest(kind(nodes=50, seed=seed).load().to_arrays()) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        (CSBM, {"phi": 1, "degree": 4}, "at least 4.25"),
        (CSBM, {"nodes": 10**7}, "at most"),
        (DCSBM, {"nodes": 10**6}, "give it a mean `degree`"),
        (DCSBM, {"nodes": 20, "degree": 15}, "too high"),
        (DCSBM, {"p": 0, "q": 0}, "both be 0"),
    ],
)
def test_impossible_graphs_are_refused(kind, options, words):
    with pytest.raises(ValueError, match=words):
        kind(**options)
