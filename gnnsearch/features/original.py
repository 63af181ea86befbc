"""The dataset's own attributes."""

from typing import Self

import numpy as np

from gnnsearch.arrays import Arrays, Matrix
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed
from gnnsearch.features.smoothing import require_smoothable, rows_of_unit_norm

NO_ATTRIBUTES = "the graph has no node attributes"


@FEATURES.register("original")
class Original(Feature):
    """The attributes that come with the nodes."""

    normalize: bool = False
    """Scales each row so that its absolute values sum to 1, as is usual for counts of words."""

    def adapted(self, outline: Outline) -> Self:
        if not outline.attributes:
            raise NotApplicableError(NO_ATTRIBUTES)
        if self.smooth:
            require_smoothable(outline.nodes, outline.attributes)
        return self

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"normalize"} if self.unit_rows and not self.smooth else set())

    def fit(self, graph: Graph, context: Context) -> Arrays:
        return {"columns": np.array([attributes_of(graph).shape[1]])}

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        values = matching_attributes(graph, int(fitted["columns"][0]))
        return Fixed(rows_of_unit_norm(values, 1) if self.normalize else values)


def attributes_of(graph: Graph) -> Matrix:
    """The attributes of the searched graph, for a feature that needs some."""
    if graph.attributes is None:
        raise NotApplicableError(NO_ATTRIBUTES)
    return graph.attributes


def matching_attributes(graph: Graph, columns: int) -> Matrix:
    """The attributes of any graph, for a feature that was fitted to that many columns."""
    values = graph.attributes
    if values is None or values.shape[1] != columns:
        found = 0 if values is None else values.shape[1]
        raise InputError(f"the model was trained on {columns} attribute columns, but this graph has {found}")
    return values
