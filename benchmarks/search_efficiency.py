"""The training time that the default search needs to reach the final validation score of random search.

    python -m benchmarks.search_efficiency FOLDER [--tuning] [--seeds 10] [--first-seed 0]

Every point of the space is trained once and its curve kept in FOLDER. Searches are then replayed through the product's
own ledger, sampler and scheduler. Change defaults by `--tuning` alone, which uses other datasets.
"""

import argparse
import math
import tempfile
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median, stdev

from benchmarks.search_efficiency_curves import recorded
from benchmarks.serial import search_serially
from gnnsearch.search.record import best
from gnnsearch.spec.configuration import Configuration

TUNING = ["citeseer", "airports-europe", "cornell"]
EVALUATION = ["cora", "airports-usa", "chameleon-filtered", "wisconsin"]
NETWORK = {"hidden": [16, 64], "layers": [2, 3], "dropout": [0.2, 0.6]}
TRIALS = 60


def sweep_on(dataset):
    return {
        "dataset": dataset,
        "features": "degree_buckets" if dataset.startswith("airports") else "original",
        "model": {"gcn": NETWORK, "sage": NETWORK},
        "train": {"lr": [0.001, 0.003, 0.01, 0.03, 0.1], "weight_decay": [5e-5, 5e-4, 5e-3]},
        "evaluate": {"repeats": 2},
    }


def replay(sweep, curves, **search):
    """The trials of a search in which recorded curves stand in for training."""

    def run(worker, order):
        return curves[Configuration.from_json(order.configuration).key].reports(order.rungs)

    with tempfile.TemporaryDirectory() as workspace:
        return search_serially(sweep | {"search": search}, workspace, run=run).trials


def seconds_until(trials, target):
    """The training time spent when a trial first finishes with that score. A stopped trial costs, but cannot count."""
    spent = zip(trials, accumulate(trial.seconds for trial in trials), strict=True)
    return next((seconds for t, seconds in spent if t.status == "completed" and t.val_mean >= target - 1e-9), math.inf)


def compared(sweep, curves, seed):
    """For one seed: the shares of random search's time to its score and to the end, and both winners' test scores."""
    random = replay(sweep, curves, method="random", trials=TRIALS, seed=seed)
    # With the same seed, the default search would begin with random search's own draws.
    default = replay(sweep, curves, trials=TRIALS, seed=seed + 2**31)
    whole = sum(trial.seconds for trial in random)
    return (
        seconds_until(default, best(random).val_mean) / whole,
        sum(trial.seconds for trial in default) / whole,
        *(100 * curves[best(trials).key].test for trials in (default, random)),
    )


def row(name, results):
    needed, whole, default, random = zip(*results, strict=True)
    gains = [ours - theirs for ours, theirs in zip(default, random, strict=True)]
    return (
        f"| {name} | {median(needed):.2f} | {sum(map(math.isfinite, needed))} of {len(needed)} | {median(whole):.2f} | "
        f"{fmean(default):.1f} | {fmean(random):.1f} | {fmean(gains):+.1f} ± {stdev(gains) / len(gains) ** 0.5:.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    print("| Dataset | Time to its score | Seeds that reach it | Time of all trials | Test | Random's test | Gain |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for dataset in TUNING if arguments.tuning else EVALUATION:
        sweep = sweep_on(dataset)
        curves = recorded(sweep, arguments.folder)
        print(row(f"`{dataset}`", [compared(sweep, curves, seed) for seed in seeds]), flush=True)


if __name__ == "__main__":
    main()
