import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse

from gnnsearch.arrays import read_arrays, write_arrays
from gnnsearch.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnsearch.errors import GnnsearchError, InputError, NotApplicableError
from gnnsearch.features.base import Drawn, Fixed, Learned
from gnnsearch.models.base import MODELS, Neural
from gnnsearch.models.gcn import Gcn
from gnnsearch.models.gin import Gin
from gnnsearch.models.mlp import Mlp
from gnnsearch.models.nn.network import Network
from gnnsearch.models.nn.sparse import Sparse
from gnnsearch.models.nn.stack import Stack
from gnnsearch.models.sage import Sage
from gnnsearch.training import batches, loop, sizing
from gnnsearch.training.chunk import Chunk
from gnnsearch.training.history import History
from gnnsearch.training.metrics import score
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.predict import predict
from tests.training.toys import DEVICES, attributes_of, dataset_for, graph_dataset, node_dataset, problem_on, train

BUILT_IN = [name for name, model in MODELS.items() if model.__module__.startswith("gnnsearch.models.")]
every_task = pytest.mark.parametrize("task", ["node", "graph"])


def default_model(name, dataset):
    try:
        return MODELS[name]().adapted(dataset.outline)
    except NotApplicableError as reason:
        pytest.skip(str(reason))


def alone(problem, repeat):
    return replace(problem, splits=problem.splits[[repeat]], seeds=(problem.seeds[repeat],))


def probabilities(training, problem, model, blocks=None, graph=None, device="cpu"):
    dataset = problem.dataset
    graph = graph or dataset.graph
    arguments = {"classes": len(dataset.classes), "seeds": problem.seeds, "device": device}
    return predict(graph, blocks or [Fixed(graph.attributes)], model, training.weights(), **arguments)


def assert_same_progress(one, other, rtol=0.0):
    assert (one.epoch, one.finished, one.curves.keys()) == (other.epoch, other.finished, other.curves.keys())
    np.testing.assert_array_equal(one.val, other.val)
    for name, curve in one.curves.items():
        np.testing.assert_allclose(curve, other.curves[name], rtol=rtol)


@every_task
@pytest.mark.parametrize("name", [name for name in BUILT_IN if issubclass(MODELS[name], Neural)])
def test_a_fused_repeat_follows_the_curve_of_that_repeat_alone_even_with_dropout(name, task):
    problem = problem_on(dataset_for(task))
    model = default_model(name, problem.dataset)
    _, fused = train(problem, model, lr=0.002, epochs=4)
    apart = [train(alone(problem, repeat), model, lr=0.002, epochs=4)[1] for repeat in range(3)]
    np.testing.assert_array_equal(fused.val, [own.val[0] for own in apart])
    for curve in fused.curves:
        np.testing.assert_allclose(fused.curves[curve], np.mean([own.curves[curve] for own in apart], 0), rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("task", "data", "model"),
    [
        ("node", {"columns": "sparse"}, Sage(dropout=0.3, input_dropout=0.2, batch_norm=True)),
        ("node", {}, Gcn(input_dropout=0.5, layers=3)),
        ("node", {"nodes": 60}, Gcn()),
        ("graph", {}, Gin(hidden=8, layers=2)),
    ],
)
def test_results_do_not_depend_on_chunks_or_on_when_other_repeats_stop(task, data, model, device, monkeypatch):
    problem = problem_on(dataset_for(task, **data), repeats=4, test_curves=True)
    options = {"epochs": 25, "patience": 3, "lr": 0.005, "device": device, "batch_size": 11}
    together, fused = train(problem, model, **options)
    monkeypatch.setattr(sizing, "chunks", lambda trial, each: [[0], [1], [2], [3]])
    apart, chunked = train(problem, model, **options)
    assert len({history.epochs for history in apart._histories}) > 1
    assert_same_progress(fused, chunked, rtol=1e-3)
    np.testing.assert_array_equal(together.held_out().curves, apart.held_out().curves)


