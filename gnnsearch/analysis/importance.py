"""Which options mattered, and which ranges were too narrow."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtrc

from gnnsearch.analysis.estimates import CONFIDENCE
from gnnsearch.analysis.explored import Axis, Explored, is_number
from gnnsearch.analysis.selection import CellResult

FEWEST_TRIALS = 6
EDGE = 0.05
"""The share of a range, at each end, that counts as its edge."""


@dataclass(frozen=True, kw_only=True)
class Importance:
    axis: Axis
    effect: float
    """The standard deviation of its effect on the validation score over the trials that have it, net of chance."""
    clear: bool
    """Whether an F test, corrected for the number of options, tells the effect from noise."""


@dataclass(frozen=True, kw_only=True)
class Edge:
    """An end of an option's range, and the cells whose winners lie there."""

    option: str
    top: bool
    bound: float
    cells: list[CellResult]


def importances(search: Explored) -> list[Importance]:
    """Forward selection in an additive model, most important first.

    A conditional option is centred within the trials that have it, so it gets no credit for its parent's effect,
    and is measured within them, so it loses none for being rare.
    """
    if len(search.trials) < FEWEST_TRIALS or len(search.axes) < 2 or np.ptp(search.scores) < 1e-12:
        return []
    left = (search.scores - search.scores.mean()) / search.scores.std()
    freedom = len(left) - 1
    spans, found = {axis: _span(_effects(axis)) for axis in search.axes}, []
    while spans:
        fits = {axis: _fit(span, left, freedom) for axis, span in spans.items()}
        axis = max(fits, key=lambda axis: fits[axis][0])
        gain, p = fits[axis]
        effect = float(search.scores.std() * np.sqrt(gain / axis.active.sum()))
        found.append(Importance(axis=axis, effect=effect, clear=p * len(spans) < 1 - CONFIDENCE))
        taken = spans.pop(axis)
        if gain > 0:
            left, freedom = left - taken @ (taken.T @ left), freedom - taken.shape[1]
            spans = {other: _span(span - taken @ (taken.T @ span)) for other, span in spans.items()}
    return sorted(found, key=lambda importance: (not importance.clear, -importance.effect))


def edges(results: list[CellResult]) -> list[Edge]:
    """Where a wider range might do better; the best cell's come first."""
    found = defaultdict(list)
    for result in sorted((r for r in results if r.winner), key=lambda r: -r.val):
        for option, space in result.cell.searched.items():
            if result.winner and (end := _end(result.winner.params.get(option), space)):
                found[option, *end].append(result)
    return [Edge(option=option, top=top, bound=bound, cells=cells) for (option, top, bound), cells in found.items()]


def _end(value: Any, space: dict[str, Any]) -> tuple[bool, float] | None:
    choices = space.get("choices")
    points = [space["min"], space["max"]] if choices is None else choices
    # Of two choices, each is at an edge.
    if not all(map(is_number, [value, *points])) or len(set(points)) < (2 if choices is None else 3):
        return None
    low, high = min(points), max(points)
    scale = math.log if space.get("log") else float
    place, margin = (scale(value) - scale(low)) / (scale(high) - scale(low)), EDGE if choices is None else 0
    if place >= 1 - margin:
        return True, high
    nothing_lower = low == 0 or (low == 1 and isinstance(value, int))
    return (False, low) if place <= margin and not nothing_lower else None


def _effects(axis: Axis) -> np.ndarray:
    """Columns that span the option's possible effects, separately under each feature or model that has it."""
    blocks = []
    for owner in np.unique(axis.owners[axis.active]):
        rows = axis.active & (axis.owners == owner)
        shapes = _shapes(axis.values[rows], axis.ordered)
        block = np.zeros((len(rows), shapes.shape[1]))
        block[rows] = shapes - shapes.mean(axis=0)
        blocks.append(block)
    return np.hstack(blocks)


def _shapes(values: np.ndarray, ordered: bool) -> np.ndarray:
    """An indicator for each choice or, for many numbers, a piecewise-linear curve that bends as the trials allow."""
    levels, ranks = np.unique(values, return_inverse=True)
    knots = int(np.clip(len(values) // 4, 3, 8))
    if not ordered or len(levels) <= knots:
        return np.eye(len(levels))[ranks]
    return np.maximum(0, 1 - np.abs(ranks[:, None] * (knots - 1) / ranks.max() - np.arange(knots)))


def _span(columns: np.ndarray) -> np.ndarray:
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, sizes > 1e-8]


def _fit(span: np.ndarray, left: np.ndarray, freedom: int) -> tuple[float, float]:
    """The sum of squares that the columns explain beyond chance, and its p-value."""
    used, explained = span.shape[1], float(np.square(span.T @ left).sum())
    if not 0 < used < freedom or explained < 1e-9:
        return 0.0, 1.0
    noise = max(float(left @ left) - explained, 1e-12) / (freedom - used)
    return max(0.0, explained - used * noise), float(fdtrc(used, freedom - used, explained / used / noise))
