"""Generated graphs whose right answers are known."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import Field, model_validator
from scipy import sparse

from gnnsearch.data.base import Source
from gnnsearch.data.build import adjacency, numbered
from gnnsearch.data.graph import TEST, TRAIN, VAL, Dataset, Graph, Outline

MAX_NODES = 100_000_000
MAX_ENTRIES = 500_000_000
"""The most edges, or attribute values, that a generator will make."""


class CSBM(Source):
    """The contextual stochastic block model: two classes, told apart by edges, attributes or both."""

    phi: float = Field(0.5, ge=-1, le=1)
    """Where the signal is: 0 in the attributes alone, 1 in homophilic edges alone, -1 in heterophilic ones."""
    nodes: int = Field(5000, ge=8, le=MAX_NODES)
    """Nodes, half in each class."""
    features: int = Field(2000, ge=1)
    """Columns of attributes."""
    degree: float = Field(5, gt=0)
    """The expected mean degree."""
    epsilon: float = Field(3.25, gt=-1)
    """How far the total signal lies above the threshold of detection."""
    seed: int = Field(0, ge=0)
    """Seeds the graph and its ten sparse splits."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if abs(self.edge_signal) > math.sqrt(self.degree):
            raise ValueError(
                f"phi {self.phi:g} needs a degree of at least {math.ceil(self.edge_signal**2 * 100) / 100}"
            )
        if max(self._probabilities) > 1:
            raise ValueError(f"a degree of {self.degree:g} is too high for {self.nodes} nodes")
        if self.nodes * max(self.features, self.degree) > MAX_ENTRIES:
            raise ValueError(f"nodes times features, or times degree, may be at most {MAX_ENTRIES:,}")
        return self

    @property
    def title(self) -> str:
        return "csbm"

    @property
    def edge_signal(self) -> float:
        """The model's lambda."""
        return math.sqrt(1 + self.epsilon) * math.sin(math.pi * self.phi / 2)

    @property
    def attribute_signal(self) -> float:
        """The model's mu."""
        return math.sqrt((1 + self.epsilon) * self.nodes / self.features) * max(0, math.cos(math.pi * self.phi / 2))

    @property
    def _probabilities(self) -> tuple[float, float]:
        gap = self.edge_signal * math.sqrt(self.degree)
        return (self.degree + gap) / self.nodes, (self.degree - gap) / self.nodes

    def outline(self) -> Outline:
        return _outline(self.nodes, self.degree, classes=2, attributes=self.features, public_splits=10)

    def load(self) -> Dataset:
        edge_rng, attribute_rng, split_rng = np.random.default_rng(self.seed).spawn(3)
        labels = _equal_classes(self.nodes, 2)
        edges = _sample_blocks(labels, np.ones(self.nodes), *self._probabilities, edge_rng)
        direction = attribute_rng.standard_normal(self.features, np.float32)
        attributes = attribute_rng.standard_normal((self.nodes, self.features), np.float32)
        for half, sign in zip(np.split(attributes, [np.sum(labels == 0)]), (-1, 1), strict=True):
            half += sign * math.sqrt(self.attribute_signal / self.nodes) * direction
        attributes /= math.sqrt(self.features)
        return Dataset(
            name=self.title,
            graph=Graph(edges, attributes),
            labels=labels,
            classes=numbered(2),
            public=np.stack([_sparse_split(labels, split_rng) for _ in range(10)]),
            schema={"width": self.features},
        )


