"""MPGNN against its formulas, and what its switch and transition matrix learn."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric import nn as pyg

from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import TEST, TRAIN, UNUSED, VAL, Graph
from gnnsearch.data.sources import CSBM, Benchmark
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.features.base import Drawn
from gnnsearch.models.mlp import Mlp
from gnnsearch.models.mpgnn import Mpgnn
from gnnsearch.models.nn.folds import FOLDS, Folds
from gnnsearch.models.nn.mean_field import WITNESSES, Capped
from gnnsearch.training import sizing
from gnnsearch.training.batches import labelled
from gnnsearch.training.predict import predict
from gnnsearch.training.problem import Problem
from tests.models.test_stacks_equal_pyg import build, chosen, close
from tests.training.toys import DEVICES, attributes_of, node_dataset, problem_on, train


def everywhere(dataset, model, affinity=None, device="cpu"):
    """An untrained network of two repeats, with its [2, nodes, classes] logits and MLP scores."""
    layout, network = build(problem_on(dataset, repeats=2), model, attributes_of(dataset), device)
    view = layout.view([np.arange(dataset.graph.num_nodes)] * 2, training=False)
    with torch.no_grad():
        if affinity is not None:
            network.affinity.copy_(affinity)
        return network.eval(), network(view), network.scores(view).mT.cpu()


def pyg_appnp(scores, graph):
    entries = graph.adjacency.tocoo()
    edges = torch.tensor(np.stack([entries.col, entries.row])).long()
    return pyg.APPNP(10, 0.1)(scores, edges, torch.tensor(entries.data))


def public(dataset, repeats):
    splits = make_splits(dataset, SplitOptions(repeats=repeats), 0)
    return Problem(dataset=dataset, splits=splits, seeds=tuple(range(repeats)), metric="accuracy")


def with_edges(dataset, sources, targets):
    matrix = adjacency(sources, targets, dataset.graph.num_nodes)
    return replace(dataset, graph=Graph(matrix, dataset.graph.attributes))


def test_a_uniform_transition_matrix_gives_the_mlp():
    _, logits, scores = everywhere(node_dataset(weighted=True), Mpgnn(switch="noninformative"))
    close(logits, scores)


def test_the_homophily_prior_gives_appnp_of_the_centred_scores_plus_their_mean():
    dataset = node_dataset(weighted=True, directed=True)
    _, logits, scores = everywhere(dataset, Mpgnn(switch="homophily"), affinity=torch.eye(3))
    mean = scores.mean(1, keepdim=True)
    close(logits, pyg_appnp(scores - mean, dataset.graph) + mean)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("data", [{}, {"weighted": True, "directed": True}], ids=str)
def test_the_logits_follow_the_documented_formulas(data, device):
    dataset, affinity = node_dataset(**data), torch.randn(2, 3, 3, generator=torch.Generator().manual_seed(0)) / 4
    _, logits, scores = everywhere(dataset, Mpgnn(switch_init=-1, temperature=2), affinity, device)
    matrix, gate = torch.tensor(dataset.graph.adjacency.toarray()), torch.tensor(-0.5).sigmoid()
    assert matrix.sum(1).max() <= WITNESSES
    for ours, own, b in zip(logits, scores, affinity, strict=True):
        transition, h = (b + b.T).softmax(1), own - own.mean(0)
        n = h
        for _ in range(10):
            m = (n.softmax(1) @ transition.T).log()
            n = n / 2 + (h + matrix @ (m - m.mean(0))) / 2
        close(ours, gate * pyg_appnp(h, dataset.graph) + (1 - gate) * n + own.mean(0))


def test_only_the_edges_of_hubs_are_scaled_down():
    star_and_pair = adjacency(np.array([0] * 1000 + [1001]), np.arange(1, 1002) + (np.arange(1001) == 1000), 1003)
    capped = Capped().matrix(star_and_pair)
    assert (capped[0, 1], capped[1, 0], capped[1001, 1002]) == pytest.approx((0.1, 0.1, 1))
    clique = sparse.csr_array(7 * (1 - np.eye(50, dtype=np.float32)))
    assert np.linalg.norm(Capped().matrix(clique).toarray(), 2) == pytest.approx(WITNESSES)


def test_relabelling_the_nodes_relabels_the_predictions():
    problem, model = problem_on(node_dataset()), Mpgnn(switch_lr=0.05)
    weights, graph = train(problem, model)[0].weights(), problem.dataset.graph
    order = np.random.default_rng(0).permutation(graph.num_nodes)
    shuffled = Graph(graph.adjacency[order][:, order].sorted_indices(), graph.attributes[order])
    before, after = (
        predict(own, attributes_of(replace(problem.dataset, graph=own)), model, weights, classes=3, seeds=problem.seeds)
        for own in (graph, shuffled)
    )
    np.testing.assert_allclose(before[:, order], after, atol=1e-4)


@pytest.mark.parametrize("switch", ["learned", "homophily", "noninformative"])
def test_validation_and_test_labels_change_no_gradient(switch, monkeypatch):
    def gradients(problem):
        seen, differentiate = [], torch.autograd.grad
        with monkeypatch.context() as patch:
            patch.setattr(torch.autograd, "grad", lambda *a, **k: seen.append(differentiate(*a, **k)) or seen[-1])
            progress = train(problem, Mpgnn(switch=switch))[1]
        return seen, progress.curves["val_loss"]

    problem = problem_on(node_dataset(), repeats=1)
    labels = np.where(problem.splits[0] == TRAIN, problem.dataset.labels, (problem.dataset.labels + 1) % 3)
    (before, losses), (after, others) = map(
        gradients, (problem, replace(problem, dataset=replace(problem.dataset, labels=labels)))
    )
    assert len(before) >= 6
    assert (losses != others).all()
    torch.testing.assert_close(before, after, rtol=0, atol=0)


def test_a_probe_knows_the_nodes_that_it_saw_and_not_those_of_its_fold():
    dataset = node_dataset(classes=2, nodes=400)
    noise = np.random.default_rng(0).normal(size=(400, 2000)).astype(np.float32)
    dataset = replace(dataset, graph=replace(dataset.graph, attributes=noise))
    problem = problem_on(dataset, repeats=1)
    layout, network = build(problem, Mpgnn(), attributes_of(dataset))
    folds = Folds(
        network._frame, network.inputs, labelled(layout.view([np.arange(400)], training=True), dataset.labels)
    )
    right = folds.probed[0].argmax(1).numpy() == dataset.labels
    own = folds.fold[0].numpy() == np.arange(FOLDS)[:, None]
    assert right[~own].mean() > 0.95
    assert 0.4 < right[own].mean() < 0.6
    assert (folds.labels[0].sum(1) == 50).all()


def test_repeats_that_settle_on_different_priors_and_stop_apart_equal_those_trained_alone(monkeypatch):
    problem, options = problem_on(node_dataset(classes=2), repeats=6), {"epochs": 14, "patience": 5, "lr": 0.003}
    together, fused = train(problem, Mpgnn(switch_lr=2), **options)
    monkeypatch.setattr(sizing, "chunks", lambda trial, each: [[repeat] for repeat in range(6)])
    apart, chunked = train(problem, Mpgnn(switch_lr=2), **options)
    assert {history.curves["switch"][-1] for history in apart._histories} == {0, 1}
    assert len({history.epochs for history in apart._histories}) > 1
    for name, curve in chunked.curves.items():
        np.testing.assert_allclose(fused.curves[name], curve, rtol=1e-3)
    for name, weight in apart.weights().items():
        np.testing.assert_allclose(together.weights()[name], weight, atol=1e-3)


@pytest.mark.parametrize("phi", [-0.75, 0.75])
def test_the_transition_matrix_finds_the_edge_homophily_of_a_block_model(phi):
    dataset = CSBM(phi=phi, nodes=3000, features=300).load()
    training, progress = train(public(dataset, 2), Mpgnn(), epochs=10)
    edges, transition = dataset.graph.adjacency.tocoo(), np.array(progress.details["transition"])
    homophily = (dataset.labels[edges.row] == dataset.labels[edges.col]).mean()
    np.testing.assert_allclose(transition.sum(1), 1, rtol=1e-6)
    assert transition.diagonal().mean() == pytest.approx(homophily, abs=0.1)
    assert 0 < progress.curves["switch"][0] < 0.5
    assert progress.curves["switch"][-1] == 0
    assert training.held_out().scores.mean() > 0.95


def test_random_edges_leave_the_rows_of_t_alike_and_cost_nothing_even_with_a_hub_and_unequal_classes():
    rng, dataset = np.random.default_rng(0), node_dataset(nodes=2400)
    dataset = with_edges(dataset, *np.hstack([rng.integers(2400, size=(2, 5000)), [[0] * 800, range(1, 801)]]))
    roles = rng.choice([TRAIN, VAL, TEST], (2, 2400)).astype(np.int8)
    dataset = replace(dataset, labels=dataset.labels.clip(max=1), classes=("a", "b"))
    problem = Problem(dataset=dataset, splits=roles, seeds=(0, 1), metric="accuracy")
    (ours, progress), (plain, _) = (train(problem, model, epochs=25) for model in (Mpgnn(), Mlp()))
    assert progress.curves["switch"][-1] == 0
    assert np.ptp(progress.details["transition"], axis=0).max() < 0.1
    assert ours.held_out().scores.mean() > plain.held_out().scores.mean() - 0.015


@pytest.mark.parametrize(("name", "gate"), [("cora", 1), ("wisconsin", 0)])
def test_the_switch_saturates_at_the_prior_that_suits_a_real_graph(name, gate, benchmarks):
    _, progress = train(public(Benchmark(name=name).load(), 2), Mpgnn(), epochs=9)
    assert (progress.curves["switch"][-2:] == gate).all()


def test_a_switch_that_starts_saturated_stays():
    problem = problem_on(node_dataset(), repeats=1)
    model = Mpgnn(switch_init=-3, temperature=0.5)
    assert "switch_lr" in model.inactive(problem.dataset.outline)
    np.testing.assert_equal(*(train(problem, own)[1].curves for own in (model, Mpgnn(switch="noninformative"))))


@pytest.mark.parametrize("case", ["two training nodes", "no edges", "drawn features", "zero features"])
def test_awkward_inputs_train(case):
    dataset, blocks = node_dataset(), [Drawn(8, trainable=True)] if case == "drawn features" else None
    if case == "no edges":
        dataset = with_edges(dataset, *np.zeros((2, 0), int))
    if case == "zero features":
        dataset = replace(dataset, graph=replace(dataset.graph, attributes=np.zeros((150, 1), np.float32)))
    problem = problem_on(dataset)
    if case == "two training nodes":
        problem.splits[0, chosen(problem, TRAIN)[0][2:]] = UNUSED
    _, progress = train(problem, Mpgnn(), blocks=blocks, epochs=3)
    assert all(np.isfinite(curve).all() for curve in progress.curves.values())
    np.testing.assert_allclose(np.sum(progress.details["transition"], 1), 1, rtol=1e-6)
