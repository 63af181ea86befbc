"""The checks and notes that every user's graph gets, whatever it was read from."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gnnsearch.data.base import Like, with_classes
from gnnsearch.data.build import adjacency
from gnnsearch.data.graph import UNLABELLED, Dataset
from gnnsearch.data.own.table import listed
from gnnsearch.errors import InputError

MAX_WEIGHT = 1e30


def bad_weights(weights: np.ndarray) -> np.ndarray:
    return ~((weights >= 0) & (weights <= MAX_WEIGHT))


def link(
    sources: np.ndarray, targets: np.ndarray, nodes: int, weights: np.ndarray | None, *, directed: bool
) -> tuple[sparse.csr_array, list[str]]:
    """The adjacency matrix, and notes on the edges that are not in it."""
    matrix = adjacency(sources, targets, nodes, weights, directed=directed)
    loops = sources == targets
    counts = {
        "self-loops dropped: {:,}": int(loops.sum()),
        "edges of weight 0 dropped: {:,}": 0 if weights is None else int(np.sum((weights == 0) & ~loops)),
    }
    repeats = len(sources) - sum(counts.values()) - matrix.nnz // (1 if directed else 2)
    counts["repeated edges merged: {:,}" if directed else "repeated or reversed edges merged: {:,}"] = repeats
    return matrix, [words.format(count) for words, count in counts.items() if count]


def finish(dataset: Dataset, like: Like | None) -> Dataset:
    """Refuses a dataset on which nothing can be learnt, and puts a summary before its notes."""
    if not len(dataset.labels):
        raise InputError(f"{dataset.name} has no nodes")
    if like is not None:
        dataset = replace(with_classes(dataset, like.classes), schema=like.schema)
    else:
        _check_classes(dataset)
        dataset = replace(dataset, schema=dataset.schema | ({"directed": True} if dataset.graph.directed else {}))
    return replace(dataset, notes=(*_summary(dataset), *dataset.notes))


def _check_classes(dataset: Dataset) -> None:
    classes, labelled = dataset.classes, int(np.sum(dataset.labels != UNLABELLED))
    if len(classes) < 2:
        found = f"only {classes[0]!r}" if classes else "none"
        raise InputError(f"classification needs at least two different labels, but {dataset.name} has {found}")
    if len(classes) > max(20, labelled / 2):
        raise InputError(
            f"the {labelled:,} labels of {dataset.name} take {len(classes):,} different values ({listed(classes, 3)}), "
            "so they are measurements or names, not classes. Name another `label`, or group the values"
        )


def _summary(dataset: Dataset) -> list[str]:
    graph, outline = dataset.graph, dataset.outline
    edges = f"{outline.edges:,} directed" if graph.directed else f"{outline.edges // 2:,} undirected"
    graphs = f"{outline.items:,} graphs, " if graph.task == "graph" else ""
    notes = [f"{graphs}{outline.nodes:,} nodes, {edges} edges, {outline.attributes:,} attribute columns"]
    unlabelled, *sizes = np.bincount(dataset.labels + 1, minlength=outline.classes + 1)
    if any(sizes):
        shown = ", ".join(f"{name!r} ({size:,})" for name, size in zip(dataset.classes[:12], sizes, strict=False))
        notes.append(f"{outline.classes:,} classes: {shown}{', ...' if outline.classes > 12 else ''}")
    if unlabelled:
        notes.append(f"{graph.task}s without a label: {unlabelled:,}")
    degrees = np.diff(graph.adjacency.indptr) + np.bincount(graph.adjacency.indices, minlength=outline.nodes)
    if isolated := int(np.sum(degrees == 0)):
        notes.append(f"nodes without an edge: {isolated:,}")
    return notes
