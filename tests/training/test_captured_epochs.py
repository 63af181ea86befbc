"""Epochs never wait for the device, and a replayed one equals one that is run. Without CUDA, a stand-in replays."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch

from gnnsearch.errors import NotApplicableError
from gnnsearch.features.base import Drawn
from gnnsearch.models.base import MODELS, Neural
from gnnsearch.models.gcn import Gcn
from gnnsearch.models.mpgnn import Mpgnn
from gnnsearch.models.nn.stack import Stack
from gnnsearch.models.sage import Sage
from gnnsearch.training import capture, sizing
from gnnsearch.training.chunk import Chunk
from tests.training.stand_in_graph import UPLOAD, NoWaiting, draw_as_on_a_device, stand_in_for_cuda
from tests.training.toys import DEVICES, attributes_of, dataset_for, graph_dataset, node_dataset, problem_on, train

NETWORKS = [
    name
    for name, model in MODELS.items()
    if issubclass(model, Neural) and model.__module__.startswith("gnnsearch.models.")
]


def small(name, dataset, **options):
    try:
        return MODELS[name](hidden=8, layers=2, **options).adapted(dataset.outline)
    except NotApplicableError as reason:
        pytest.skip(str(reason))


@pytest.fixture
def runs(monkeypatch):
    """Counts the epochs whose Python ran."""
    calls, run = [], Chunk._run
    monkeypatch.setattr(Chunk, "_run", lambda *given: calls.append(None) or run(*given))
    return calls


def both_ways(problem, model, runs, monkeypatch, device="cpu", **options):
    """Checks a trial with replays against one without. Returns it, and how many of its epochs ran as Python."""
    if device == "cpu":
        stand_in_for_cuda(monkeypatch)
    replayed, progress = train(problem, model, device=device, **options)
    ran = len(runs)
    monkeypatch.setattr(capture, "available", lambda device: False)
    eager, expected = train(problem, model, device=device, **options)
    for ours, theirs in ((progress.curves, expected.curves), (replayed.weights(), eager.weights())):
        for name, values in theirs.items():
            np.testing.assert_allclose(ours[name], values, rtol=1e-3, atol=1e-4, equal_nan=False, err_msg=name)
    np.testing.assert_array_equal(replayed.held_out().curves, eager.held_out().curves)
    return replayed, ran


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", [name for name in NETWORKS if name != "mpgnn"])
def test_replayed_epochs_equal_those_that_are_run(name, device, runs, monkeypatch):
    problem = problem_on(node_dataset(nodes=60), repeats=2, test_curves=True)
    assert both_ways(problem, small(name, problem.dataset), runs, monkeypatch, device, epochs=4)[1] == 2


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("model", "columns", "drawn", "metric"),
    [
        (Sage(hidden=8, input_dropout=0.2, batch_norm=True), "sparse", [], "macro_f1"),
        (Gcn(hidden=8, input_dropout=0.5, skip="alpha"), "dense", [Drawn(3, True), Drawn(2, False)], "roc_auc"),
    ],
    ids=["sparse", "drawn"],
)
def test_an_epoch_is_captured_anew_when_repeats_stop(model, columns, drawn, metric, device, runs, monkeypatch):
    problem = problem_on(node_dataset(columns=columns, classes=2), metric=metric)
    options = {"blocks": attributes_of(problem.dataset) + drawn, "epochs": 16, "patience": 4, "lr": 0.03}
    training, ran = both_ways(problem, model, runs, monkeypatch, device, **options)
    stages = np.diff([0, *sorted({history.epochs for history in training._histories})])
    assert stages[1:].max() > 2
    assert ran == np.minimum(stages, 2).sum()


class Own(Sage):
    """A user's model may keep state in Python."""


@pytest.mark.parametrize("case", ["graph task", "mpgnn", "own model", "several chunks"])
def test_what_a_replay_does_not_suit_is_not_captured(case, monkeypatch):
    stand_in_for_cuda(monkeypatch)
    monkeypatch.setattr(capture.Replay, "run", lambda *_: pytest.fail("captured"))
    if case == "several chunks":
        monkeypatch.setattr(sizing, "chunks", lambda trial, each: [[0], [1]])
    model = {"mpgnn": Mpgnn(switch="homophily"), "own model": Own()}.get(case, Sage())
    dataset = graph_dataset() if case == "graph task" else node_dataset()
    assert train(problem_on(dataset, repeats=2), model, epochs=2)[1].finished


def test_training_goes_on_if_the_capture_runs_out_of_memory(runs, monkeypatch):
    def curves(self):
        if len(runs) == 2:
            raise torch.OutOfMemoryError("no room")
        return {}

    monkeypatch.setattr(Stack, "curves", curves)
    with pytest.warns(UserWarning, match="without a CUDA graph: no room"):
        assert both_ways(problem_on(node_dataset()), Sage(hidden=8), runs, monkeypatch, epochs=3)[1] == 4


class NoUploads(NoWaiting):
    def run(self, op, args, kwargs):
        assert op is not UPLOAD, "a node task has all its arrays on the device after one epoch"
        return op(*args, **kwargs)


@contextmanager
def cuda_refusing_to_wait():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("task", ["node", "graph"])
@pytest.mark.parametrize("name", NETWORKS)
def test_an_epoch_never_waits_for_the_device(name, task, device, monkeypatch):
    run = Chunk._run

    def watched(self, data):
        mode = NoUploads() if task == "node" and self._epoch > 1 else NoWaiting()
        with mode.watching() if device == "cpu" else cuda_refusing_to_wait():
            return run(self, data)

    if device == "cpu":
        draw_as_on_a_device(monkeypatch)
    monkeypatch.setattr(Chunk, "_run", watched)
    monkeypatch.setattr(capture, "available", lambda device: False)
    problem, epochs = problem_on(dataset_for(task), repeats=1), 2 if task == "node" else 1
    assert train(problem, small(name, problem.dataset), epochs=epochs, device=device)[1].epoch == epochs


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda x: x.sum().item(), "waits"),
        (lambda x: x.nonzero(), "waits"),
        (lambda x: x[x > 0], "waits"),
        (lambda x: x.tolist(), "waits"),
        (lambda x: torch.from_numpy(np.ones(2)), "host memory"),
        (lambda x: x.bernoulli_(0.5, generator=torch.Generator()), "same numbers"),
    ],
)
def test_the_stand_in_refuses_what_cuda_would(fault, message, monkeypatch):
    stand_in_for_cuda(monkeypatch)
    x = torch.ones(2)
    with pytest.raises(AssertionError, match=message), torch.cuda.graph(torch.cuda.CUDAGraph(), None):
        fault(x)
