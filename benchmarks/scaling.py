"""How a trial's time and memory grow with the edges: python -m benchmarks.scaling [NODES]...

Without sizes, it runs the three of docs/training.md and writes their table there.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

from benchmarks import manual
from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import Dataset, Graph
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.features.base import Fixed
from gnnsearch.models.sage import Sage
from gnnsearch.training.loop import start
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.problem import Problem

SIZES = (10_000, 100_000, 1_000_000)
DEGREE, COLUMNS, CLASSES, REPEATS, EPOCHS = 10, 64, 8, 10, 20


def random_problem(nodes):
    """Edges join nodes at random, which is the worst case for the cache. A node's class shows in its features."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((nodes, COLUMNS), np.float32)
    graph = Graph(adjacency(*rng.integers(nodes, size=(2, nodes * DEGREE // 2)), nodes), features)
    labels, classes = features[:, :CLASSES].argmax(1), tuple(map(str, range(CLASSES)))
    dataset = Dataset(name="random", graph=graph, labels=labels, classes=classes)
    splits = make_splits(dataset, SplitOptions(split="random", repeats=REPEATS), 0)
    return Problem(dataset=dataset, splits=splits, seeds=tuple(range(REPEATS)), metric="accuracy")


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(nodes):
    """The edges, the CPU seconds of a whole trial, and the process's peak bytes: in all, and above its libraries'."""
    torch.set_num_threads(1)
    libraries, problem = peak_bytes(), random_problem(nodes)
    graph, options = problem.dataset.graph, TrainOptions(epochs=EPOCHS, patience=None)
    began = time.process_time()
    start(problem, [Fixed(graph.attributes)], Sage(hidden=64, layers=2), options).advance(EPOCHS)
    return graph.adjacency.nnz // 2, time.process_time() - began, peak_bytes(), peak_bytes() - libraries


def table(sizes):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        edges, seconds, peak, added = np.array(list(pool.map(measure, sizes))).T
    per_edge = [[f"{ratio:.2f}x" for ratio in cost / edges / (cost[0] / edges[0])] for cost in (seconds, added)]
    columns = {
        "Nodes": [f"{nodes:,}" for nodes in sizes],
        "Edges": [f"{count:,.0f}" for count in edges],
        "CPU seconds": [f"{own:.1f}" for own in seconds],
        "Time per edge": per_edge[0],
        "Peak memory": [f"{own / 1e9:.2f} GB" for own in peak],
        "Memory per edge": per_edge[1],
    }
    return manual.table(list(columns), zip(*columns.values(), strict=True), text_columns=0)


if __name__ == "__main__":
    chosen = [int(nodes) for nodes in sys.argv[1:]]
    print(text := table(chosen or SIZES))
    if not chosen:
        manual.write("training.md", "scaling", text)