@every_task
def test_advancing_in_steps_changes_nothing_even_if_batches_are_rebuilt(task, monkeypatch):
    problem, model = problem_on(dataset_for(task)), Sage()
    monkeypatch.setattr(sizing, "KEPT_BYTES", 0)
    _, whole = train(problem, model)
    training = loop.start(problem, attributes_of(problem.dataset), model, TrainOptions(epochs=6, batch_size=8))
    early = training.advance(2)
    assert (early.epoch, early.finished, len(early.curves["val_loss"])) == (2, False, 2)
    assert training.held_out().scores.shape == (3,)
    assert_same_progress(training.advance(100), whole)
    assert_same_progress(training.advance(200), whole)


@pytest.mark.parametrize("device", DEVICES)
@every_task
@pytest.mark.parametrize("name", BUILT_IN)
def test_stored_weights_reproduce_the_scores_exactly(name, task, device, tmp_path):
    dataset = node_dataset(classes=2) if task == "node" else graph_dataset()
    problem, model = problem_on(dataset, metric="roc_auc"), default_model(name, dataset)
    training, progress = train(problem, model, device=device, epochs=4)
    write_arrays(tmp_path / "weights", training.weights())
    weights = read_arrays(tmp_path / "weights")
    again = predict(
        dataset.graph, attributes_of(dataset), model, weights, classes=2, seeds=problem.seeds, device=device
    )
    np.testing.assert_array_equal(score(again, dataset.labels, problem.splits, VAL, "roc_auc"), progress.val)
    np.testing.assert_array_equal(training.probabilities(), again)
    held_out = training.held_out()
    np.testing.assert_array_equal(score(again, dataset.labels, problem.splits, TEST, "roc_auc"), held_out.scores)
    np.testing.assert_array_equal(held_out.predicted, again[problem.splits == TEST].argmax(1))
    np.testing.assert_array_equal(held_out.predicted, held_out.margin > 0)


@every_task
@pytest.mark.parametrize("name", BUILT_IN)
def test_test_labels_change_no_progress_and_no_weight(name, task):
    problem = alone(problem_on(dataset_for(task), test_curves=True), 0)
    dataset, model = problem.dataset, default_model(name, problem.dataset)
    labels = np.where(problem.splits[0] == TEST, (dataset.labels + 1) % len(dataset.classes), dataset.labels)
    (one, before), (other, after) = (
        train(own, model, epochs=3) for own in (problem, replace(problem, dataset=replace(dataset, labels=labels)))
    )
    assert_same_progress(before, after)
    assert before.details == after.details
    np.testing.assert_equal(one.weights(), other.weights())


@every_task
@pytest.mark.parametrize("select", ["metric", "loss"])
def test_the_scores_are_those_of_the_best_epoch(select, task):
    problem = alone(problem_on(dataset_for(task), test_curves=True), 0)
    training, progress = train(problem, Sage(hidden=16, batch_norm=True), epochs=30, lr=0.05, select=select)
    scores, losses = progress.curves["val_score"], progress.curves["val_loss"]
    best = losses.argmin() if select == "loss" else np.lexsort([losses, -scores])[0]
    held_out = training.held_out()
    assert best < 29
    assert progress.val[0] == scores[best]
    assert held_out.scores[0] == pytest.approx(held_out.curves[0, best])


def test_a_tie_may_become_the_best_epoch_but_renews_no_patience():
    history, epochs = History(), [(0.5, 0.9), (0.7, 0.8), (0.7, 0.6), (0.7, 0.7), (0.6, 0.1)]
    steps = [
        (history.record({"val_score": value, "val_loss": loss}, "metric", 100, 3), history.finished)
        for value, loss in epochs
    ]
    assert steps == [(True, False), (True, False), (True, False), (False, False), (False, True)]


def test_stopped_repeats_are_no_longer_computed(monkeypatch):
    computed, learn = [], Stack.learn
    monkeypatch.setattr(Stack, "learn", lambda self, *more: computed.append(len(self.repeats)) or learn(self, *more))
    training, _ = train(problem_on(node_dataset()), Gcn(), epochs=100, patience=4)
    assert sum(computed) == sum(history.epochs for history in training._histories) < 3 * len(computed)


