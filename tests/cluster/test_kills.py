"""A sweep that is killed again and again."""

import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.cluster.hosts import program, until
from tests.cluster.sweeps import grid, scores, trials, write

pytestmark = pytest.mark.slow
RUN = "gnnsearch run sweep.yaml --set resources.max_concurrent=1"
TEARING = Path(__file__).with_name("tearing")
TRIALS = 160


def mlflow_runs(host):
    with closing(sqlite3.connect(host.home / "runs/mlflow.db")) as database:
        query = "select value, status from runs join tags using (run_uuid) where key = 'gnnsearch.part'"
        return sorted(database.execute(query))


def kill(host, moment, chance):
    """Starts the sweep, and kills it while `starting`, while `training`, or in a write to a path with that text."""
    if moment in ("starting", "training"):
        before, started = len(trials(host)), host.start(f"exec {RUN}")
        if moment == "training":
            until(lambda: len(trials(host)) > before)
        time.sleep(chance.uniform(0, 4 if moment == "starting" else 1))
        program(started).kill()
    else:
        nth = chance.randint(1, 4) if moment in ("journal.log", "cache/features") else 1
        started = host.start(f"PYTHONPATH={TEARING} TEAR={moment} TEAR_NTH={nth} exec {RUN}")
    assert started.wait(300) == -signal.SIGKILL, (host.home / "output.log").read_text()


def test_twenty_kills_lose_and_double_nothing(lan):
    host, chance = lan.add("machine"), random.Random(0)
    write(host.home, grid(variants=TRIALS, seconds=0.1))
    later = ["starting"] * 5 + ["training"] * 7 + ["journal.log", "cache/features"] * 3
    saved = []
    for moment in ["splits/", "best/", *chance.sample(later, len(later))]:
        kill(host, moment, chance)
        saved += [trial for trial in trials(host) if trial not in saved]
    killed = time.monotonic()
    until(lambda: host.processes() <= host.idle, 90, pause=1)
    print(f"{len(saved)} trials survived; the last process ended after {time.monotonic() - killed:.0f} seconds")

    host.run(RUN)
    host.run(f"GNNSEARCH_CACHE=~/other-cache {RUN} --workspace calm")
    ended = trials(host)
    assert saved and all(trial in ended for trial in saved)
    assert scores(ended) == scores(trials(host, "calm"))
    parts = ["sweep", *(f"trial-{number}" for number in range(TRIALS))]
    assert mlflow_runs(host) == sorted((part, "FINISHED") for part in parts)
    for workspace in ("runs", "calm"):
        host.run(f"gnnsearch predict {workspace}/sweep --output {workspace}.csv")
    assert (host.home / "runs.csv").read_text() == (host.home / "calm.csv").read_text()


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the sweep", "to its group, as timeout does"])
def test_sigterm_leaves_no_run_running(lan, send):
    host = lan.add("machine")
    write(host.home, grid(500, seconds=0.3))
    started = host.start(f"exec setsid {RUN}")
    until(lambda: len(trials(host)) > 3)
    send(program(started).pid, signal.SIGTERM)

    assert started.wait(120) == 128 + signal.SIGTERM, (host.home / "output.log").read_text()
    assert len(scores(ended := trials(host))) < 500
    assert mlflow_runs(host) == sorted([("sweep", "KILLED"), *((f"trial-{t.number}", "FINISHED") for t in ended)])
    assert (host.home / "runs/sweep/summary.csv").exists()
