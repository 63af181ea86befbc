"""What `gnnsearch auto` scores, and how long it takes: `python auto.py [DATASET]... [--minutes 3]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer

from gnnsearch.data.sources import Benchmark

DATASETS = ["cora", "bare-cora", "airports-usa", "wisconsin", "mutag", "chameleon-filtered"]


def bare(name, folder):
    """The arguments for a benchmark given as an edge list and labels, with its public split but no attributes."""
    dataset = Benchmark(name=name).load()
    edges, roles = dataset.graph.adjacency.tocoo(), np.array(["", "train", "val", "test"])[dataset.public[0]]
    pd.DataFrame({"source": edges.col, "target": edges.row}).to_csv(folder / "edges.csv", index=False)
    labels = np.array([*dataset.classes, ""])[dataset.labels]
    pd.DataFrame({"label": labels, "split": roles}).to_csv(folder / "nodes.csv", index_label="id")
    files = ["--edges", folder / "edges.csv", "--nodes", folder / "nodes.csv"]
    return [*files, "--label", "label", "--set", "evaluate.split={column: split}"]


def measure(name, folder, minutes):
    graph = bare(name.removeprefix("bare-"), folder) if name.startswith("bare-") else ["--dataset", name]
    command = [sys.executable, "-m", "gnnsearch", "auto", *graph, "--minutes", str(minutes), "--name", "auto"]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds, row = time.perf_counter() - began, pd.read_csv(folder / "runs/auto/summary.csv").iloc[0]
    scores = f"{100 * row.test_mean:.1f} | {100 * row.test_low:.1f}–{100 * row.test_high:.1f}"
    print(f"| `{name}` | {scores} | {row.features}, {row.model} | {row.trials} | {seconds:.0f} s |", flush=True)


def main(datasets: Annotated[list[str] | None, typer.Argument()] = None, minutes: float = 3):
    print("| Dataset | Test, % | 95% interval | Winner | Trials | Whole process |\n|---|--:|--:|---|--:|--:|")
    for dataset in datasets or DATASETS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(dataset, Path(scratch), minutes)


if __name__ == "__main__":
    typer.run(main)
