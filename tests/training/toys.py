"""Small datasets with the awkward cases in them: isolated nodes, tiny graphs, and splits of unequal size."""

import numpy as np
import pytest
import torch
from scipy import sparse

from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import TEST, TRAIN, UNUSED, VAL, Dataset, Graph
from gnnsearch.features.base import Fixed
from gnnsearch.training.loop import start
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.problem import Problem

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA"))]


def node_dataset(*, nodes=150, classes=3, columns="dense", weighted=False, directed=False, seed=0):
    """The last three nodes are isolated. Features and most edges follow the classes."""
    rng = np.random.default_rng(seed)
    labels = np.arange(nodes) % classes
    sources = rng.integers(nodes - 3, size=int(1.3 * nodes))
    alike = (sources + classes * rng.integers(1, nodes, len(sources))) % ((nodes - 3) // classes * classes)
    targets = np.where(rng.random(len(sources)) < 0.8, alike, rng.integers(nodes - 3, size=len(sources)))
    weights = rng.uniform(0.2, 2, len(sources)) if weighted else None
    if columns == "dense":
        attributes = rng.normal(size=(nodes, 40)) + np.eye(40)[labels]
    elif columns == "sparse":
        attributes = (rng.random((nodes, 120)) < 0.03 + 0.1 * (np.arange(120) % classes == labels[:, None])) * 0.7
    else:
        attributes = np.eye(60)[labels * 10 + rng.integers(20, size=nodes)]
    attributes = attributes.astype(np.float32)
    matrix = adjacency(sources, targets, nodes, weights, directed=directed)
    graph = Graph(matrix, attributes if columns == "dense" else sparse.csr_array(attributes), directed=directed)
    return Dataset(name="toy", graph=graph, labels=labels, classes=tuple("abcdefghijklmnopqrstuvwxyz"[:classes]))


def graph_dataset(*, graphs=40, weighted=False, directed=False, seed=0):
    """Graph 0 is a single node and graph 1 has no edges. Class 1 has more edges."""
    rng = np.random.default_rng(seed)
    sizes = np.concatenate([[1, 4], rng.integers(3, 10, graphs - 2)])
    ptr, labels = np.concatenate([[0], np.cumsum(sizes)]), np.arange(graphs) % 2
    edges = np.hstack([rng.integers(ptr[g], ptr[g + 1], (2, sizes[g] * (1 + 2 * labels[g]))) for g in range(2, graphs)])
    weights = rng.choice([0.5, 2.0], edges.shape[1]) if weighted else None
    attributes = np.eye(3, dtype=np.float32)[rng.choice(3, ptr[-1], p=[0.8, 0.1, 0.1])]
    graph = Graph(adjacency(*edges, ptr[-1], weights, directed=directed), attributes, ptr, directed)
    return Dataset(name="toys", graph=graph, labels=labels, classes=("a", "b"))


def dataset_for(task, **options):
    return node_dataset(**options) if task == "node" else graph_dataset(**options)


def problem_on(dataset, *, repeats=3, metric="accuracy", **more):
    """Each repeat has a split of another size."""
    items = len(dataset.labels)
    splits = np.full((repeats, items), UNUSED, np.int8)
    for repeat, split in enumerate(splits):
        order = np.random.default_rng(repeat).permutation(items)
        train, val = 15 + 2 * repeat, 10 + repeat
        split[order[:train]], split[order[train : train + val]], split[order[train + val : -1]] = TRAIN, VAL, TEST
    return Problem(dataset=dataset, splits=splits, seeds=tuple(range(5, 5 + repeats)), metric=metric, **more)


def attributes_of(dataset):
    return [Fixed(dataset.graph.attributes)]


def train(problem, model, *, blocks=None, device="cpu", lanes=1, **options):
    """A trial that has run to its end, and its last progress."""
    options = TrainOptions(**{"epochs": 6, "patience": None, "batch_size": 8} | options)
    training = start(problem, blocks or attributes_of(problem.dataset), model, options, device=device, lanes=lanes)
    return training, training.advance(options.epochs)
