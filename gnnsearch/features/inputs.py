"""From a configuration's features to the blocks of columns that training reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Arrays, Matrix, nest, unnest
from gnnsearch.data.graph import Graph
from gnnsearch.errors import InputError
from gnnsearch.features.base import Block, Context, Drawn, Feature, Fixed
from gnnsearch.features.smoothing import rows_of_unit_norm, smoothed


@dataclass(frozen=True, eq=False)
class Inputs:
    """A block for each feature, to be placed side by side."""

    blocks: tuple[Block, ...]
    fitted: Arrays
    """What the features learned of the searched graph. Pass it back to get the same columns again."""


def build_inputs(parts: Sequence[Feature], graph: Graph, context: Context, fitted: Arrays | None = None) -> Inputs:
    """Computes the features on `graph`, and fits them to it first unless `fitted` is given."""
    blocks: list[Block] = []
    kept: Arrays = {}
    for index, feature in enumerate(parts):
        own = feature.fit(graph, context) if fitted is None else unnest(str(index), fitted)
        blocks.append(_finished(feature, feature.compute(graph, own, context), graph, context))
        kept |= nest(str(index), own)
    return Inputs(tuple(blocks), kept)


def _finished(feature: Feature, block: Block, graph: Graph, context: Context) -> Block:
    """The block after the options that all features have."""
    if isinstance(block, Drawn) and not block.trainable and (feature.smooth or feature.unit_rows):
        # Smoothing needs the values now, so the repeats share one draw.
        block = Fixed(np.random.default_rng(context.seed).standard_normal((graph.num_nodes, block.width), np.float32))
    if not isinstance(block, Fixed):
        return block
    values = _checked(feature, block.values, graph.num_nodes)
    if feature.smooth:
        values = smoothed(values, graph, steps=feature.smooth, alpha=feature.smooth_alpha)
    return Fixed(rows_of_unit_norm(values, 2) if feature.unit_rows else values)


def _checked(feature: Feature, values: Matrix, nodes: int) -> Matrix:
    """The values as training expects them. Users' own features come through here too."""
    values = sparse.csr_array(values, dtype=np.float32) if sparse.issparse(values) else np.asarray(values, np.float32)
    if values.ndim != 2 or values.shape[0] != nodes or not values.shape[1]:
        raise InputError(f"the feature {feature.name!r} must have the shape ({nodes}, columns); got {values.shape}")
    if not np.isfinite(values if isinstance(values, np.ndarray) else values.data).all():
        raise InputError(f"the feature {feature.name!r} has values that are NaN or infinite")
    return np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values
