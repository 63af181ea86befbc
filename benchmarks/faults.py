"""What a slow or absent MLflow server costs a sweep. As root, from a checkout: python -m benchmarks.faults

Trials sleep instead of training, so their pace shows any waiting for the server, and little of the machine's load.
"""

import signal
import tempfile
import time
from pathlib import Path

from tests.cluster.hosts import Host, Lan
from tests.cluster.servers import Mlflow, whole_runs
from tests.cluster.sweeps import grid, trials, write

TRIALS = 20


def measure(driver: Host, label: str, uri: str) -> None:
    began, workspace = time.time(), label.replace(" ", "-")
    output = driver.run(f"gnnsearch run sweep.yaml --workspace {workspace} --tracking-uri {uri}")
    ended = time.time()
    ends = [trial.ended for trial in trials(driver, workspace)]
    pace = (ends[-1] - ends[0]) / (len(ends) - 1)
    print(
        f"{label:16} {pace:.3f} s a trial, {ended - ends[-1]:5.1f} s after the last, {ended - began:5.1f} s in all"
        + (", and says that MLflow is behind" if "is behind" in output else ""),
        flush=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Lan(Path(folder)) as lan:
        server, driver = Mlflow(lan.add("server")), lan.add("driver")
        write(driver.home, grid(TRIALS, seconds=1, resources={"max_concurrent": 1}))
        measure(driver, "healthy", server.uri)
        measure(driver, "100 ms a request", server.behind_relay(0.1, "user:password"))
        assert server.runs() == sorted(2 * whole_runs(TRIALS))
        measure(driver, "refusing", f"http://{server.host.address}:5999")
        server.signal(signal.SIGSTOP)
        measure(driver, "never answering", server.uri)


if __name__ == "__main__":
    main()
