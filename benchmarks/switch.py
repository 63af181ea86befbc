"""Compares MPGNN's defaults with the better of APPNP and the MLP. docs/mpgnn.md has the results.

    OMP_NUM_THREADS=1 python benchmarks/switch.py [--reveal] [--normalize] [DATASET ...]

MPGNN has one configuration. Each baseline has two, of which the mean validation score chooses. All share the features,
the training options, the public splits and the seeds. Scores are on validation nodes unless --reveal is given.
"""

import argparse
from dataclasses import dataclass

import numpy as np

from gnnsearch.analysis.estimates import Estimate, Scored, difference, estimate
from gnnsearch.data.graph import TEST
from gnnsearch.data.sources import Benchmark
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.features.base import Fixed
from gnnsearch.features.smoothing import rows_of_unit_norm
from gnnsearch.models.appnp import Appnp
from gnnsearch.models.base import Model
from gnnsearch.models.mlp import Mlp
from gnnsearch.models.mpgnn import Mpgnn
from gnnsearch.training.loop import Training, start
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.problem import Problem, Progress

REPEATS = 10
DATASETS = ["cora", "citeseer", "actor", "texas", "wisconsin"]
CANDIDATES: list[list[Model]] = [[Mpgnn()], [Appnp(), Appnp(alpha=0.2)], [Mlp(), Mlp(input_dropout=0.5)]]


@dataclass(frozen=True)
class Trial:
    training: Training
    progress: Progress


def best_trial(problem: Problem, features: Fixed, models: list[Model]) -> Trial:
    options = TrainOptions()
    trainings = (start(problem, [features], model, options) for model in models)
    trials = (Trial(training, training.advance(options.epochs)) for training in trainings)
    return max(trials, key=lambda trial: trial.progress.val.mean())


def on_test(problem: Problem, trial: Trial) -> Estimate:
    held_out = trial.training.held_out()
    repeats, items = np.nonzero(problem.splits == TEST)
    answers = [
        Scored(
            repeat=repeat,
            score=score,
            items=items[repeats == repeat],
            predicted=held_out.predicted[repeats == repeat],
            margin=None if held_out.margin is None else held_out.margin[repeats == repeat],
        )
        for repeat, score in enumerate(held_out.scores)
    ]
    return estimate(answers, problem.dataset.labels, problem.metric)


def row(name: str, *, normalize: bool, reveal: bool) -> list[str]:
    dataset = Benchmark(name=name).load()
    splits = make_splits(dataset, SplitOptions(repeats=REPEATS), 0)
    problem = Problem(dataset=dataset, splits=splits, seeds=tuple(range(REPEATS)), metric=dataset.metric)
    attributes = dataset.graph.attributes
    assert attributes is not None, f"{name} has no attributes"
    features = Fixed(rows_of_unit_norm(attributes, 1) if normalize else attributes)
    trials = [best_trial(problem, features, models) for models in CANDIDATES]
    if reveal:
        ours, *baselines = estimates = [on_test(problem, trial) for trial in trials]
        gap = difference(ours, max(baselines, key=lambda baseline: baseline.mean), paired=True)
        means = [100 * each.mean for each in estimates]
        interval = f" ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"
    else:
        means, interval = [100 * trial.progress.val.mean() for trial in trials], ""
    gate = trials[0].progress.curves["switch"][-1]
    return [name, *(f"{mean:.1f}" for mean in means), f"{means[0] - max(means[1:]):+.1f}{interval}", f"{gate:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", nargs="*", default=DATASETS)
    parser.add_argument("--reveal", action="store_true", help="read the test scores")
    parser.add_argument("--normalize", action="store_true", help="scale each node's attributes to sum to 1")
    arguments = parser.parse_args()
    print("| Dataset | `mpgnn` | `appnp` | `mlp` | Against the better | Final g |\n|---|--:|--:|--:|--:|--:|")
    for name in arguments.datasets:
        print("|", " | ".join(row(name, normalize=arguments.normalize, reveal=arguments.reveal)), "|", flush=True)


if __name__ == "__main__":
    main()
