"""Through the real command, with Ray and MLflow."""

import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from gnnsearch.search.folder import SweepFolder
from gnnsearch.tracking.settings import ENVIRONMENT
from tests.nightly.evenings import day, held_out_ids, night_here, sweep_of, write_graph

COMMAND = [sys.executable, "-m", "gnnsearch"]


class Scheduled:
    """A sweep file on a user's own graph, and a workspace."""

    def __init__(self, folder):
        self.folder, self.workspace, self.root = folder, folder / "runs", folder / "runs" / "watch"
        self.sweep = sweep_of(write_graph(folder), resources={"max_concurrent": 1}, nightly={"keep": 1})
        (folder / "watch.yaml").write_text(json.dumps(self.sweep))

    def start(self, number, *words):
        command = [*COMMAND, "nightly", "watch.yaml", "--date", str(day(number)), *words]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def night(self, number, *words, exits=0):
        process = self.start(number, *words)
        said = process.communicate()[0]
        assert process.returncode == exits, said
        return said

    def status(self):
        return json.loads((self.root / "status.json").read_text())

    def files(self):
        found = (file for file in self.workspace.rglob("*") if file.is_file() and "lock" not in file.name)
        return {file: file.read_bytes() for file in found}

    def mlflow(self):
        """The client, and each night's parent run."""
        from mlflow import MlflowClient

        uri = f"sqlite:///{self.workspace}/mlflow.db"
        client = MlflowClient(uri, uri)
        runs = client.search_runs([client.get_experiment_by_name("watch").experiment_id], "tags.kind = 'sweep'")
        return client, sorted(runs, key=lambda run: run.data.tags["night"])


@pytest.fixture
def scheduled(tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    return Scheduled(tmp_path)


def test_nights_that_cannot_run_say_why_and_lose_nothing(scheduled):
    night_here(scheduled.workspace, 2, scheduled.sweep)
    before = scheduled.files()
    assert "nights only go forward" in scheduled.night(1, exits=2)
    with SweepFolder(scheduled.root).locked(".nightly-lock"):
        assert "already running" in scheduled.night(3, exits=2)
    assert "train.epochs: [15] -> [9]" in scheduled.night(2, "--set", "train.epochs=9", exits=2)
    assert scheduled.files() == before
    (scheduled.folder / "nodes.csv").unlink()
    scheduled.night(3, exits=2)
    status = scheduled.status()
    assert (status["date"], status["outcome"], status["exit_status"]) == (str(day(3)), "failed", 2)
    assert "nodes.csv" in status["summary"]


@pytest.mark.slow
def test_unchanged_then_grown_then_shuffled(scheduled):
    scheduled.night(1)
    tests = held_out_ids(scheduled.workspace, 1)
    assert "No change since 2027-03-01" in scheduled.night(2)
    before = scheduled.files()
    assert "already been judged" in scheduled.night(2)
    assert scheduled.files() == before

    write_graph(scheduled.folder, 200)
    assert "50 nodes added" in scheduled.night(3)
    assert tests < held_out_ids(scheduled.workspace, 3)

    write_graph(scheduled.folder, 200, shuffled=True)
    assert "The champion fell" in scheduled.night(4, exits=3)
    assert [scheduled.status()[key] for key in ("format", "outcome", "exit_status")] == [1, "regression", 3]
    scheduled.night(4, exits=3)

    client, runs = scheduled.mlflow()
    assert [run.data.tags["outcome"] for run in runs] == ["first", "kept", "kept", "regression"]
    assert {run.info.status for run in runs} == {"FINISHED"}
    stored = [{a.path for a in client.list_artifacts(run.info.run_id) if a.is_dir} for run in runs]
    assert stored == [{"champion"}, set(), set(), {"model"}]
    champion = client.get_model_version_by_alias("watch", "champion")
    assert champion.run_id == runs[0].info.run_id

    from mlflow.pyfunc import load_model

    assert len(load_model(champion.source).predict(None)) == 150
    subprocess.run([*COMMAND, "predict", "runs/watch", "--output", "out.csv"], cwd=scheduled.folder, check=True)
    assert len(pd.read_csv(scheduled.folder / "out.csv")) == 200

    scheduled.night(4, "--accept")
    assert client.get_model_version_by_alias("watch", "champion").run_id == runs[3].info.run_id


@pytest.mark.slow
def test_a_stopped_night_resumes(scheduled):
    more, journal = ("--set", "search.trials=30"), scheduled.root / str(day(1)) / "journal.log"
    process = scheduled.start(1, *more)
    while process.poll() is None and not (journal.exists() and "gnnsearch:trial" in journal.read_text()):
        time.sleep(0.05)
    os.kill(process.pid, signal.SIGTERM)
    process.communicate()
    assert (process.returncode, scheduled.status()["outcome"]) == (143, "interrupted")
    assert [run.data.tags["outcome"] for run in scheduled.mlflow()[1]] == ["interrupted"]
    assert "Resuming after" in scheduled.night(1, *more)
    assert [(run.data.tags["outcome"], run.data.metrics["trials"]) for run in scheduled.mlflow()[1]] == [("first", 30)]
