"""The fused networks, with every short cut that they take, against plain ones with the same weights."""

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.nn import functional

from gnnsearch.data.graph import TEST, TRAIN, VAL
from gnnsearch.features.base import Drawn, Fixed
from gnnsearch.models.base import Setting
from gnnsearch.models.columns import drawn_table
from gnnsearch.models.gcn import Gcn
from gnnsearch.models.gin import Gin
from gnnsearch.models.mlp import Mlp
from gnnsearch.models.nn import matmul
from gnnsearch.models.nn.network import Frame, cross_entropy
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.sage import Sage
from gnnsearch.training.batches import labelled
from gnnsearch.training.predict import lay_out
from tests.models.plain import Plain
from tests.training.toys import DEVICES, attributes_of, dataset_for, graph_dataset, node_dataset, problem_on, train

STACKS = [
    (Sage, {}),
    (Sage, {"aggr": "sum", "layers": 3, "residual": True}),
    (Sage, {"layers": 1, "pool": "max"}),
    (Sage, {"batch_norm": True, "head": "linear", "pool": "sum"}),
    (Gcn, {}),
    (Gcn, {"self_loops": False, "layers": 4, "activation": "linear"}),
    (Gcn, {"norm": "row", "layers": 3, "batch_norm": True, "residual": True}),
    (Gcn, {"norm": "col", "self_loops": False}),
    (Gcn, {"skip": "pc", "layers": 3}),
    (Gcn, {"skip": "alpha", "alpha": 0.3, "norm": "row", "layers": 3, "activation": "linear", "batch_norm": True}),
    (Mlp, {"layers": 3, "residual": True}),
    (Mlp, {"batch_norm": True}),
    (Gin, {}),
    (Gin, {"layers": 2, "batch_norm": False, "residual": True, "pool": "mean"}),
]
DATA = [
    ("node", {}),
    ("node", {"columns": "sparse", "classes": 17}),
    ("node", {"columns": "one-hot"}),
    ("node", {"weighted": True, "directed": True}),
    ("graph", {}),
    ("graph", {"weighted": True, "directed": True}),
]


def build(problem, model, blocks, device="cpu"):
    graph, classes = problem.dataset.graph, len(problem.dataset.classes)
    layout = lay_out(Setting(graph=graph, blocks=blocks, classes=classes, seeds=problem.seeds, device=device), model)
    repeats = Repeats(problem.seeds, layout.device)
    return layout, model.network(Frame(graph=graph, blocks=blocks, classes=classes, repeats=repeats))


def chosen(problem, role):
    return [np.flatnonzero(split == role) for split in problem.splits]


def close(ours, theirs):
    torch.testing.assert_close(ours.cpu(), theirs, rtol=1e-3, atol=2e-5 * max(1, float(theirs.detach().abs().max())))


