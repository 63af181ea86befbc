"""Principal components of the attributes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Self

import numpy as np
from pydantic import Field

from gnnsearch.arrays import Arrays, Matrix, digest, pack
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.errors import NotApplicableError
from gnnsearch.features.base import FEATURES, Context, Feature, Fixed, Stage
from gnnsearch.features.memory import require_table
from gnnsearch.features.original import NO_ATTRIBUTES, attributes_of, matching_attributes
from gnnsearch.features.spectra import oriented
from gnnsearch.features.standard import moments
from gnnsearch.features.threads import one_thread
from gnnsearch.features.topology import inverse

# The most columns whose covariance matrix is formed. Lanczos's method pays sooner when products are sparse.
WIDEST_DENSE, WIDEST_SPARSE = 4096, 1024
ENTRIES_AT_ONCE = 2**21


@FEATURES.register("pca")
class PCA(Feature):
    """The leading principal components of the attributes. With few labels, they overfit less than all the columns."""

    dim: int = Field(32, ge=1)
    """The number of components, at most that of the attributes and one fewer than the nodes."""
    whiten: bool = False
    """Gives every component the variance 1. Without it they keep their proportions, and their mean variance is 1."""

    def adapted(self, outline: Outline) -> Self:
        if not outline.attributes:
            raise NotApplicableError(NO_ATTRIBUTES)
        dim = _capped(self.dim, outline.nodes, outline.attributes)
        require_table(self.name, outline.nodes + outline.attributes, "dim", dim, copies=6)
        return self.model_copy(update={"dim": dim})

    def inactive(self, outline: Outline) -> set[str]:
        return super().inactive(outline) | ({"whiten"} if self.dim == 1 else set())

    def fit(self, graph: Graph, context: Context) -> Arrays:
        values = attributes_of(graph)
        count = _capped(max(self.dim, int(context.largest.get("pca.dim", 0))), *values.shape)
        stage = Stage("pca", {"values": digest(pack("values", values)), "count": count, "version": 1})
        solved = context.store.fetch(stage, lambda: principal_axes(values, count))
        variances = solved["variances"][: self.dim]
        scale = inverse(np.sqrt(variances if self.whiten else (variances > 0) * variances.mean()))
        return {"centre": solved["centre"], "axes": solved["axes"][:, : self.dim] * scale}

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Fixed:
        centre, axes = fitted["centre"], fitted["axes"]
        values = matching_attributes(graph, len(centre))
        with one_thread():
            if isinstance(values, np.ndarray):
                return Fixed(np.vstack([(rows @ axes).astype(np.float32) for rows in _centred(values, centre)]))
            return Fixed((values @ axes - centre @ axes).astype(np.float32))


def _capped(dim: int, nodes: int, columns: int) -> int:
    return max(1, min(dim, nodes - 1, columns))


def principal_axes(values: Matrix, count: int) -> Arrays:
    """The `centre`, the `axes` [columns, count] and their descending `variances`, which are 0 beyond the rank."""
    columns = values.shape[1]
    widest = WIDEST_DENSE if isinstance(values, np.ndarray) else WIDEST_SPARSE
    with one_thread():
        centre = moments(values)[0]
        if columns <= max(widest, 5 * count):
            sums, axes = _leading(_scatter(values, centre), count)
        else:
            sums, axes = _by_lanczos(values, centre, count)
    variances = sums[::-1] / values.shape[0]
    axes = oriented(axes[:, ::-1])
    variances[variances < 1e-12 * variances[0] + 1e-14 * (abs(centre) @ abs(axes)) ** 2] = 0  # Only rounding.
    return {"centre": centre, "axes": axes, "variances": variances}


def _centred(values: np.ndarray, centre: np.ndarray) -> Iterator[np.ndarray]:
    """The centred rows in double precision, a few at a time."""
    step = max(1, ENTRIES_AT_ONCE // values.shape[1])
    return (values[first : first + step] - centre for first in range(0, len(values), step))


def _scatter(values: Matrix, centre: np.ndarray) -> np.ndarray:
    """The covariance matrix times the number of rows."""
    if isinstance(values, np.ndarray):
        return np.asarray(sum(rows.T @ rows for rows in _centred(values, centre)))
    precise = values.astype(np.float64)
    return (precise.T @ precise).toarray() - values.shape[0] * np.outer(centre, centre)


def _leading(scatter: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Its leading eigenvalues, ascending, and their vectors."""
    from scipy.linalg import eigh

    with suppress(np.linalg.LinAlgError):
        sums, axes = eigh(scatter, subset_by_index=(len(scatter) - count, len(scatter) - 1))
        if len(sums) == count:
            return sums, axes
    # LAPACK's search for a subset can come back short among equal eigenvalues, as equally common categories give.
    sums, axes = eigh(scatter, driver="evd")
    return sums[-count:], axes[:, -count:]


def _by_lanczos(values: Matrix, centre: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The scatter matrix's leading eigenvalues, ascending, and their vectors, without forming it."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    precise, columns = values.astype(np.float64), len(centre)
    if (precise.max(axis=0) != precise.min(axis=0)).sum() == 0:  # ARPACK cannot start on a matrix of zeros.
        return np.zeros(count), np.eye(columns, count)

    def product(vector: np.ndarray) -> np.ndarray:
        scores = precise @ vector - centre @ vector
        return precise.T @ scores - centre * scores.sum()

    operator = LinearOperator((columns, columns), product, dtype=np.float64)
    return eigsh(operator, count, which="LA", tol=1e-7, v0=np.random.default_rng(0).standard_normal(columns))
