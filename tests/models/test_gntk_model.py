"""`gntk` as a model: through the training loop and `predict`, against scikit-learn."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from gnnsearch.arrays import read_arrays, write_arrays
from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import TRAIN, VAL, Dataset, Graph
from gnnsearch.data.sources import CSBM, DCSBM, Benchmark
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.errors import GnnsearchError, InputError, NotApplicableError
from gnnsearch.features.base import Drawn, Fixed, Learned
from gnnsearch.models.gntk import Gntk
from gnnsearch.models.kernel import regression
from gnnsearch.models.kernel.inputs import input_matrix
from gnnsearch.models.kernel.relu import ReluKernel
from gnnsearch.training.loop import start
from gnnsearch.training.metrics import score
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.predict import predict
from gnnsearch.training.problem import Problem

ONE_HOT, NOISE = Drawn(8, trainable=True), Drawn(8, trainable=False)
DATA = CSBM(nodes=120, features=20, phi=0.5, epsilon=6).load()
ATTRIBUTES = Fixed(DATA.graph.attributes)
both_activations = pytest.mark.parametrize("activation", ["linear", "relu"])


@pytest.fixture(autouse=True)
def nothing_remembered():
    regression._recent_rows.clear()


def problem_of(dataset=DATA, repeats=3, metric="accuracy", split="random"):
    splits = make_splits(dataset, SplitOptions(split=split, repeats=repeats), 0)
    return Problem(dataset=dataset, splits=splits, seeds=tuple(range(repeats)), metric=metric)


def predicted(model, problem, blocks, weights=None, graph=None):
    weights = weights or start(problem, blocks, model, TrainOptions()).weights()
    classes = len(problem.dataset.classes)
    return predict(graph or problem.dataset.graph, blocks, model, weights, classes=classes, seeds=problem.seeds)


@both_activations
@pytest.mark.parametrize("skip", ["none", "pc", "alpha"])
@pytest.mark.parametrize("blocks", [[ATTRIBUTES], [ATTRIBUTES, ONE_HOT], [NOISE]], ids=["attributes", "both", "noise"])
def test_predictions_are_those_of_kernel_ridge(activation, skip, blocks):
    model, problem = Gntk(activation=activation, skip=skip, norm="row", layers=3, ridge=0.01), problem_of()
    for seed, (split, ours) in enumerate(zip(problem.splits, predicted(model, problem, blocks), strict=True)):
        theta = model.kernel(DATA.graph.adjacency, input_matrix(blocks, 120, seed)).among(np.arange(120), [3])[3]
        train = split == TRAIN
        ridge = KernelRidge(alpha=0.01 * theta[train][:, train].max(), kernel="precomputed")
        outputs = ridge.fit(theta[train][:, train], np.eye(2)[DATA.labels[train]]).predict(theta[:, train])
        margins = np.log(ours[:, 1] / ours[:, 0]) / np.log(99)
        np.testing.assert_allclose(margins, outputs[:, 1] - outputs[:, 0], atol=1e-3)


@both_activations
@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
@pytest.mark.parametrize("block", [ATTRIBUTES, ONE_HOT, NOISE], ids=["attributes", "one_hot", "noise"])
def test_stored_weights_reproduce_the_validation_score(tmp_path, activation, metric, block):
    model, problem = Gntk(activation=activation), problem_of(metric=metric)
    training = start(problem, [block], model, TrainOptions())
    progress = training.advance(1)
    write_arrays(tmp_path / "weights", training.weights())
    regression._recent_rows.clear()
    graph = Graph.from_arrays(DATA.graph.to_arrays())
    again = predicted(model, problem, [block], read_arrays(tmp_path / "weights"), graph)
    assert progress.finished
    assert progress.val.mean() > 0.6
    np.testing.assert_array_equal(score(again, DATA.labels, problem.splits, VAL, metric), progress.val)


@both_activations
def test_repeats_with_one_split_are_solved_once(activation):
    problem = problem_of()
    problem = replace(problem, splits=problem.splits[[0, 1, 0]])
    model = Gntk(activation=activation)
    assert start(problem, [ATTRIBUTES], model, TrainOptions()).weights()["chosen"].tolist() == [0, 1, 0]
    assert start(problem, [NOISE], model, TrainOptions()).weights()["chosen"].tolist() == [0, 1, 2]


def test_other_ridges_and_smaller_depths_reuse_a_pass_and_nothing_else_does(monkeypatch):
    passes, by_depth, problem = [], ReluKernel.by_depth, problem_of()
    monkeypatch.setattr(ReluKernel, "by_depth", lambda kernel: passes.append(1) or by_depth(kernel))
    models = [Gntk(layers=5), Gntk(layers=5, ridge=1), Gntk(layers=3)]
    reused = [predicted(model, problem, [ATTRIBUTES]) for model in models]
    assert len(passes) == 1
    for change in ({"norm": "row"}, {"skip": "alpha"}, {"skip": "alpha", "alpha": 0.5}, {"self_loops": False}):
        predicted(Gntk(layers=3, **change), problem, [ATTRIBUTES])
    predicted(Gntk(layers=3), problem, [ONE_HOT])
    predicted(Gntk(layers=3), problem_of(repeats=1), [ATTRIBUTES])
    assert len(passes) == 7
    regression._recent_rows.clear()
    np.testing.assert_array_equal(predicted(models[2], problem, [ATTRIBUTES]), reused[2])


@pytest.mark.parametrize("skip", ["none", "pc", "alpha"])
@pytest.mark.parametrize("block", [ATTRIBUTES, ONE_HOT], ids=["attributes", "one_hot"])
def test_iterating_gives_the_direct_solution(monkeypatch, skip, block):
    model, problem = Gntk(activation="linear", skip=skip, norm="col", layers=3, ridge=1e-3), problem_of()
    direct = predicted(model, problem, [block])
    monkeypatch.setattr(regression, "DIRECT_ENTRIES", 0)
    np.testing.assert_allclose(predicted(model, problem, [block]), direct, atol=1e-3)
    monkeypatch.setattr(regression, "ITERATIONS", 2)
    with pytest.raises(GnnsearchError, match="larger `ridge`"):
        predicted(model, problem, [block])


def test_a_large_graph_is_refused_for_relu_and_solved_in_little_memory_when_linear():
    dataset = DCSBM(nodes=30_000, degree=8, p=0.9, q=0.1).load()
    with pytest.raises(InputError, match=r"30,000-by-30,000 matrices, 26\.8 GiB.*activation linear"):
        Gntk().adapted(dataset.outline)
    assert Gntk(layers=1).adapted(dataset.outline).is_linear
    training = start(problem_of(dataset, 1), [ONE_HOT], Gntk(activation="linear"), TrainOptions())
    tracemalloc.start()
    val, peak = training.advance(1).val, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert val[0] > 0.9
    assert peak < 100e6


def test_a_linear_kernel_predicts_on_a_new_graph_and_the_others_say_why_not():
    problem, order = problem_of(), np.random.default_rng(0).permutation(120)
    shuffled = Graph(DATA.graph.adjacency[order][:, order], DATA.graph.attributes[order])

    def on_new_graph(model, old, new):
        return predicted(model, problem, [new], start(problem, [old], model, TrainOptions()).weights(), shuffled)

    linear = Gntk(activation="linear", skip="alpha", layers=3)
    moved = on_new_graph(linear, ATTRIBUTES, Fixed(shuffled.attributes))
    np.testing.assert_allclose(moved, predicted(linear, problem, [ATTRIBUTES])[:, order], atol=1e-6)
    with pytest.raises(InputError, match="relu cannot predict on a new graph"):
        on_new_graph(Gntk(), ATTRIBUTES, Fixed(shuffled.attributes))
    with pytest.raises(InputError, match="features belong to the searched graph"):
        on_new_graph(linear, ONE_HOT, ONE_HOT)


@both_activations
@pytest.mark.parametrize("block", [ONE_HOT, Fixed(np.eye(120, 7, dtype=np.float32) + 1)], ids=["drawn", "fixed"])
def test_the_searched_graph_is_recognised_without_attributes_that_no_feature_reads(activation, block):
    model, problem, bare = Gntk(activation=activation), problem_of(), Graph(DATA.graph.adjacency)
    np.testing.assert_array_equal(predicted(model, problem, [block], graph=bare), predicted(model, problem, [block]))


def test_a_relu_kernel_refuses_other_columns_on_the_same_edges():
    problem, changed = problem_of(), replace(DATA.graph, attributes=DATA.graph.attributes + 1)
    weights = start(problem, [ATTRIBUTES], Gntk(), TrainOptions()).weights()
    with pytest.raises(InputError, match="relu cannot predict on a new graph"):
        predicted(Gntk(), problem, [Fixed(changed.attributes)], weights, changed)


@both_activations
def test_nodes_far_from_the_training_nodes_follow_the_nearer_one(activation):
    labels = np.arange(40) // 20
    path = Dataset(
        name="path", graph=Graph(adjacency(np.arange(39), np.arange(1, 40), 40)), labels=labels, classes=("a", "b")
    )
    splits = np.array([[TRAIN] + [VAL] * 38 + [TRAIN]], np.int8)
    problem = Problem(dataset=path, splits=splits, seeds=(0,), metric="accuracy")
    np.testing.assert_array_equal(
        predicted(Gntk(activation=activation, layers=10), problem, [ONE_HOT])[0].argmax(1), labels
    )


@both_activations
def test_a_kernel_that_has_vanished_fails_with_the_reason(activation):
    lonely = replace(DATA, graph=Graph(adjacency(np.zeros(0, int), np.zeros(0, int), 120)))
    for dataset, options in ((lonely, {"self_loops": False}), (DATA, {"norm": "adj", "layers": 200})):
        with pytest.raises(GnnsearchError, match="no input reaches them, or the convolution has shrunk"):
            predicted(Gntk(activation=activation, **options), problem_of(dataset), [ONE_HOT])


def test_what_it_cannot_do_is_not_applicable():
    with pytest.raises(NotApplicableError, match="not whole graphs"):
        Gntk().adapted(replace(DATA.outline, task="graph"))
    with pytest.raises(NotApplicableError, match="encoder: frozen"):
        predicted(Gntk(), problem_of(), [Learned(4, make=object)])


def test_defaults_are_competitive_on_cora(benchmarks):
    cora = Benchmark(name="cora").load()
    training = start(problem_of(cora, split="public"), [Fixed(cora.graph.attributes)], Gntk(), TrainOptions())
    assert training.advance(1).val.min() > 0.77