@every_task
def test_the_models_learn(task):
    problem = problem_on(dataset_for(task))
    training, progress = train(problem, Gcn() if task == "node" else Gin(), epochs=40)
    assert progress.curves["train_loss"][-1] < progress.curves["train_loss"][0] / 2
    assert training.held_out().scores.mean() > 0.55


def run_out_of_memory_above(most, monkeypatch):
    learn, steps = Stack.learn, []

    def limited(self, *more):
        steps.append(None)
        if len(self.repeats) > most and len(steps) > 2:
            torch.empty(2**60, dtype=torch.uint8)
        return learn(self, *more)

    monkeypatch.setattr(Stack, "learn", limited)


def test_out_of_memory_halves_the_chunk_and_changes_nothing(monkeypatch):
    problem = problem_on(node_dataset(), repeats=5)
    _, expected = train(problem, Sage())
    run_out_of_memory_above(2, monkeypatch)
    assert_same_progress(train(problem, Sage())[1], expected, rtol=1e-4)


def test_out_of_memory_with_one_repeat_fails_the_trial(monkeypatch):
    run_out_of_memory_above(0, monkeypatch)
    with pytest.raises(GnnsearchError, match="out of memory on cpu, even with one repeat"):
        train(problem_on(node_dataset()), Sage())


def test_a_trial_too_large_for_the_machine_is_refused_before_it_trains(monkeypatch):
    monkeypatch.setattr(sizing, "memory", lambda: SimpleNamespace(total=2**20, available=2**20))
    problem = problem_on(node_dataset())
    loop.start(problem, attributes_of(problem.dataset), Gcn(), TrainOptions())
    with pytest.raises(GnnsearchError, match="out of memory"):
        loop.start(problem, attributes_of(problem.dataset), Gcn(hidden=4096, layers=8), TrainOptions())


@every_task
def test_divergence_raises(task):
    with pytest.raises(GnnsearchError, match="diverged"):
        train(problem_on(dataset_for(task)), Sage(aggr="sum", layers=4), lr=1e12)


def test_a_split_without_validation_items_is_refused():
    problem = problem_on(node_dataset())
    problem.splits[1][problem.splits[1] == VAL] = UNUSED
    with pytest.raises(InputError, match="no labelled validation items"):
        train(problem, Mlp())


@pytest.mark.parametrize("model", [Gin(), Gcn(batch_norm=True, self_loops=False), Sage(pool="max"), Mlp()], ids=str)
def test_batches_of_one_node_or_without_edges_run(model):
    problem = problem_on(graph_dataset())
    problem.splits[:, :2] = TRAIN
    assert np.isfinite(train(problem, model, batch_size=1, epochs=1)[1].curves["val_loss"]).all()


@every_task
@pytest.mark.parametrize("model", [Gin(), Gcn(self_loops=False), Sage()], ids=str)
def test_a_dataset_without_edges_or_nonzero_features_runs(task, model):
    dataset = dataset_for(task)
    nodes = dataset.graph.num_nodes
    empty = {"adjacency": (nodes, nodes), "attributes": (nodes, 50)}
    graph = replace(dataset.graph, **{name: sparse.csr_array(shape, dtype=np.float32) for name, shape in empty.items()})
    assert np.isfinite(train(problem_on(replace(dataset, graph=graph)), model, epochs=2)[1].val).all()


def test_graphs_scored_in_pieces_score_the_same(monkeypatch):
    problem = problem_on(graph_dataset(), test_curves=True)
    whole, expected = train(problem, Gin(), epochs=2)
    monkeypatch.setattr(batches, "NODES_AT_ONCE", 30)
    pieces, progress = train(problem, Gin(), epochs=2)
    assert_same_progress(progress, expected, rtol=1e-5)
    np.testing.assert_array_equal(pieces.held_out().predicted, whole.held_out().predicted)


