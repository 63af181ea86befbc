"""What can be done to any feature's columns: spreading them over the graph, and scaling their rows."""

import numpy as np

from gnnsearch.arrays import Matrix
from gnnsearch.data.graph import Graph
from gnnsearch.features.memory import require_memory
from gnnsearch.features.topology import inverse, propagation, scaled


def smoothed(values: Matrix, graph: Graph, *, steps: int, alpha: float) -> np.ndarray:
    """Z after `steps` of Z <- (1 - alpha) S Z + alpha X, where S is the normalised adjacency with self-loops.

    It is not cached: it is quick, and a search over alpha would keep a dense table for every trial.
    """
    require_smoothable(*values.shape)
    spread = ((1 - alpha) * propagation(graph)).astype(np.float32)
    result = values if isinstance(values, np.ndarray) else values.toarray()
    own = np.float32(alpha) * result
    for _ in range(steps):
        result = spread @ result
        result += own
    return result


def require_smoothable(nodes: int, width: int) -> None:
    what = f"smoothing {width:,} columns on {nodes:,} nodes, which makes them dense,"
    require_memory(3 * 4 * nodes * width, what, "Use smooth: 0, or a model that propagates, such as appnp.")


def rows_of_unit_norm(values: Matrix, order: int) -> Matrix:
    """Each row divided by its 1-norm or 2-norm. A row of zeros stays as it is."""
    scale = inverse((abs(values).astype(np.float64) ** order).sum(axis=1) ** (1 / order))
    return (values * scale[:, None]).astype(np.float32) if isinstance(values, np.ndarray) else scaled(values, scale)
