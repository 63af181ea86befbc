"""One-hot codes of the degree and of its bucket."""

from typing import Literal, Self

import numpy as np
from pydantic import Field

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.topology import degrees, one_hot

WAYS = ("in", "out")


class DegreeCode(Feature):
    """A node's class is the number of cut points below its degree. A directed graph has a code for each way."""

    def cuts(self, degree: np.ndarray) -> np.ndarray:
        """Ascending cut points. By default every degree up to the largest has a class of its own."""
        return np.arange(degree.max())

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | (set() if self.smooth else {"unit_rows"})

    def fit(self, graph: Graph, context: Context) -> Arrays:
        found = degrees(graph, both_ways=graph.directed)
        return {way: self.cuts(degree).astype(np.float64) for way, degree in zip(WAYS, found, strict=False)}

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        cuts = [fitted[way] for way in WAYS if way in fitted]
        found = degrees(graph, both_ways=len(cuts) == 2)
        classes = [np.searchsorted(points, degree) for points, degree in zip(cuts, found, strict=True)]
        return Fixed(one_hot(classes, [len(points) + 1 for points in cuts]))


@FEATURES.register("degree")
class Degree(DegreeCode):
    """A one-hot code of the number of neighbours. On a new graph, larger degrees count as the largest seen."""


@FEATURES.register("degree_buckets")
class DegreeBuckets(DegreeCode):
    """A one-hot code of the degree's bucket, also known as degree+. Equal degrees always share a bucket."""

    buckets: int = Field(8, ge=2)
    """The most buckets that there can be."""
    rule: Literal["quantile", "log", "width"] = "quantile"
    """Buckets with equally many nodes, by floor(log2(1 + degree)), or of equal width."""

    def adapted(self, outline: Outline) -> Self:
        return self.model_copy(update={"buckets": min(self.buckets, max(outline.nodes, 2))})

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"buckets"} if self.rule == "log" else set())

    def cuts(self, degree: np.ndarray) -> np.ndarray:
        shares = np.arange(1, self.buckets) / self.buckets
        if self.rule == "quantile":
            points = np.quantile(degree, shares)
        elif self.rule == "width":
            points = degree.min() + shares * np.ptp(degree)
        else:
            points = 2.0 ** np.arange(1, 40) - 2
        # Degrees are whole, so cut points with the same floor cut alike. None at the top: its bucket would be empty.
        return np.unique(np.floor(points[points < degree.max()]))
