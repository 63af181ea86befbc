"""A real MLflow server on PostgreSQL that stops, stalls and comes back."""

import signal
import subprocess
import time
from importlib.util import find_spec

import pytest

from tests.cluster.hosts import until
from tests.cluster.servers import POSTGRES, Mlflow, whole_runs
from tests.cluster.sweeps import grid, scores, trials, write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (POSTGRES and find_spec("psycopg2")), reason="needs PostgreSQL and psycopg2"),
]
RUN = "gnnsearch run sweep.yaml --set resources.max_concurrent=1"


def test_each_trial_has_one_whole_run_after_a_stop_and_a_stall(lan):
    server, driver = Mlflow(lan.add("server")), lan.add("driver")
    write(driver.home, grid(34, seconds=4))
    sweep = driver.start(f"{RUN} --tracking-uri {server.uri}")

    until(lambda: len(server.runs()) > 1, pause=1)
    server.signal(signal.SIGKILL)
    before = len(trials(driver))
    time.sleep(60)
    assert len(trials(driver)) > before
    server.start()

    until(lambda: len(server.runs()) > len(trials(driver)), pause=1)
    server.signal(signal.SIGSTOP)  # Requests now time out, and take effect later.
    time.sleep(30)
    server.signal(signal.SIGCONT)

    assert sweep.wait(400) == 0
    assert "behind" not in (driver.home / "output.log").read_text()
    assert len(scores(trials(driver))) == 34
    assert server.runs() == whole_runs(34)


def test_another_sweep_catches_up_through_a_login_and_deleted_runs_stay_deleted(lan):
    server, driver = Mlflow(lan.add("server")), lan.add("driver")
    uri = server.behind_relay(0.1, "ada:s3cr%2Fet-w0rd")
    write(driver.home, grid(3))
    server.signal(signal.SIGSTOP)
    outputs = [driver.run(f"{RUN} --tracking-uri {uri}")]
    assert "is behind, and the next run will catch up" in outputs[0]
    server.signal(signal.SIGCONT)

    outputs.append(driver.run(f"{RUN} --tracking-uri {uri} --set name=other"))
    assert server.runs() == sorted(2 * whole_runs(3))
    assert len(list(server.host.home.glob("artifacts/*/*/artifacts/report.html"))) == 2

    server.query("update runs set lifecycle_stage = 'deleted'")
    outputs.append(driver.run(f"{RUN} --tracking-uri {uri}"))
    assert "behind" not in outputs[-1]
    assert server.runs() == whole_runs(0)

    outputs.append(server.host.run(f"{POSTGRES}/pg_dump -U mlflow"))
    assert not any("et-w0rd" in output for output in outputs)
    folders = (driver.home.parent, server.host.home)
    assert subprocess.run(["grep", "-rlD", "skip", "et-w0rd", *folders], capture_output=True).stdout == b""
