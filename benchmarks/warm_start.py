"""How many trials a warm start needs to match a cold search, after 5% of a graph's edges have changed.

    python -m benchmarks.warm_start [--seeds 10] [--trials 30] [--first-seed 0]

For each seed: a search on a graph, then a cold and a warm one on the changed graph. The old winner's own trial
counts as spent, but its score does not count.
"""

import argparse
import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy import sparse

from benchmarks.serial import search_serially
from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import Dataset, Graph
from gnnsearch.data.sources import DCSBM
from gnnsearch.search.record import SweepRecord, TrialRecord, best

SWEEP = {
    "features": {"eigen": {"k": {"min": 2, "max": 64, "log": True}}, "degree_buckets": None, "random": {"dim": 32}},
    "model": {
        "sage": {"aggr": ["mean", "sum"], "layers": [1, 2, 3], "hidden": 16, "dropout": {"min": 0, "max": 0.8}},
        "gcn": {"layers": [1, 2, 3], "hidden": 16, "dropout": {"min": 0, "max": 0.8}},
        "mlp": {"hidden": 16},
    },
    "train": {
        "lr": {"min": 1e-3, "max": 0.3, "log": True},
        "weight_decay": {"min": 1e-6, "max": 0.1, "log": True},
        "epochs": 60,
    },
    "evaluate": {"split": "holdout", "repeats": 3, "test": False},
}


def search(dataset: Dataset, seed: int, trials: int, workspace: Path, **more: Path) -> SweepRecord:
    """The default search: Bayesian, with ASHA."""
    return search_serially(SWEEP | {"dataset": dataset, "search": {"trials": trials, "seed": seed} | more}, workspace)


def rewired(dataset: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """With that share of the edges replaced by random ones."""
    edges, nodes = np.array(sparse.triu(dataset.graph.adjacency).nonzero()), dataset.graph.num_nodes
    moved = rng.choice(edges.shape[1], round(share * edges.shape[1]), replace=False)
    edges[:, moved] = rng.integers(nodes, size=(2, len(moved)))
    return replace(dataset, graph=Graph(adjacency(*edges, nodes)))


def trials_needed(found: Sequence[TrialRecord], target: float, ignored: str = "") -> float:
    reached = (t.status == "completed" and t.key != ignored and t.val_mean >= target - 1e-9 for t in found)
    return next((spent for spent, enough in enumerate(reached, 1) if enough), math.inf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Seed | Cold search's final score | Its trial | Warm start's trial |\n|--:|--:|--:|--:|")
    needed = []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
        before = DCSBM(nodes=400, classes=4, degree=14, p=0.8, q=0.15, seed=seed).load()
        after = rewired(before, 0.05, np.random.default_rng(seed))
        with tempfile.TemporaryDirectory() as scratch:
            earlier = search(before, seed, arguments.trials, Path(scratch, "earlier"))
            cold = search(after, seed, arguments.trials, Path(scratch, "cold")).trials
            warm = search(after, seed, arguments.trials, Path(scratch, "warm"), warm_start=earlier.folder).trials
        target = best(cold).val_mean
        needed.append((trials_needed(cold, target), trials_needed(warm, target, best(earlier.trials).key)))
        print(f"| {seed} | {target:.1%} | {needed[-1][0]} | {needed[-1][1]} |", flush=True)
    print("| Median | | {:g} | {:g} |".format(*map(median, zip(*needed, strict=True))))


if __name__ == "__main__":
    main()
