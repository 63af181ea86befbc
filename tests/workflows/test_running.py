"""Whole sweeps through the command line, on real Ray, Optuna and MLflow."""

import ipaddress
import os
import signal
import subprocess
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from benchmarks.serial import search_serially
from gnnsearch import __version__
from gnnsearch.search.folder import read_record
from tests.workflows.commands import GNNSEARCH, gnnsearch, mlflow_runs, table, wait_for, write_sweep

PLUGIN = """
import time
import numpy as np
import gnnsearch

@gnnsearch.FEATURES.register("moody")
class Moody(gnnsearch.Feature):
    mood: int = 0

    def compute(self, graph, fitted, context):
        if self.mood == 0:
            raise ZeroDivisionError("not today")
        time.sleep(0.3)  # Leaves time to interrupt the sweep.
        return gnnsearch.Fixed(np.random.default_rng(self.mood).normal(size=(graph.num_nodes, 4)))
"""
GRID = {
    "name": "grid",
    "dataset": {"dcsbm": {"nodes": 120, "classes": 3, "degree": 8}},
    "plugins": ["moody.py"],
    "features": {"eigen": {"k": [2, 4]}, "moody": {"mood": [0, 1, 2, 3, 4, 5, 6]}},
    "model": {"sage": {"aggr": ["mean", "sum"], "hidden": 8}},
    "train": {"epochs": 60, "patience": None},
    "evaluate": {"split": "random", "repeats": 3},
    "compare": ["model.aggr"],
    "search": {"method": "grid"},
}


