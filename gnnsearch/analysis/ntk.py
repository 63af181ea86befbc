"""Class separability under the graph NTK, by normalisation, activation, skip and depth. Nothing is trained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from rich.table import Table
from scipy import sparse

from gnnsearch.analysis import words
from gnnsearch.analysis.ntk_measures import binned, left_out_accuracy, separability
from gnnsearch.arrays import Matrix
from gnnsearch.data.generators import DCSBM
from gnnsearch.data.graph import TRAIN, Dataset
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.errors import InputError
from gnnsearch.features.base import Context, Feature
from gnnsearch.features.cache import DiskStore
from gnnsearch.features.inputs import build_inputs
from gnnsearch.models.gntk import Gntk
from gnnsearch.models.kernel.inputs import input_matrix

SETTING = ["norm", "activation", "skip"]
MOST_MEASURED = 1000
MOST_POPULATION = 4000
BINS = 40


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    """A graph, and the nodes among which its kernel is measured, in order of class and then of degree."""

    title: str
    adjacency: sparse.csr_array
    inputs: Matrix
    nodes: np.ndarray
    labels: np.ndarray
    """Of `nodes` alone."""
    classes: tuple[str, ...]
    population: bool = False


@dataclass(frozen=True, eq=False)
class Reading:
    """One kernel, measured."""

    model: Gntk
    measures: dict[str, float]
    picture: np.ndarray


def training_nodes_of(dataset: Dataset, feature: Feature, seed: int = 0) -> Subject:
    """The training nodes of the first split that a sweep with this seed has by default; a sample, if they are many."""
    graph = dataset.graph
    nodes = np.flatnonzero(make_splits(dataset, SplitOptions(repeats=1), seed)[0] == TRAIN)
    # A linear kernel propagates a column over the whole graph for each node measured.
    most = np.clip(2**26 // graph.num_nodes, 128, MOST_MEASURED)
    nodes = _in_order(np.random.default_rng(seed).permutation(nodes)[:most], dataset.labels, graph.adjacency)
    labels = dataset.labels[nodes]
    if not 1 < len(np.unique(labels)) < len(labels):
        raise InputError(f"separability needs training nodes of two classes, and two of one; {dataset.name} lacks them")
    blocks = build_inputs([feature.adapted(dataset.outline)], graph, Context(store=DiskStore(), seed=seed)).blocks
    return Subject(
        title=f"{dataset.name}, with the features {feature.name}, among {len(nodes):,} training nodes",
        adjacency=graph.adjacency,
        inputs=input_matrix(blocks, graph.num_nodes, seed),
        nodes=nodes,
        labels=labels,
        classes=dataset.classes,
    )


def population_of(source: DCSBM) -> Subject:
    """The expected adjacency of a DC-SBM, free of sampling noise, with G = I and all its nodes."""
    if source.nodes > MOST_POPULATION:
        raise InputError(
            f"a population is a dense matrix, so it may have {MOST_POPULATION:,} nodes at most, not "
            f"{source.nodes:,}. Its separability hardly depends on its size: use fewer nodes"
        )
    adjacency, labels = sparse.csr_array(source.population()), source.labels()
    nodes = _in_order(np.arange(source.nodes), labels, adjacency)
    return Subject(
        title=f"the DC-SBM population of {source.nodes:,} nodes, p = {source.p:g}, q = {source.q:g}",
        adjacency=adjacency,
        inputs=sparse.eye_array(source.nodes, format="csr"),
        nodes=nodes,
        labels=labels[nodes],
        classes=tuple(map(str, range(source.classes))),
        population=True,
    )


def _in_order(nodes: np.ndarray, labels: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    return nodes[np.lexsort((nodes, adjacency.sum(axis=1)[nodes], labels[nodes]))]


def survey(subject: Subject, models: Sequence[Gntk]) -> Iterator[Reading]:
    """Measures each model's kernel. Consecutive models that differ only in depth share a pass."""
    for _, group in groupby(models, key=lambda model: model.model_dump(exclude={"layers"})):
        alike = list(group)
        kernel = max(alike, key=lambda model: model.layers).kernel(subject.adjacency, subject.inputs)
        blocks = kernel.among(subject.nodes, [model.layers for model in alike])
        for model in alike:
            block = blocks[model.layers]
            measures = separability(block, subject.labels)
            if not subject.population:  # Without noise every kernel is always right.
                measures["accuracy"] = left_out_accuracy(block, subject.labels, model.ridge)
            yield Reading(model, measures, binned(block, BINS))


def readings_table(readings: Sequence[Reading]) -> pd.DataFrame:
    """A row for each kernel: its options under their names in a sweep file, then its measures."""
    options = [*SETTING, "alpha", "self_loops", "layers"]
    rows = [{name: getattr(reading.model, name) for name in options} | reading.measures for reading in readings]
    table = pd.DataFrame(rows)
    return table.assign(alpha=table["alpha"].where(table["skip"] == "alpha"))


def by_depth(table: pd.DataFrame, measure: str) -> Table:
    """One measure for the terminal, with a column for each depth."""
    shown = Table(*SETTING, box=None, pad_edge=False)
    for layers in table["layers"].unique():
        shown.add_column(words.count(layers, "layer"), justify="right", overflow="fold")
    for setting, rows in table.groupby(SETTING, sort=False):
        shown.add_row(*setting, *(figure(measure, value) for value in rows[measure]))
    return shown


def figure(measure: str, value: float) -> str:
    return format(value, {"zeta": ".2e", "accuracy": ".1%"}.get(measure, ".3f"))


def favourite(table: pd.DataFrame) -> str:
    """The most accurate kernel, as a line of a sweep file. Of equals, the shallowest."""
    best = table.sort_values(["accuracy", "layers"], ascending=[False, True]).iloc[0]
    options = best[[*SETTING, "alpha", "self_loops", "layers"]].dropna()
    listed = ", ".join(f"{name}: {str(value).lower()}" for name, value in options.items())
    return f"Most accurate on left-out training nodes, at {best['accuracy']:.1%}: gntk: {{{listed}}}"
