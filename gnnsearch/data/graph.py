"""Graphs and datasets as plain arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Arrays, Matrix, digest, from_json, pack, to_json, unpack

Task: TypeAlias = Literal["node", "graph"]
Metric: TypeAlias = Literal["accuracy", "roc_auc", "macro_f1"]

# Splits are int8 [repeats, items] of these roles. An item is a node or, in a graph task, a graph.
UNUSED, TRAIN, VAL, TEST = range(4)
UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Graph:
    """One graph, or the disjoint union of many. It has no labels, so no feature can see them."""

    adjacency: sparse.csr_array
    """float32 [nodes, nodes]. Entry [v, u] weighs the edge from u to v, so row v lists what v aggregates.
    Sorted, with positive weights, no duplicates and no self-loops; symmetric unless `directed`."""
    attributes: Matrix | None = None
    """float32 [nodes, columns], sparse when mostly zero."""
    graph_ptr: np.ndarray | None = None
    """int64 [graphs + 1] in a graph task: graph g has the nodes from graph_ptr[g] up to graph_ptr[g + 1]."""
    directed: bool = False

    @property
    def num_nodes(self) -> int:
        return int(self.adjacency.shape[0])

    @property
    def task(self) -> Task:
        return "node" if self.graph_ptr is None else "graph"

    @cached_property
    def structure_digest(self) -> str:
        """Identifies the edges and their grouping into graphs, whatever the attributes."""
        return digest(pack("adjacency", self.adjacency) | pack("graph_ptr", self.graph_ptr))

    def to_arrays(self) -> Arrays:
        return (
            pack("adjacency", self.adjacency)
            | pack("attributes", self.attributes)
            | pack("graph_ptr", self.graph_ptr)
            | {"directed": np.array([self.directed])}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts = (unpack(name, arrays) for name in ("adjacency", "attributes", "graph_ptr"))
        adjacency, attributes, graph_ptr = parts
        return cls(adjacency, attributes, graph_ptr, bool(arrays["directed"][0]))


@dataclass(frozen=True, kw_only=True)
class Outline:
    """What planning a sweep needs to know of a dataset. Benchmarks have one without being downloaded."""

    task: Task
    nodes: int
    edges: int
    """Stored entries of the adjacency matrix: twice the pairs of an undirected graph."""
    largest_graph: int
    """The nodes of the largest graph in a graph task; otherwise `nodes`."""
    items: int
    classes: int
    attributes: int
    """Columns of node attributes; 0 without any."""
    public_splits: int = 0
    metric: Metric = "accuracy"
    """The metric used unless the sweep names one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """A graph with something to learn on it."""

    name: str
    graph: Graph
    labels: np.ndarray
    """int64 [items]: an index into `classes`, or UNLABELLED."""
    classes: tuple[str, ...]
    ids: tuple[str, ...] | None = None
    """The user's own id of each item. Without them an item's id is its position."""
    public: np.ndarray | None = None
    """int8 [splits, items]: the roles that come with the dataset."""
    metric: Metric = "accuracy"
    schema: dict[str, Any] = field(default_factory=dict)
    """JSON: how the user's columns became attributes, so that a new graph can be read the same way."""
    notes: tuple[str, ...] = ()
    """What the reader used, dropped or found suspicious, to be shown before a search starts."""

    @cached_property
    def outline(self) -> Outline:
        graph = self.graph
        return Outline(
            task=graph.task,
            nodes=graph.num_nodes,
            edges=int(graph.adjacency.nnz),
            largest_graph=graph.num_nodes if graph.graph_ptr is None else int(np.diff(graph.graph_ptr).max()),
            items=len(self.labels),
            classes=len(self.classes),
            attributes=0 if graph.attributes is None else int(graph.attributes.shape[1]),
            public_splits=0 if self.public is None else len(self.public),
            metric=self.metric,
        )

    def to_arrays(self) -> Arrays:
        words = {key: getattr(self, key) for key in ("name", "classes", "ids", "metric", "schema")}
        return self.graph.to_arrays() | pack("public", self.public) | {"labels": self.labels, "words": from_json(words)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        stored = to_json(arrays["words"])
        words: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}
        return cls(graph=Graph.from_arrays(arrays), labels=arrays["labels"], public=arrays.get("public"), **words)
