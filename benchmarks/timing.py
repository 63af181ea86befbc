"""Whole processes, timed from an empty cache through each of gnnsearch's interfaces."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from gnnsearch.search.connection import SETTINGS, connected
from gnnsearch.search.folder import read_record
from gnnsearch.tracking.settings import ENVIRONMENT

QUIET = {name: value for name, value in SETTINGS.items() if name.startswith("RAY_")} | ENVIRONMENT
"""Keeps stock Ray and MLflow from contacting other hosts, as gnnsearch keeps its own."""


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def timed(arguments, folder, **variables):
    """The seconds and the output of Python with these arguments."""
    private = {"GNNSEARCH_CACHE": str(folder / "cache"), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | QUIET | private | variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began, done.stdout


def baseline(file):
    """The seconds in all, those of starting Ray, and the best validation score."""
    with scratch() as folder:
        (folder / "ray_bootstrap_config.yaml").write_text("{}")  # Without one, Ray asks the clouds where it runs.
        seconds, printed = timed([Path(__file__).with_name("baseline.py"), file, folder], folder, HOME=str(folder))
    return seconds, *map(float, printed.split()[-2:])


def command_line(file, *options):
    """The seconds and the trials."""
    with scratch() as folder:
        seconds, _ = timed(["-m", "gnnsearch", "run", file, "--workspace", folder, *options], folder)
        return seconds, read_record(folder / file.stem).trials


def python(file):
    with scratch() as folder:
        program = "import sys, gnnsearch; gnnsearch.run(sys.argv[1], workspace=sys.argv[2]).summary"
        seconds, _ = timed(["-c", program, file, folder], folder)
        return seconds, read_record(folder / file.stem).trials


def cluster(file):
    """Joins a one-node cluster that is already running."""
    import ray

    with connected("local"):
        time.sleep(3)  # Its processes finish starting.
        return command_line(file, "--address", ray.get_runtime_context().gcs_address)
