"""APPNP, GPR-GNN, GAT and JKNet against PyG's layers with the same weights, in outputs and gradients."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.func import functional_call
from torch.nn import functional
from torch_geometric import nn as pyg

from gnnsearch.data.graph import TRAIN
from gnnsearch.errors import NotApplicableError
from gnnsearch.models.appnp import Appnp
from gnnsearch.models.gat import Gat
from gnnsearch.models.gprgnn import GprGnn
from gnnsearch.models.jknet import JkNet
from gnnsearch.models.mpgnn import Mpgnn
from gnnsearch.models.nn.network import cross_entropy
from gnnsearch.training.batches import labelled
from tests.models.test_stacks_equal_pyg import build, chosen, close
from tests.training.toys import DEVICES, attributes_of, dataset_for, graph_dataset, node_dataset, problem_on, train

STILL = {"dropout": 0, "input_dropout": 0}
NODE_DATA = [{}, {"columns": "sparse", "classes": 17}, {"weighted": True, "directed": True}]


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"] + weights.get(f"{name}.bias", 0)


def mlp(weights, x):
    return linear(weights, "output", linear(weights, "hidden", x).relu())


def appnp(model, weights, x, edges, strengths):
    return pyg.APPNP(model.layers, model.alpha)(mlp(weights, x), edges, strengths)


def gprgnn(model, weights, x, edges, strengths):
    scores = mlp(weights, x)
    return sum(gamma * pyg.APPNP(k, 0)(scores, edges, strengths) for k, gamma in enumerate(weights["coefficients"]))


def gat(model, weights, x, edges, strengths):
    edges = edges.repeat_interleave(strengths.long(), 1)
    for depth in range(model.layers):
        weight, bias, source, target = (weights[f"layers.{depth}.{n}"] for n in ("weight", "bias", "source", "target"))
        hidden = depth < model.layers - 1 or "head.scores.weight" in weights
        layer = pyg.GATConv(len(weight), source.shape[1], heads=model.heads if hidden else 1)
        own = {"lin.weight": weight.T, "bias": bias[0], "att_src": source[None], "att_dst": target[None]}
        x = functional_call(layer, own, (x, edges))
        x = functional.elu(x) if hidden else x
    return x


def jknet(model, weights, x, edges, strengths):
    outputs = []
    for depth in range(model.layers):
        weight, bias = weights[f"layers.{depth}.weight"], weights[f"layers.{depth}.bias"]
        own = {"lin.weight": weight.T, "bias": bias[0]}
        x = functional_call(pyg.GCNConv(*weight.shape), own, (x, edges, strengths)).relu()
        outputs.append(x)
    own = {}
    if model.mode == "lstm":
        own["att.weight"] = weights["attention.score.weight"].T
        for name, suffix in (("attention.upwards", "l0"), ("attention.downwards", "l0_reverse")):
            own[f"lstm.weight_ih_{suffix}"] = weights[f"{name}.weight"].T
            own[f"lstm.weight_hh_{suffix}"] = weights[f"{name}.recurrent"].T
            own[f"lstm.bias_ih_{suffix}"] = own[f"lstm.bias_hh_{suffix}"] = weights[f"{name}.bias"][0] / 2
    x = functional_call(pyg.JumpingKnowledge(model.mode, model.hidden, model.layers), own, (outputs,))
    x = pyg.APPNP(1, 0)(x, edges, strengths)
    return linear(weights, "scores", x) if "scores.weight" in weights else x


def plain_logits(model, weights, graph):
    entries = graph.adjacency.tocoo()
    x = torch.tensor(sparse.csr_array(graph.attributes).toarray())
    edges, strengths = torch.tensor(np.stack([entries.col, entries.row])).long(), torch.tensor(entries.data)
    x = {"appnp": appnp, "gprgnn": gprgnn, "gat": gat, "jknet": jknet}[model.name](model, weights, x, edges, strengths)
    if graph.task == "node":
        return x
    head = "head" if model.name == "gat" else "scores"
    pooled = pyg.aggr.MeanAggregation()(x, ptr=torch.tensor(graph.graph_ptr))
    return linear(weights, f"{head}.scores", linear(weights, f"{head}.hidden", pooled).relu())


def assert_equal_to_pyg(dataset, model, device="cpu"):
    problem = problem_on(dataset, repeats=2)
    layout, network = build(problem, model, attributes_of(dataset), device)
    batch = labelled(layout.view(chosen(problem, TRAIN), training=True), dataset.labels)
    logits = network(batch.view)
    cross_entropy(logits, batch.labels).sum().backward()
    for repeat, items in enumerate(chosen(problem, TRAIN)):
        weights = {name: value[repeat].cpu().clone().requires_grad_() for name, value in network.state().items()}
        expected = plain_logits(model, weights, dataset.graph)[items]
        close(logits[repeat, : len(items)], expected)
        functional.cross_entropy(expected, torch.tensor(dataset.labels[items])).backward()
        for name, parameter in network.named_parameters():
            close(parameter.grad[repeat], weights[name].grad)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("data", NODE_DATA, ids=str)
@pytest.mark.parametrize(
    "model",
    [Appnp(**STILL), Appnp(layers=3, alpha=0.4, **STILL), GprGnn(init="random", score_dropout=0, **STILL)],
    ids=lambda model: model.name,
)
def test_propagated_scores_equal_pygs(model, data, device):
    assert_equal_to_pyg(node_dataset(**data), model, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("task", "data"), [("node", {}), ("node", {"columns": "sparse", "directed": True}), ("graph", {})], ids=str
)
@pytest.mark.parametrize("options", [{}, {"layers": 3, "heads": 3, "hidden": 10}, {"layers": 1}], ids=str)
def test_gat_equals_pygs(options, task, data, device):
    assert_equal_to_pyg(dataset_for(task, **data), Gat(attention_dropout=0, **STILL, **options), device)


def test_gat_counts_an_edge_of_weight_two_as_two_edges():
    dataset = node_dataset(weighted=True, directed=True)
    graph = replace(dataset.graph, adjacency=dataset.graph.adjacency.ceil())
    assert graph.adjacency.max() > 1
    assert_equal_to_pyg(replace(dataset, graph=graph), Gat(attention_dropout=0, **STILL))


def noisy_and_still(model, passes):
    """The training nodes' logits in several passes with dropout and in one without, and which are not padding."""
    dataset = node_dataset()
    problem = problem_on(dataset)
    layout, network = build(problem, model, attributes_of(dataset))
    view = layout.view(chosen(problem, TRAIN), training=True)
    with torch.no_grad():
        draws = torch.stack([network(view) for _ in range(passes)])
        return draws, network.eval()(view), torch.tensor(view.items.real)


