"""Which options mattered, and which ranges were too narrow."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class Fit(NamedTuple):
    span: np.ndarray
    gain: float
    """The sum of squares explained beyond chance."""
    p: float


def importances(search: Explored) -> list[Importance]:
    """Forward selection, most important first.

    A conditional option is centred within the trials that have it, so it gets no credit for its parent's effect,
    and is measured within them, so it loses none for being rare. Once a named choice clearly matters, a later option
    may act differently under each of its values: `aggr` can help one feature as much as it harms another.
    """
    if len(search.trials) < FEWEST_TRIALS or len(search.axes) < 2 or np.ptp(search.scores) < 1e-12:
        return []
    taken = np.full((len(search.scores), 1), len(search.scores) ** -0.5)
    scores, waiting, found = search.scores / search.scores.std(), list(search.axes), []
    choice: Axis | None = None
    while waiting:
        level = (1 - CONFIDENCE) / len(waiting) / (2 if choice else 1)
        fits = {axis: _best_fit(axis, choice, scores, taken, level) for axis in waiting}
        axis, fit = max(fits.items(), key=lambda item: item[1].gain)
        effect = float(search.scores.std() * np.sqrt(fit.gain / axis.active.sum()))
        found.append(Importance(axis=axis, effect=effect, clear=fit.p < level))
        waiting.remove(axis)
        if fit.gain > 0:
            taken = np.hstack([taken, fit.span])
        if choice is None and fit.p < level and not axis.ordered:
            choice = axis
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


def _best_fit(axis: Axis, choice: Axis | None, scores: np.ndarray, taken: np.ndarray, level: float) -> Fit:
    """One effect for all values of the choice, unless one for each is clear and has more evidence."""
    plain = _fit(_effects(axis, axis.owners), scores, taken)
    if choice is None:
        return plain
    apart = _fit(_effects(axis, np.char.add(axis.owners, choice.values.astype(str))), scores, taken)
    return apart if apart.p < level and apart.p <= plain.p else plain


def _effects(axis: Axis, groups: np.ndarray) -> np.ndarray:
    """Columns that span the option's possible effects, separately in each group of trials."""
    blocks = []
    for group in np.unique(groups[axis.active]):
        rows = axis.active & (groups == group)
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


def _fit(columns: np.ndarray, scores: np.ndarray, taken: np.ndarray) -> Fit:
    """What the columns add to the orthonormal ones already taken."""
    columns = columns - taken @ (taken.T @ columns)
    squares, directions = np.linalg.eigh(columns.T @ columns)
    span = columns @ (directions[:, squares > 1e-8] / np.sqrt(squares[squares > 1e-8]))
    left = scores - taken @ (taken.T @ scores)
    used, explained = span.shape[1], float(np.square(span.T @ left).sum())
    freedom = len(scores) - taken.shape[1] - used
    if used == 0 or freedom < 1 or explained < 1e-9:
        return Fit(span, 0.0, 1.0)
    noise = max(float(left @ left) - explained, 1e-12) / freedom
    return Fit(span, max(0.0, explained - used * noise), float(fdtrc(used, freedom, explained / used / noise)))