def start(folder, trials):
    """A run of the grid, once the journal holds that many trials."""
    command = [*GNNSEARCH, "run", "grid.yaml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes)
    journal = folder / "runs/grid/journal.log"
    wait_for(lambda: journal.exists() and journal.read_text().count("gnnsearch:trial") >= trials, process)
    return process


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """One sweep that is killed, resumed, stopped with Ctrl-C, and resumed again."""
    folder = tmp_path_factory.mktemp("work space 100%")
    (folder / "moody.py").write_text(PLUGIN)
    write_sweep(folder / "grid.yaml", GRID)
    seen = {"folder": folder, "addresses": []}

    killed = start(folder, 3)
    for process in [psutil.Process(killed.pid), *psutil.Process(killed.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            seen["addresses"] += [end.ip for c in process.net_connections() for end in (c.laddr, c.raddr) if end]
    killed.kill()
    killed.wait()
    seen["before"] = read_record(folder / "runs/grid").trials

    stopped = start(folder, len(seen["before"]) + 2)
    os.killpg(stopped.pid, signal.SIGINT)
    seen["stopped"] = (*stopped.communicate(timeout=100), stopped.returncode)
    seen["finished"] = gnnsearch("run", "grid.yaml", cwd=folder)
    return seen | {"record": read_record(folder / "runs/grid")}


def test_a_disturbed_parallel_grid_equals_an_undisturbed_serial_one(story, tmp_path):
    serial = search_serially(story["folder"] / "grid.yaml", tmp_path)
    trials = story["record"].trials
    assert 0 < len(story["before"]) < len(trials) == 18
    assert all(trial in trials for trial in story["before"])
    assert {(t.cell, t.key): t.val for t in trials} == {(t.cell, t.key): t.val for t in serial.trials}


def test_ctrl_c_says_how_to_resume(story):
    _, said, status = story["stopped"]
    assert (said.strip(), status) == ("Stopped. Finished trials are saved; run the same command again to resume.", 130)


def test_everything_stays_on_loopback(story):
    addresses = [ipaddress.ip_address(address.removeprefix("::ffff:")) for address in story["addresses"]]
    assert addresses
    assert all(address.is_loopback for address in addresses)


def test_the_output_is_ours_alone_and_says_where_to_look(story):
    assert story["finished"].stderr == ""
    assert all(words in story["finished"].stdout for words in ("Resuming", "left", "report.html", "gnnsearch ui"))
    assert sorted(file.name for file in story["folder"].iterdir()) == ["grid.yaml", "moody.py", "runs"]


def test_a_trial_that_raises_fails_alone_with_its_reason(story):
    trials = table(story["folder"] / "runs/grid/trials.csv")
    failed = trials[trials.status == "failed"]
    assert failed["features.mood"].tolist() == [0, 0]
    assert set(failed.error) == {"ZeroDivisionError: not today"}
    assert set(table(story["folder"] / "runs/grid/winners.csv").trial).isdisjoint(failed.trial)


def test_mlflow_has_one_ended_run_for_each_trial_under_one_parent(story):
    client, runs = mlflow_runs(str(story["folder"] / "runs").replace("%", "%25"), "grid")
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = {int(run.data.tags["trial"]): run for run in runs if run is not parent}
    assert Counter(run.info.status for run in runs) == {"FINISHED": 17, "FAILED": 2}
    assert {run.data.tags["mlflow.parentRunId"] for run in children.values()} == {parent.info.run_id}
    assert len({frozenset(run.data.params) for run in children.values()}) == 1
    for trial in (trial for trial in story["record"].trials if trial.val):
        assert children[trial.number].data.metrics["val_mean"] == trial.val_mean
    summary = table(story["folder"] / "runs/grid/summary.csv")
    winners = [run for run in children.values() if run.data.tags.get("winner")]
    assert sorted(run.data.metrics["test_mean"] for run in winners) == pytest.approx(sorted(summary.test_mean))
    assert parent.data.metrics["best_val_mean"] == pytest.approx(summary.val_mean.max())
    assert 10 < len(client.get_metric_history(winners[0].info.run_id, "val_score")) < 60
    assert "report.html" in [file.path for file in client.list_artifacts(parent.info.run_id)]


def test_mlflow_loads_the_winner(story):
    import mlflow.pyfunc

    _, runs = mlflow_runs(str(story["folder"] / "runs").replace("%", "%25"), "grid")
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    model = mlflow.pyfunc.load_model(f"{parent.info.artifact_uri}/model")
    gnnsearch("predict", "runs/grid", "--output", "runs/predictions.csv", cwd=story["folder"])
    written = table(story["folder"] / "runs/predictions.csv", dtype={"id": str, "predicted": str})
    assert model.predict(None).to_dict("list") == written.to_dict("list")
    assert model.predict(["7", "3"]).predicted.tolist() == written.predicted[[7, 3]].tolist()


def test_each_feature_is_computed_once(story):
    assert [stage.name for stage in story["record"].stages] in (["eigen"], [])  # The kill may precede its record.


def test_an_encoder_is_pretrained_once_however_many_trials_and_sweeps_use_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "cache"))
    wavelet = {"mask": ["balanced", "random", "none"], "epochs": 1, "corpus": "transductive"}
    sweep = {
        "dataset": "karate",
        "features": {"wavelet": wavelet},
        "model": {"sage": {"aggr": ["mean", "sum"], "hidden": [4, 8], "layers": [2, 3]}},
        "train": {"epochs": 3},
        "evaluate": {"repeats": 2},
        "search": {"method": "grid"},
        "resources": {"max_concurrent": 2, "cpus": 0.5},
    }
    for name, expected in (("first", ["balanced", "none", "random"]), ("second", [])):
        gnnsearch("run", write_sweep(tmp_path / f"{name}.yaml", sweep), cwd=tmp_path)
        record = read_record(tmp_path / "runs" / name)
        assert [trial.status for trial in record.trials] == ["completed"] * 24
        assert sorted(stage.params["mask"] for stage in record.stages if stage.name == "pretrain") == expected
    pretrainings = [run for run in mlflow_runs(tmp_path / "runs", "first")[1] if run.data.tags["kind"] == "pretrain"]
    assert len(pretrainings) == 3
    assert {"val_loss", "accuracy_hop_1", "loss_hop_2"} <= pretrainings[0].data.metrics.keys()


def test_bad_input_exits_2_and_leaves_nothing(tmp_path):
    (tmp_path / "s.yaml").write_text("dataset: karate\nmodle: gcn\n")
    assert "s.yaml:2: modle: unknown key" in gnnsearch("run", "s.yaml", cwd=tmp_path, status=2).stderr
    assert "quickstart" in gnnsearch("run", "quikstart", cwd=tmp_path, status=2).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["s.yaml"]
    assert gnnsearch("--version", cwd=tmp_path).stdout == f"gnnsearch {__version__}\n"
