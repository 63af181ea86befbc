"""Measures the graph NTK, and how far trained GCNs agree with it. docs/ntk.md has the results.

    OMP_NUM_THREADS=1 python benchmarks/kernel.py {speed,ridge,dcsbm,ranks}

Times are this process's CPU seconds.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gnnsearch.data.graph import Dataset
from gnnsearch.data.sources import DCSBM, Benchmark
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.features.base import Drawn, Fixed
from gnnsearch.models.base import Model
from gnnsearch.models.gcn import Gcn
from gnnsearch.models.gntk import Gntk
from gnnsearch.models.kernel.inputs import input_matrix
from gnnsearch.training.loop import Training, start
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.problem import Problem

RIDGES = (1e-6, 1e-4, 1e-2, 1e-1, 1, 10)
SPARSE = DCSBM(nodes=600, p=0.8, q=0.2, degree=6)
DENSE = DCSBM(nodes=600, p=0.6, q=0.4, degree=50)
FEW_LABELS = {"split": "holdout", "fractions": (0.1, 0.3, 0.6)}
VARIANTS: dict[str, list[Any]] = {
    "skip": ["none", "pc", "alpha"],
    "activation": ["linear", "relu"],
    "norm": ["row", "sym"],
}


def grid(**options: list[Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(options, point, strict=True)) for point in product(*options.values()))


def problem_of(dataset: Dataset, repeats: int, **split: Any) -> Problem:
    splits = make_splits(dataset, SplitOptions(repeats=repeats, **split), 0)
    return Problem(dataset=dataset, splits=splits, seeds=tuple(range(repeats)), metric=dataset.metric)


def block_of(dataset: Dataset) -> Fixed | Drawn:
    """The attributes, or `one_hot` without any."""
    attributes = dataset.graph.attributes
    return Drawn(64, trainable=True) if attributes is None else Fixed(attributes)


def trial(problem: Problem, model: Model, train: TrainOptions | None = None) -> tuple[Training, float, float]:
    """A finished trial, its mean validation score in percent, and its seconds."""
    began, train = time.process_time(), train or TrainOptions()
    training = start(problem, [block_of(problem.dataset)], model, train)
    val = training.advance(train.epochs).val
    return training, 100 * float(val.mean()), time.process_time() - began


def problems(*names: str) -> Iterator[Problem]:
    yield problem_of(SPARSE.load(), 3, **FEW_LABELS)
    for name in names:
        yield problem_of(Benchmark(name=name).load(), 3)


def speed() -> None:
    cora = Benchmark(name="cora").load()
    began = time.process_time()
    kernel = Gntk(layers=9).kernel(cora.graph.adjacency, input_matrix([block_of(cora)], 2708, 0))
    kernel.among(np.arange(2708), [9])
    print(f"Cora, the whole ReLU kernel at depth 8 (9 layers): {time.process_time() - began:.1f} s")
    large = DCSBM(nodes=200_000, degree=10).load()
    for problem in (problem_of(Benchmark(name="pubmed").load(), 10), problem_of(large, 1)):
        _, val, seconds = trial(problem, Gntk(activation="linear"))
        print(f"{problem.dataset.name}, {len(problem.dataset.labels):,} nodes, linear: {val:.1f}% in {seconds:.1f} s")


def ridge() -> None:
    """The validation scores behind the default."""
    rows = [
        {"dataset": problem.dataset.name, **options, "val": trial(problem, Gntk(**options))[1]}
        for problem in problems("wisconsin", "chameleon-filtered", "cora")
        for options in grid(activation=["linear", "relu"], ridge=list(RIDGES))
    ]
    table = pd.DataFrame(rows).pivot_table("val", ["activation", "dataset"], "ridge", margins=True)
    print(table.round(1).to_string())


def dcsbm() -> None:
    """Test accuracy of the kernel, with its ridge chosen on validation, beside that of `gcn` with its defaults."""
    for source in (SPARSE, DENSE):
        problem, rows = problem_of(source.load(), 5, **FEW_LABELS), []
        for options in grid(**VARIANTS, layers=[16, 8, 4, 2]):
            kernels = (trial(problem, Gntk(**options, ridge=ridge)) for ridge in (1e-8, 1e-6, 1e-4, 1e-2))
            both = {"kernel": max(kernels, key=lambda done: done[1]), "trained": trial(problem, Gcn(**options))}
            rows.append(options | {name: 100 * done[0].held_out().scores.mean() for name, done in both.items()})
        table = pd.DataFrame(rows).set_index([*VARIANTS, "layers"])
        print(f"\n{source!r}\n{table.unstack('layers').round(1).to_string()}")
        for option, first, second in (("norm", "row", "sym"), ("activation", "linear", "relu")):
            gaps = table.xs(first, level=option) - table.xs(second, level=option)
            for name, gap in gaps.items():
                print(f"{name}: {first} less {second}, median {gap.median():+.1f}, mean {gap.mean():+.1f}")


def seconds_to_the_top(table: pd.DataFrame, by: str | None = None) -> float:
    """Expected training time until a setting within a point of the best, in order of `by` with ties at random."""
    rng, good = np.random.default_rng(0), (table["trained"] >= table["trained"].max() - 1).to_numpy()
    promise = table[by].to_numpy() if by else np.zeros(len(table))
    orders = (np.lexsort((rng.random(len(table)), -promise)) for _ in range(2000))
    return float(np.mean([table["seconds"].to_numpy()[order[: good[order].argmax() + 1]].sum() for order in orders]))


def ranks() -> None:
    """Whether the kernel orders GCN settings as training does, and whether following it saves time."""
    for problem in problems("wisconsin", "airports-europe", "chameleon-filtered"):
        rows = []
        for options in grid(**VARIANTS, layers=[8, 4, 2]):
            _, kernel, kernel_seconds = trial(problem, Gntk(**options))
            _, trained, seconds = trial(problem, Gcn(**options))
            rows.append(options | {"kernel": kernel, "cost": kernel_seconds, "trained": trained, "seconds": seconds})
        table = pd.DataFrame(rows)
        # Linear kernels are cheap, so one might let each speak for its ReLU twin too.
        linear = table[table["activation"] == "linear"]
        table = table.merge(linear.set_index(["skip", "norm", "layers"])["kernel"].rename("twin").reset_index())
        results = {
            "settings": len(table),
            "Spearman": stats.spearmanr(table["kernel"], table["trained"]).statistic,
            "Spearman, linear kernels only": stats.spearmanr(table["twin"], table["trained"]).statistic,
            "seconds to train all": table["seconds"].sum(),
            "to the top, random order": seconds_to_the_top(table),
            "to the top, shallowest first": seconds_to_the_top(table.assign(shallow=-table["layers"]), "shallow"),
            "to the top, kernel's order": seconds_to_the_top(table, "kernel"),
            "cost of all kernels": table["cost"].sum(),
            "to the top, linear kernels' order": seconds_to_the_top(table, "twin"),
            "cost of linear kernels": linear["cost"].sum(),
        }
        print(f"\n{problem.dataset.name}\n{pd.Series(results).round(2).to_string()}", flush=True)


def main() -> None:
    measurements = {measure.__name__: measure for measure in (speed, ridge, dcsbm, ranks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=measurements)
    measurements[parser.parse_args().measurement]()


if __name__ == "__main__":
    main()
