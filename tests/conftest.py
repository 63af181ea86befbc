import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["GNNSEARCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112  Or other tests would starve the workers.
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def benchmarks():
    """The folder of real benchmarks. Tests that ask for it are skipped without one."""
    if not os.environ.get("GNNSEARCH_DATA"):
        pytest.skip("needs the benchmarks in GNNSEARCH_DATA")
    return Path(os.environ["GNNSEARCH_DATA"])
