"""Faults on one machine. The tests share one Ray, as a user's script would."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import gnnsearch
from gnnsearch.errors import GnnsearchError, InputError
from gnnsearch.search.connection import connected
from gnnsearch.search.folder import SweepFolder, read_record
from tests.cluster.sweeps import grid, scores, write

PASSWORD = "s3cr%2Fet-w0rd"


@pytest.fixture(scope="module")
def shared_ray(private_cache):
    with connected(None):
        yield


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "none", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_lost_worker_is_retried_and_an_error_fails_its_trial_alone(shared_ray, tmp_path):
    sweep = grid(model={"scripted": {"fate": ["raises", "lives", "dies once"]}}, resources={"max_concurrent": 1})
    result = gnnsearch.run(write(tmp_path, sweep), workspace=tmp_path, quiet=True)

    ended = {trial.params["model.fate"]: trial for trial in result.record.trials}
    assert ended["dies once"].curves == ended["lives"].curves != {}
    assert ended["raises"].error == "RuntimeError: as scripted"
    with closing(sqlite3.connect(tmp_path / "mlflow.db")) as database:
        statuses = sorted(status for (status,) in database.execute("select status from runs"))
    assert statuses == ["FAILED"] + ["FINISHED"] * 3


def test_a_hung_trial_ends_at_trial_minutes(shared_ray, tmp_path):
    sweep = grid(model={"scripted": {"fate": "hangs"}}, search={"trial_minutes": 0.03})
    (trial,) = gnnsearch.run(write(tmp_path, sweep), workspace=tmp_path, quiet=True).record.trials
    assert trial.error == "took longer than search.trial_minutes, 0.03"


@pytest.mark.slow
def test_minutes_end_a_sweep_with_its_best_so_far_past_a_trial_that_always_dies(shared_ray, tmp_path):
    model, search = {"scripted": {"fate": ["dies", "lives", "hangs"]}}, {"method": "grid", "minutes": 2}
    sweep = grid(model=model, search=search, resources={"max_concurrent": 1})
    result = gnnsearch.run(write(tmp_path, sweep), workspace=tmp_path, quiet=True)

    errors = {trial.params["model.fate"]: trial.error for trial in result.record.trials}
    assert errors == {"dies": "lost its worker 3 times, perhaps for want of memory", "lives": ""}
    assert result.summary["val_mean"].notna().all()


def test_an_impossible_request_names_both_sides(shared_ray):
    import ray

    from gnnsearch.search.capacity import Capacity
    from gnnsearch.spec.sections import Resources

    cores = ray.cluster_resources()["CPU"]
    with pytest.raises(InputError, match=f"asks for cpus: 4096, gpus: 0.5, but the .* nodes have cpus: {cores:g},"):
        Capacity(Resources(cpus=4096, gpus=0.5))


def test_a_second_start_is_refused(tmp_path):
    with SweepFolder(tmp_path / "sweep").locked(), pytest.raises(InputError, match="already running"):
        gnnsearch.run(write(tmp_path, grid()), workspace=tmp_path, quiet=True)
    assert not (tmp_path / "sweep/sweep.json").exists()


def test_a_full_disk_stops_the_sweep_and_the_journal_resumes(shared_ray, small_disk, tmp_path, closed_port):
    file, ballast = write(tmp_path, grid(80, resources={"max_concurrent": 1})), small_disk / "ballast"
    site = {"workspace": small_disk, "tracking_uri": f"http://127.0.0.1:{closed_port}", "quiet": True}
    ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - 100_000))

    with pytest.raises(GnnsearchError, match=r"No space left on device.*run the same command again"):
        gnnsearch.run(file, **site)
    saved = read_record(small_disk / "sweep").trials
    assert 0 < len(saved) < 80

    ballast.unlink()
    resumed = gnnsearch.run(file, **site).record.trials
    assert len(scores(resumed)) == 80
    assert resumed[: len(saved)] == saved


def test_a_server_that_is_never_up_costs_nothing_and_its_password_is_kept_nowhere(shared_ray, tmp_path, closed_port):
    import ray

    uri = f"http://ada:{PASSWORD}@127.0.0.1:{closed_port}"
    options = ["--workspace", tmp_path, "--tracking-uri", uri, "--address", ray.get_runtime_context().gcs_address]
    command = [sys.executable, "-m", "gnnsearch", "run", write(tmp_path, grid()), *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    assert done.returncode == 0, done.stdout
    assert f"MLflow at http://***@127.0.0.1:{closed_port} is behind" in done.stdout
    assert "Connection refused" in done.stdout
    assert "w0rd" not in done.stdout
    folders = (tmp_path, os.environ["GNNSEARCH_CACHE"], ray._private.worker.global_worker.node.get_session_dir_path())
    assert subprocess.run(["grep", "-rlD", "skip", "et-w0rd", *folders], capture_output=True).stdout == b""


def test_a_lease_does_not_pass_to_a_trial_that_died_waiting_for_it(tmp_path):
    import asyncio

    from gnnsearch.features.base import Stage
    from gnnsearch.search.hub import Hub

    async def both_die():
        hub, stage = Hub(tmp_path), Stage("slow", {})
        await hub.claim(stage, trial=1)
        waiting = asyncio.create_task(hub.claim(stage, trial=2))
        await asyncio.sleep(0)
        await hub.release(2)
        await hub.release(1)
        await waiting
        return await asyncio.wait_for(hub.claim(stage, trial=3), 10)

    assert asyncio.run(both_die()) == []


def test_the_last_trials_share_the_spare_cores_unless_the_user_set_a_limit(shared_ray):
    import ray

    from gnnsearch.search.capacity import Capacity
    from gnnsearch.spec.sections import Resources

    eighth = ray.cluster_resources()["CPU"] / 8
    capacity = Capacity(Resources(cpus=eighth, gpus=0))
    assert [capacity.lanes(trials) for trials in (1, 3, 8, 100)] == [8, 2, 1, 1]
    assert Capacity(Resources(cpus=eighth, gpus=0, max_concurrent=4)).lanes(1) == 1
