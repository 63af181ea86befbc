"""Running `gnnsearch` as a user does, and reading what it leaves behind."""

import subprocess
import sys
import time

import pandas as pd
from ruamel.yaml import YAML

GNNSEARCH = [sys.executable, "-m", "gnnsearch"]


def gnnsearch(*arguments, cwd, status=0):
    done = subprocess.run([*GNNSEARCH, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=400)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write_sweep(file, sweep):
    YAML().dump(sweep, file)
    return file


def table(file, **options):
    return pd.read_csv(file, encoding="utf-8-sig", **options)


def wait_for(condition, process, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def mlflow_runs(workspace, experiment):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    return client, client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
