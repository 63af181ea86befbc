"""What `gnnsearch auto --minutes 3` scores, and how long it takes: `python auto.py [DATASET]...`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from gnnsearch.data.sources import Benchmark

DATASETS = ["cora", "bare-cora", "airports-usa", "wisconsin", "mutag"]


def bare(name, folder):
    """The arguments for a benchmark given as an edge list and labels, with its public split but no attributes."""
    dataset = Benchmark(name=name).load()
    edges, roles = dataset.graph.adjacency.tocoo(), np.array(["", "train", "val", "test"])[dataset.public[0]]
    pd.DataFrame({"source": edges.col, "target": edges.row}).to_csv(folder / "edges.csv", index=False)
    labels = np.array([*dataset.classes, ""])[dataset.labels]
    pd.DataFrame({"label": labels, "split": roles}).to_csv(folder / "nodes.csv", index_label="id")
    files = ["--edges", folder / "edges.csv", "--nodes", folder / "nodes.csv"]
    return [*files, "--label", "label", "--set", "evaluate.split={column: split}"]


def measure(name, folder):
    graph = bare(name.removeprefix("bare-"), folder) if name.startswith("bare-") else ["--dataset", name]
    command = [sys.executable, "-m", "gnnsearch", "auto", *graph, "--minutes", "3", "--name", "auto"]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds, row = time.perf_counter() - began, pd.read_csv(folder / "runs/auto/summary.csv").iloc[0]
    scores = f"{100 * row.test_mean:.1f} | {100 * row.test_low:.1f}–{100 * row.test_high:.1f}"
    print(f"| `{name}` | {scores} | {row.features}, {row.model} | {row.trials} | {seconds:.0f} s |", flush=True)


if __name__ == "__main__":
    print("| Dataset | Test, % | 95% interval | Winner | Trials | Whole process |\n|---|--:|--:|---|--:|--:|")
    for dataset in sys.argv[1:] or DATASETS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(dataset, Path(scratch))
