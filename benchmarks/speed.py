"""Times gnnsearch against the baseline, whole process, each from an empty cache: `python speed.py [WORKLOAD]...`."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from gnnsearch.search.connection import SETTINGS
from gnnsearch.tracking.settings import ENVIRONMENT

HERE = Path(__file__).absolute().parent


def timed(command, folder):
    """Seconds and output. Stock Ray and MLflow are kept from contacting other hosts, as gnnsearch keeps its own."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    quiet = {name: value for name, value in SETTINGS.items() if name.startswith("RAY_")} | ENVIRONMENT
    private = {"HOME": str(folder), "GNNSEARCH_CACHE": str(folder / "cache"), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *command], env=os.environ | quiet | private, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began, done.stdout


def measure(file):
    with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
        baseline, printed = timed([HERE / "baseline.py", file, theirs], Path(theirs))
        seconds, _ = timed(["-m", "gnnsearch", "run", file, "--workspace", ours], Path(ours))
        with Path(ours, file.stem, "summary.csv").open(encoding="utf-8-sig") as table:
            (row,) = csv.DictReader(table)
    scores = f"{100 * float(printed.split()[-1]):.1f} | {100 * float(row['val_mean']):.1f}"
    times = f"{baseline:.0f} s | {seconds:.1f} s | {baseline / seconds:.1f}x"
    print(f"| `{file.stem}` | {row['trials']} | {times} | {scores} |", flush=True)
    return baseline / seconds


if __name__ == "__main__":
    if not os.environ.get("GNNSEARCH_DATA"):
        sys.exit("Set GNNSEARCH_DATA to a folder of raw benchmarks, so that no download is timed.")
    files = [HERE / "workloads" / f"{name}.yaml" for name in sys.argv[1:]] or sorted(HERE.glob("workloads/*.yaml"))
    print("| Workload | Trials | Baseline | gnnsearch | Ratio | Baseline's validation, % | gnnsearch's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(f"\nGeometric mean: {geometric_mean([measure(file) for file in files]):.1f}x")
