"""Finds attributes that give the label away."""

import numpy as np
from scipy import sparse
from scipy.special import entr

from gnnsearch.data.graph import UNLABELLED

TOLERANCE = 0.02
"""The share of a class that a column may get wrong and still give it away."""
EVIDENCE_BITS = 5
"""How unlikely the match must be by chance."""


def leak_sample(labels: np.ndarray) -> np.ndarray:
    """The labelled items to judge by: enough to be sure, and few enough to be quick."""
    return np.random.default_rng(0).permutation(np.flatnonzero(labels != UNLABELLED))[:50_000]


def gives_away(values: np.ndarray, labels: np.ndarray, *, ordered: bool) -> bool:
    """Whether one column alone tells some class from all others. `values` are floats, with NaN where missing.

    It can do so by its distinct values, by where it is missing or, if `ordered`, by a range. A column that is only
    partly filled is judged on that part too.
    """
    filled = ~np.isnan(values)
    if not filled.all() and (_by_value(values, labels) or _by_value(~filled, labels)):
        return True
    values, labels = values[filled], labels[filled]
    return len(labels) > 0 and (_by_value(values, labels) or (ordered and _by_range(values, labels)))


def _by_value(values: np.ndarray, labels: np.ndarray) -> bool:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    counts = sparse.coo_array((np.ones(len(labels)), (groups, labels)))
    counts.sum_duplicates()
    # Within a group, the smaller of a class and the rest is what a guess from the value gets wrong.
    mistakes = np.where(sizes[counts.row] > 1, np.minimum(counts.data, sizes[counts.row] - counts.data), 1)
    return _tells_a_class(np.bincount(counts.col, mistakes), labels, len(labels) - len(sizes))


def _by_range(values: np.ndarray, labels: np.ndarray) -> bool:
    sizes, ranked = np.bincount(labels), np.sort(values)
    low, high = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(low, labels, values)
    np.maximum.at(high, labels, values)
    intruders = np.searchsorted(ranked, high, "right") - np.searchsorted(ranked, low) - sizes
    return _tells_a_class(intruders, labels, len(labels) - 2 * np.log2(len(labels)))


def _tells_a_class(mistakes: np.ndarray, labels: np.ndarray, free: float) -> bool:
    """`free` counts the items that the rule could not have fitted by construction."""
    sizes = np.bincount(labels)
    smaller, share = np.minimum(sizes, len(labels) - sizes), sizes / len(labels)
    bits = free * (entr(share) + entr(1 - share)) / np.log(2)
    return bool(np.any((smaller >= 3) & (mistakes <= TOLERANCE * smaller) & (bits >= EVIDENCE_BITS)))