class DCSBM(Source):
    """The degree-corrected stochastic block model, without attributes.

    Nodes i and j are joined with probability p·π_i·π_j within a class and q·π_i·π_j between classes.
    """

    nodes: int = Field(1000, ge=4, le=MAX_NODES)
    """Nodes, in classes of equal size."""
    classes: int = Field(2, ge=2, le=10_000)
    """The number of classes."""
    p: float = Field(0.8, ge=0, le=1)
    """Affinity within a class."""
    q: float = Field(0.2, ge=0, le=1)
    """Affinity between classes."""
    degree: float | None = Field(None, gt=0)
    """The expected mean degree. If given, p and q are scaled to reach it, and only their ratio counts."""
    pi_min: float = Field(0.1, gt=0, le=1)
    """π is uniform between this and 1, then scaled to a mean of 1/2 in each class. With 1, all nodes are alike."""
    seed: int = Field(0, ge=0)
    """Seeds the graph."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.nodes < 2 * self.classes:
            raise ValueError(f"{self.classes} classes need at least {2 * self.classes} nodes")
        if self.p == self.q == 0:
            raise ValueError("p and q cannot both be 0")
        if max(self.affinities) > (1 + self.pi_min) ** 2:
            raise ValueError(f"a degree of {self.degree:g} is too high for {self.nodes} nodes with this p and q")
        if (edges := self.outline().edges) > MAX_ENTRIES:
            raise ValueError(f"this graph would have {edges // 2:,} edges; give it a mean `degree`, such as 10")
        return self

    @property
    def title(self) -> str:
        return "dcsbm"

    @property
    def _unscaled_degree(self) -> float:
        size = self.nodes / self.classes
        return (self.p * (size - 1) + self.q * (self.nodes - size)) / 4

    @property
    def affinities(self) -> tuple[float, float]:
        """p and q, after scaling to `degree`."""
        scale = 1 if self.degree is None else self.degree / self._unscaled_degree
        return self.p * scale, self.q * scale

    def labels(self) -> np.ndarray:
        """Each node's class. Nodes are sorted by class."""
        return _equal_classes(self.nodes, self.classes)

    def pi(self) -> np.ndarray:
        """Each node's degree correction."""
        labels = self.labels()
        drawn = np.random.default_rng([self.seed, 0]).uniform(self.pi_min, 1, self.nodes)
        return drawn / (2 * np.bincount(labels, drawn) / np.bincount(labels))[labels]

    def population(self) -> np.ndarray:
        """The dense matrix of edge probabilities that `load` samples from, with its diagonal."""
        labels, pi = self.labels(), self.pi()
        return np.where(labels[:, None] == labels, *self.affinities) * np.outer(pi, pi)

    def outline(self) -> Outline:
        return _outline(self.nodes, self.degree or self._unscaled_degree, classes=self.classes, attributes=0)

    def load(self) -> Dataset:
        labels = self.labels()
        edges = _sample_blocks(labels, self.pi(), *self.affinities, np.random.default_rng([self.seed, 1]))
        return Dataset(name=self.title, graph=Graph(edges), labels=labels, classes=numbered(self.classes))


def _outline(nodes: int, degree: float, *, classes: int, attributes: int, public_splits: int = 0) -> Outline:
    """The edges are an expectation; all else is exact."""
    return Outline(
        task="node",
        nodes=nodes,
        edges=round(nodes * degree),
        largest_graph=nodes,
        items=nodes,
        classes=classes,
        attributes=attributes,
        public_splits=public_splits,
    )


def _equal_classes(nodes: int, classes: int) -> np.ndarray:
    return np.arange(nodes) * classes // nodes


def _sample_blocks(
    labels: np.ndarray, pi: np.ndarray, within: float, between: float, rng: np.random.Generator
) -> sparse.csr_array:
    """Independent edges above the diagonal, in time proportional to their number. `labels` are sorted.

    Candidates are drawn at the highest probability of their block, then thinned to their own.
    """
    nodes, top = len(labels), pi.max() ** 2
    pairs = [np.empty((2, 0), np.int32)]
    for start, stop in pairwise(np.searchsorted(labels, np.arange(labels[-1] + 2))):
        for affinity, left, right in ((within, start, stop), (between, stop, nodes)):
            ceiling = min(1, affinity * top)
            for cells in _successes((stop - start) * (right - left), ceiling, rng):
                rows, columns = start + cells // (right - left), left + cells % (right - left)
                rows, columns = rows[rows < columns], columns[rows < columns]
                kept = rng.random(len(rows)) * ceiling < affinity * pi[rows] * pi[columns]
                pairs.append(np.array([rows[kept], columns[kept]], np.int32))
    sources, targets = np.hstack(pairs)
    return adjacency(sources, targets, nodes)


def _successes(trials: int, probability: float, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The positions of the successes among Bernoulli trials, a chunk at a time, found from the gaps between them."""
    last = -1
    while probability > 0 and last < trials - 1:
        gaps = rng.geometric(probability, min(1 << 20, int((trials - last) * probability) + 16))
        positions = last + np.cumsum(np.minimum(gaps, trials + 1))
        yield positions[positions < trials]
        last = positions[-1]


def _sparse_split(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """2.5% of the nodes for training, equally from both classes, 2.5% for validation and the rest for test."""
    split = np.full(len(labels), TEST, np.int8)
    share = 0.025 * len(labels)
    for label in (0, 1):
        split[rng.choice(np.flatnonzero(labels == label), max(1, round(share / 2)), replace=False)] = TRAIN
    split[rng.choice(np.flatnonzero(split == TEST), max(1, round(share)), replace=False)] = VAL
    return split