@pytest.mark.parametrize("model", [Gin(hidden=8), Sage(hidden=8, batch_norm=True, input_dropout=0.1)], ids=str)
def test_batches_built_in_advance_hold_all_that_their_step_needs(model, monkeypatch):
    built, transpose, learn = [], Sparse._by_column, Network.learn
    monkeypatch.setattr(Sparse, "_by_column", lambda *given: built.append("matrix") or transpose(*given))
    monkeypatch.setattr(Network, "learn", lambda *given: (built.append("("), learn(*given), built.append(")"))[1])
    train(problem_on(graph_dataset(), repeats=1), model, epochs=1, batch_size=5)
    first, *later = re.findall(r"\((.*?)\)", "".join(built))
    assert first
    assert later == ["", ""]


def test_predictions_on_a_relabelled_graph_are_relabelled():
    problem, model = problem_on(node_dataset()), Sage(batch_norm=True)
    training, graph, order = train(problem, model)[0], problem.dataset.graph, np.random.default_rng(0).permutation(150)
    new = replace(graph, adjacency=graph.adjacency[order][:, order], attributes=graph.attributes[order])
    expected = probabilities(training, problem, model)[:, order]
    np.testing.assert_allclose(probabilities(training, problem, model, graph=new), expected, atol=1e-5)
    with pytest.raises(InputError, match="do not fit"):
        probabilities(training, problem, model, [Fixed(np.ones((150, 2), np.float32))])


class Encoder(torch.nn.Module):
    def __init__(self, graph):
        super().__init__()
        self.graph, self.linear = graph, torch.nn.Linear(graph.attributes.shape[1], 4)

    def forward(self, graphs):
        ptr = [0, self.graph.num_nodes] if self.graph.graph_ptr is None else self.graph.graph_ptr
        nodes = np.concatenate([np.arange(ptr[index], ptr[index + 1]) for index in graphs.tolist()])
        return self.linear(torch.tensor(self.graph.attributes[nodes]))


@every_task
def test_learned_and_drawn_columns_are_trained_and_stored(task):
    problem, model = problem_on(dataset_for(task)), Sage(input_dropout=0.1)
    blocks = [Learned(4, lambda: Encoder(problem.dataset.graph)), Drawn(3, True), Drawn(2, False)]
    (training, progress), (barely, _) = (train(problem, model, blocks=blocks, lr=lr) for lr in (0.01, 1e-9))
    trained = {name: abs(value - barely.weights()[name]).max() for name, value in training.weights().items()}
    moved = {name for name, change in trained.items() if name.startswith("inputs") and change > 1e-3}
    assert moved == {f"inputs.varying.{name}" for name in ("0.module.linear.weight", "0.module.linear.bias", "1.table")}
    again = probabilities(training, problem, model, blocks)
    np.testing.assert_array_equal(score(again, problem.dataset.labels, problem.splits, VAL, "accuracy"), progress.val)


def test_training_imports_nothing_slow():
    script = (
        "import sys; from tests.training.toys import *; from gnnsearch.models.gin import Gin;"
        "train(problem_on(node_dataset()), Gin()); train(problem_on(graph_dataset()), Gin());"
        "print(*{'torch._dynamo', 'sympy', 'torch_geometric', 'pandas', 'sklearn', 'ray'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    ("task", "data", "metric", "model"),
    [
        ("node", {"columns": "sparse"}, "macro_f1", Sage(input_dropout=0.2, batch_norm=True)),
        ("node", {}, "accuracy", Gcn(skip="alpha")),
        ("graph", {}, "roc_auc", Gin(layers=2, pool="mean")),
    ],
)
def test_an_epoch_reads_nothing_back_from_the_device(task, data, metric, model, monkeypatch):
    """Tensors of the meta device hold no values, so any read fails, as does mixing them with the host's."""
    recorded, with_host_generators = [], vars(torch) | {"Generator": lambda device: torch.Generator()}
    monkeypatch.setattr("gnnsearch.models.nn.repeats.torch", SimpleNamespace(**with_host_generators))
    monkeypatch.setattr(Chunk, "_record", lambda self, values: recorded.extend(values.values()))
    problem = problem_on(dataset_for(task, **data), metric=metric, test_curves=True)
    training = loop.start(problem, attributes_of(problem.dataset), model, TrainOptions(batch_size=11), device="meta")
    training._advance_chunk((0, 1, 2), 1)
    assert [(value.device.type, value.shape) for value in recorded] == [("meta", (3,))] * 4
