import threading
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

from gnnsearch.errors import GnnsearchError
from gnnsearch.models.gin import Gin
from gnnsearch.models.mpgnn import Mpgnn
from gnnsearch.models.nn.network import Network
from gnnsearch.models.sage import Sage
from gnnsearch.training import container, sizing
from tests.training.toys import dataset_for, node_dataset, problem_on, train


@pytest.fixture(autouse=True)
def three_chunks(monkeypatch):
    monkeypatch.setattr(sizing, "chunks", lambda trial, each: [[0], [1], [2]])
    monkeypatch.setattr(sizing, "memory", lambda: SimpleNamespace(total=2**36, available=2**36))


def before_each_step(action, monkeypatch):
    learn = Network.learn
    monkeypatch.setattr(Network, "learn", lambda *given: (action(), learn(*given))[1])


def assert_identical(one, other):
    np.testing.assert_equal(vars(one[1]), vars(other[1]))
    np.testing.assert_equal(one[0].weights(), other[0].weights())


@pytest.mark.parametrize(
    ("task", "model"),
    [("node", Sage(batch_norm=True, input_dropout=0.2)), ("node", Mpgnn(layers=2)), ("graph", Gin(hidden=8))],
    ids=["sage", "mpgnn", "gin"],
)
def test_lanes_change_no_bit_and_leave_torchs_generator_alone(task, model):
    problem, state = problem_on(dataset_for(task)), torch.get_rng_state()
    assert_identical(*(train(problem, model, lanes=lanes, patience=2) for lanes in (1, 3)))
    assert torch.equal(torch.get_rng_state(), state)


def test_lanes_run_at_once_and_flush_subnormal_numbers(monkeypatch):
    met, tiny = threading.Barrier(3, timeout=30), []
    before_each_step(lambda: (met.wait(), tiny.append(float(torch.tensor(1e-30) * 1e-10))), monkeypatch)
    train(problem_on(node_dataset()), Sage(), lanes=3, epochs=1)
    assert tiny == [0, 0, 0]


def test_a_users_model_may_draw_from_torchs_generator_so_it_gets_one_lane(monkeypatch):
    class Own(Sage):
        pass

    threads = set()
    before_each_step(lambda: threads.add(threading.current_thread()), monkeypatch)
    train(problem_on(node_dataset()), Own(), lanes=3, epochs=1)
    assert threads == {threading.current_thread()}


def test_a_chunk_that_runs_out_of_memory_beside_others_trains_alone(monkeypatch):
    problem, main, steps = problem_on(node_dataset()), threading.current_thread(), []
    expected = train(problem, Sage())

    def allocate():
        steps.append(None)
        if threading.current_thread() is not main and len(steps) > 4:
            torch.empty(2**60, dtype=torch.uint8)

    before_each_step(allocate, monkeypatch)
    assert_identical(train(problem, Sage(), lanes=3), expected)


def test_divergence_in_a_lane_fails_the_trial():
    with pytest.raises(GnnsearchError, match="diverged"):
        train(problem_on(node_dataset()), Sage(aggr="sum", layers=4), lr=1e12, lanes=3)


@pytest.mark.parametrize(
    ("membership", "folder", "names"),
    [
        ("0::/job/step", "job", "memory.max memory.current inactive_file"),
        ("4:memory:/docker/abc\n0::/", "memory", "memory.limit_in_bytes memory.usage_in_bytes total_inactive_file"),
    ],
    ids=["version 2", "version 1"],
)
def test_memory_is_that_of_the_tightest_cgroup(membership, folder, names, tmp_path, monkeypatch):
    monkeypatch.setattr(container, "MOUNT", tmp_path)
    monkeypatch.setattr(container, "MEMBERSHIP", tmp_path / "cgroup")
    assert container.memory().total == psutil.virtual_memory().total
    limit, use, cache = names.split()
    (tmp_path / folder / "step").mkdir(parents=True)
    files = {limit: "1000", use: "700", "memory.stat": f"anon 500\n{cache} 200", f"step/{limit}": "max"}
    for name, text in files.items():
        (tmp_path / folder / name).write_text(f"{text}\n")
    container.MEMBERSHIP.write_text(f"{membership}\n")
    assert container.memory() == (1000, 500)