def assert_equal_to_plain(problem, model, blocks=None, features=lambda plain, seed: None, device="cpu"):
    """One training pass and its gradients, then a validation pass on the running statistics that it left."""
    dataset = problem.dataset
    layout, network = build(problem, model, blocks or attributes_of(dataset), device)
    plains = [Plain(model, dataset.graph, network.state(), repeat) for repeat in range(len(problem.seeds))]
    batch = labelled(layout.view(chosen(problem, TRAIN), training=True), dataset.labels)
    logits = network(batch.view)
    cross_entropy(logits, batch.labels).sum().backward()
    with torch.no_grad():
        val_logits = network.eval()(layout.view(chosen(problem, VAL), training=False))
    for repeat, (plain, items, val) in enumerate(
        zip(plains, chosen(problem, TRAIN), chosen(problem, VAL), strict=True)
    ):
        x = features(plain, problem.seeds[repeat])
        expected = plain(items, x)
        close(logits[repeat, : len(items)], expected)
        functional.cross_entropy(expected, torch.tensor(dataset.labels[items])).backward()
        for name, parameter in network.named_parameters():
            close(parameter.grad[repeat].squeeze(0), plain.parameters[name].grad)
        plain.training = False
        close(val_logits[repeat, : len(val)], plain(val, x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("task", "data"), DATA, ids=str)
@pytest.mark.parametrize(("kind", "options"), STACKS, ids=lambda value: getattr(value, "name", str(value)))
def test_outputs_and_gradients(kind, options, task, data, device):
    assert_equal_to_plain(problem_on(dataset_for(task, **data)), kind(hidden=20, dropout=0, **options), device=device)


@pytest.mark.parametrize("dataset", [node_dataset(nodes=40), graph_dataset()], ids=["node", "graph"])
def test_adjacency_over_the_size_of_each_graph(dataset):
    assert_equal_to_plain(problem_on(dataset), Gcn(norm="adj", dropout=0))


@pytest.mark.parametrize("kind", [Sage, Gcn, Gin])
def test_with_the_kernels_for_large_products(kind, monkeypatch):
    monkeypatch.setattr(matmul, "LARGE", 1)
    monkeypatch.setattr(matmul, "_BLOCK", 64)
    assert_equal_to_plain(problem_on(node_dataset(classes=17)), kind(hidden=24, layers=3, dropout=0))
    assert_equal_to_plain(problem_on(graph_dataset(), repeats=1), kind(hidden=24, dropout=0))


@pytest.mark.parametrize("model", [Gin(dropout=0), Sage(dropout=0, batch_norm=True, pool="max")], ids=["gin", "sage"])
def test_batches_whose_length_is_rounded_up(model):
    problem = problem_on(graph_dataset(graphs=120), repeats=2)
    problem.splits[problem.splits == TEST] = TRAIN
    problem.splits[:, :40:2] = VAL
    assert_equal_to_plain(problem, model)


@pytest.mark.parametrize("task", ["node", "graph"])
@pytest.mark.parametrize("trainable", [False, True])
@pytest.mark.parametrize("with_fixed", [False, True])
def test_drawn_columns_follow_the_fixed_ones(task, trainable, with_fixed):
    dataset = node_dataset(columns="sparse") if task == "node" else graph_dataset()
    nodes, fixed = dataset.graph.num_nodes, attributes_of(dataset) * 2 if with_fixed else []

    def features(plain, seed):
        table = plain.state["inputs.varying.0.table"] if trainable else torch.tensor(drawn_table(seed, 0, nodes, 5))
        return torch.cat([*(torch.tensor(sparse.csr_array(block.values).toarray()) for block in fixed), table], 1)

    assert_equal_to_plain(problem_on(dataset), Sage(hidden=8, dropout=0), [Drawn(5, trainable), *fixed], features)


@pytest.mark.parametrize(
    ("task", "data", "model"),
    [
        ("node", {}, Sage(hidden=16, dropout=0)),
        ("node", {"columns": "sparse", "nodes": 45}, Gcn(hidden=16, dropout=0)),
        ("graph", {}, Gin(hidden=16, dropout=0)),
    ],
)
def test_training_follows_a_plain_loop_with_torchs_adam(task, data, model):
    problem = problem_on(dataset_for(task, **data))
    dataset, epochs = problem.dataset, 5
    _, progress = train(problem, model, epochs=epochs, lr=0.003, weight_decay=0.01, batch_size=6)
    state, labels = build(problem, model, attributes_of(dataset))[1].state(), torch.tensor(dataset.labels)
    losses = np.zeros((len(problem.seeds), epochs))
    for repeat, (seed, items, val) in enumerate(
        zip(problem.seeds, chosen(problem, TRAIN), chosen(problem, VAL), strict=True)
    ):
        plain, shuffler = Plain(model, dataset.graph, state, repeat), np.random.default_rng([seed, 2])
        optimiser = torch.optim.Adam(plain.parameters.values(), lr=0.003, weight_decay=0.01)
        for epoch in range(epochs):
            plain.training = True
            for batch in [items] if task == "node" else np.split(shuffler.permutation(items), range(6, len(items), 6)):
                optimiser.zero_grad()
                functional.cross_entropy(plain(batch), labels[batch]).backward()
                optimiser.step()
            plain.training = False
            losses[repeat, epoch] = functional.cross_entropy(plain(val), labels[val]).item()
    np.testing.assert_allclose(progress.curves["val_loss"], losses.mean(0), rtol=2e-4)


def test_only_the_receptive_field_and_distinct_colours_are_computed():
    problem = problem_on(node_dataset())
    layout, _ = build(problem, Gcn(), attributes_of(problem.dataset))
    within_one_hop = problem.dataset.graph.adjacency[[0]].indices
    assert set(layout.view([np.array([0])], training=True).levels[1].ids[0]) == {0, *within_one_hop}

    problem = problem_on(graph_dataset())
    graph = problem.dataset.graph
    layout, _ = build(problem, Gin(), [Fixed(np.ones((graph.num_nodes, 1), np.float32))])
    levels = layout.view([np.arange(40)], training=True).levels
    assert [rows.length for rows in levels[:2]] == [1, len(np.unique(graph.adjacency.sum(1)))]


def shared_logits(aggr, layers):
    problem = problem_on(node_dataset(), repeats=1)
    layout, network = build(problem, Sage(aggr=aggr, layers=layers), [Fixed(np.ones((150, 4), np.float32))])
    return network.eval()(layout.view([np.arange(150)], training=False))[0], problem.dataset.graph.adjacency.sum(1)


def test_mean_of_shared_features_is_the_same_on_every_node_with_a_neighbour():
    logits, degree = shared_logits("mean", 2)
    close(logits[degree > 0], logits[degree > 0][:1].expand(int((degree > 0).sum()), -1))


def test_sum_of_shared_features_depends_on_the_degree_alone():
    logits, degree = shared_logits("sum", 1)
    assert ((logits[:, None] - logits).abs().amax(2).lt(1e-5).numpy() == (degree[:, None] == degree)).all()
