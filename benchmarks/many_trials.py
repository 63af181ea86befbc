"""The driver's memory and pace over a long sweep of the shortest trials: python -m benchmarks.many_trials"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import typer

from gnnsearch.search.folder import read_record

SWEEP = {
    "name": "many",
    "dataset": "karate",
    "features": "degree",
    "model": {"mlp": {"hidden": [4, 8], "dropout": {"min": 0.0, "max": 0.8}}},
    "train": {"lr": {"min": 1e-3, "max": 1.0, "log": True}, "epochs": 1},
    "evaluate": {"repeats": 1},
    "resources": {"max_concurrent": 1},
}


def watch(command: list[str]) -> np.ndarray:
    """Rows of the time, the driver's CPU seconds, its memory, and the memory of its MLflow writer."""
    driver, rows = psutil.Popen(command, stdout=subprocess.DEVNULL), []
    while driver.poll() is None:
        with suppress(psutil.Error):
            writers = [child for child in driver.children() if "gnnsearch.tracking.writer" in child.cmdline()]
            memory = driver.memory_info().rss, sum(writer.memory_info().rss for writer in writers)
            rows.append((time.time(), sum(driver.cpu_times()[:2]), *memory))
        time.sleep(0.5)
    assert driver.returncode == 0
    return np.array(rows)


def main(trials: int = 5000, method: str = "bayes") -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "many.yaml")
        file.write_text(json.dumps(SWEEP | {"search": {"method": method, "trials": trials}}))
        samples = watch([sys.executable, "-m", "gnnsearch", "run", str(file), "--workspace", folder])
        ends = np.sort([trial.ended for trial in read_record(Path(folder, "many")).trials])
    assert len(ends) == trials
    for tenth in np.array_split(np.arange(trials), 10):
        span, steps = ends[tenth[[0, -1]]], len(tenth) - 1
        wall, cpu = (1000 * np.ptp(clock) / steps for clock in (span, np.interp(span, samples[:, 0], samples[:, 1])))
        print(f"to {tenth[-1] + 1:6}: {wall:6.1f} ms a trial, {cpu:5.1f} ms of the driver's CPU")
    driver, writer = samples[:, 2:].max(axis=0) / 1e6
    print(f"Peak memory: driver {driver:.0f} MB, writer {writer:.0f} MB")
    print(f"{samples[-1, 0] - ends[-1]:.0f} s after the last trial")


if __name__ == "__main__":
    typer.run(main)
