"""How far above chance a search reports on labels that are pure noise: `python selection_bias.py [SHUFFLES]`.

A 60-trial Bayesian search with ASHA over ten folds of a 120-node graph with two equal classes, with and without
`nested`. "Winner" is what choosing one trial by its mean validation score would report instead.
"""

import sys
import tempfile
from dataclasses import replace

import numpy as np
from serial import search_serially

from gnnsearch.analysis.selection import cell_results
from gnnsearch.data.sources import DCSBM

SWEEP = {
    "features": {"eigen": {"k": {"min": 2, "max": 32, "log": True}}, "degree_buckets": {"buckets": [4, 8, 16]}},
    "model": {"sage": {"aggr": ["mean", "sum"], "hidden": [8, 16], "layers": [1, 2], "dropout": 0}},
    "train": {"lr": {"min": 3e-3, "max": 0.3, "log": True}, "epochs": 30},
    "evaluate": {"split": "kfold", "repeats": 10},
    "search": {"method": "bayes", "trials": 60},
}


def reported(shuffle, nested):
    """The reported test score and that of the winner, in points above chance."""
    graph = DCSBM(nodes=120, classes=2, degree=8).load()
    noise = replace(graph, labels=np.random.default_rng(shuffle).permutation(graph.labels))
    with tempfile.TemporaryDirectory() as workspace:
        changes = {"dataset": noise, "evaluate.nested": nested, "search.seed": shuffle}
        record = search_serially(SWEEP, workspace, changes)
        (result,) = cell_results(record)
        return 100 * result.test.mean - 50, 100 * record.held_out(result.winner).scores.mean() - 50


if __name__ == "__main__":
    shuffles = int(sys.argv[1]) if sys.argv[1:] else 24
    for nested in (False, True):
        biases = np.array([reported(shuffle, nested) for shuffle in range(shuffles)])
        means, errors = biases.mean(axis=0), biases.std(axis=0, ddof=1) / np.sqrt(shuffles)
        winner = "" if nested else f"; the winner: {means[1]:+.1f} ± {errors[1]:.1f}"
        print(f"nested={nested}: {means[0]:+.1f} ± {errors[0]:.1f} points (standard error){winner}", flush=True)