def test_gats_attention_dropout_is_unbiased():
    draws, expected, _ = noisy_and_still(Gat(layers=1, attention_dropout=0.3, **STILL), 400)
    assert draws.std(0).mean() > 0.1
    assert ((draws.mean(0) - expected).abs() <= 5 * draws.std(0) / 20).all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("task", "data"), [("node", NODE_DATA[0]), ("node", NODE_DATA[2]), ("graph", {})], ids=str)
@pytest.mark.parametrize("options", [{}, {"layers": 3, "hidden": 5}, {"mode": "cat"}, {"mode": "max"}], ids=str)
def test_jknet_equals_pygs_jumping_knowledge(options, task, data, device):
    assert_equal_to_pyg(dataset_for(task, **data), JkNet(**STILL, **options), device)


def test_frozen_gprgnn_trains_as_appnp_does():
    problem = problem_on(node_dataset())
    _, frozen = train(problem, GprGnn(frozen=True, score_dropout=0, alpha=0.2), epochs=10)
    _, expected = train(problem, Appnp(alpha=0.2), epochs=10)
    for name, curve in expected.curves.items():
        np.testing.assert_allclose(frozen.curves[name], curve, rtol=1e-4)


@pytest.mark.parametrize(
    ("init", "expected"), [("ppr", [0.1, 0.09, 0.81]), ("first", [1, 0, 0]), ("last", [0, 0, 1]), ("random", None)]
)
def test_gprgnns_starting_coefficients(init, expected):
    _, progress = train(problem_on(node_dataset(), repeats=1), GprGnn(init=init, layers=2, frozen=True), epochs=1)
    assert np.abs(progress.details["coefficients"]).sum() == pytest.approx(1)
    assert expected is None or progress.details["coefficients"] == pytest.approx(expected)


def test_gprgnns_coefficients_are_free_of_weight_decay():
    problem = problem_on(node_dataset())
    steps = [train(problem, GprGnn(), epochs=1, weight_decay=decay)[1].details["coefficients"] for decay in (0, 1e4)]
    assert steps[0] == steps[1] != train(problem, GprGnn(frozen=True), epochs=1)[1].details["coefficients"]


@pytest.mark.parametrize("kind", [Appnp, GprGnn, Mpgnn])
def test_models_that_propagate_class_scores_refuse_graph_tasks(kind):
    with pytest.raises(NotApplicableError, match=f"{kind.name} .* cannot classify graphs"):
        kind().adapted(graph_dataset().outline)


def test_gats_width_is_rounded_up_to_whole_heads():
    assert Gat(hidden=20, heads=8).adapted(node_dataset().outline) == Gat(hidden=24, heads=8)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        (Appnp, {"layers": 2, "alpha": 0.3}),
        (GprGnn, {"layers": 2, "alpha": 0.3, "init": "last", "frozen": True, "score_dropout": 0.1}),
        (Gat, {"layers": 3, "heads": 2, "attention_dropout": 0.1, "batch_norm": True, "head": "linear"}),
        (JkNet, {"layers": 3, "mode": "max"}),
        (Mpgnn, {"layers": 2, "alpha": 0.3, "switch": "homophily", "switch_init": 1, "switch_lr": 2, "temperature": 3}),
    ],
)
def test_every_active_option_changes_the_result(kind, changes):
    problem = problem_on(node_dataset(), repeats=1)
    changes = changes | {"hidden": 8, "dropout": 0.1, "input_dropout": 0.1}
    assert changes.keys() == kind.model_fields.keys() - kind().inactive(problem.dataset.outline)
    models = [kind(), *(kind(**{name: value}) for name, value in changes.items())]
    assert len({train(problem, model, epochs=2)[1].curves["val_loss"][-1] for model in models}) == len(models)
