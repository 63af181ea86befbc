"""How many trials a warm start needs to match a cold search, after 5% of a graph's edges have changed.

    python benchmarks/warm_start.py [--seeds 10] [--trials 30] [--first-seed 0]

For each seed: a search on a graph, then a cold and a warm one on the changed graph. The old winner's own trial
counts as spent, but its score does not count.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy import sparse

from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import Dataset, Graph
from gnnsearch.data.sources import DCSBM
from gnnsearch.features.base import Context
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.ledger import Ledger
from gnnsearch.search.record import TrialRecord, best
from gnnsearch.search.worker import Worker
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep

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


class Latest:
    """Watches a search, and keeps the trial that ended last."""

    trial: TrialRecord

    def started(self, earlier: Sequence[TrialRecord], total: int) -> None: ...
    def stages(self, running: dict[str, tuple[str, int, int]]) -> None: ...

    def trial_ended(self, trial: TrialRecord) -> None:
        self.trial = trial


def search(dataset: Dataset, seed: int, trials: int, earlier: Sequence[TrialRecord] = ()) -> Iterator[TrialRecord]:
    """The product's own Bayesian search with ASHA, one trial at a time in this process."""
    plan = make_plan(load_sweep(SWEEP | {"dataset": dataset, "search": {"trials": trials, "seed": seed}}))
    worker = Worker(plan.problems.__getitem__, lambda name, s: Context(store=s, seed=seed, largest=plan.largest(name)))
    with tempfile.TemporaryDirectory() as scratch:
        latest, store = Latest(), DiskStore(Path(scratch, "cache"))
        ledger = Ledger(plan, SweepFolder(Path(scratch)), latest, earlier)
        while order := ledger.order():
            all(ledger.report(order.number, report) for report in worker.run(order, store))
            yield latest.trial


def rewired(dataset: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """With that share of the edges replaced by random ones."""
    edges, nodes = np.array(sparse.triu(dataset.graph.adjacency).nonzero()), dataset.graph.num_nodes
    moved = rng.choice(edges.shape[1], round(share * edges.shape[1]), replace=False)
    edges[:, moved] = rng.integers(nodes, size=(2, len(moved)))
    return replace(dataset, graph=Graph(adjacency(*edges, nodes)))


def trials_needed(found: Iterator[TrialRecord], target: float, ignored: str = "") -> float:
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
        earlier, cold = (list(search(dataset, seed, arguments.trials)) for dataset in (before, after))
        target, warm = best(cold).val_mean, search(after, seed, arguments.trials, earlier)
        needed.append((trials_needed(iter(cold), target), trials_needed(warm, target, best(earlier).key)))
        print(f"| {seed} | {target:.1%} | {needed[-1][0]} | {needed[-1][1]} |", flush=True)
    print("| Median | | {:g} | {:g} |".format(*map(median, zip(*needed, strict=True))))


if __name__ == "__main__":
    main()
