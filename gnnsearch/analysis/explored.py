"""What a search explored on one dataset: its scored trials, and the options that varied among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gnnsearch.analysis import words
from gnnsearch.analysis.selection import CellResult
from gnnsearch.search.record import TrialRecord


@dataclass(frozen=True, eq=False, kw_only=True)
class Axis:
    """One option across the trials."""

    name: str
    values: np.ndarray
    """float64 [trials]: the number, or an index into `levels`; NaN where the option is inactive."""
    levels: tuple[str, ...]
    """The choices in words; empty for a range."""
    ordered: bool
    log: bool
    owners: np.ndarray
    """str [trials]: the feature or model that the option belongs to there. `dim` means one thing under each."""

    @property
    def active(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def condition(self) -> str:
        """The alternatives under which the option exists, unless it always does."""
        return "" if self.active.all() else ", ".join(dict.fromkeys(self.owners[self.active].tolist()))


@dataclass(frozen=True, eq=False, kw_only=True)
class Explored:
    """Pruned trials count, with their score when stopped: leaving them out would hide what makes a trial bad."""

    trials: list[TrialRecord]
    scores: np.ndarray
    axes: list[Axis]


def explored(results: list[CellResult]) -> Explored:
    """Pools the cells of one dataset."""
    trials = [t for result in results for t in result.trials if t.status != "failed" and np.isfinite(t.val_mean)]
    names = words.in_order(name for result in results for name in (*result.cell.compare, *result.cell.searched))
    axes = [_axis(name, trials, [result.cell.searched.get(name, {}) for result in results]) for name in names]
    varied = [axis for axis in axes if len(np.unique(axis.values[axis.active])) > 1]
    return Explored(trials=trials, scores=_levelled(trials), axes=varied)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _levelled(trials: list[TrialRecord]) -> np.ndarray:
    """Validation scores. A nested trial ran one split, so how easy that split is comes out of its score."""
    scores = np.array([trial.val_mean for trial in trials])
    repeats = np.array([-1 if trial.repeat is None else trial.repeat for trial in trials])
    levelled = scores.copy()
    for repeat in np.unique(repeats[repeats >= 0]):
        levelled[repeats == repeat] += scores[repeats >= 0].mean() - scores[repeats == repeat].mean()
    return levelled


def _axis(name: str, trials: list[TrialRecord], spaces: list[dict[str, Any]]) -> Axis:
    found = {place: trial.params[name] for place, trial in enumerate(trials) if name in trial.params}
    ordered = all(map(is_number, found.values()))
    values, levels = np.full(len(trials), np.nan), []
    if ordered and any("min" in space for space in spaces):
        values[list(found)] = list(found.values())
    else:
        levels = list(dict.fromkeys(map(words.shown, sorted(found.values()) if ordered else found.values())))
        values[list(found)] = [levels.index(words.shown(value)) for value in found.values()]
    section, dot, _ = name.partition(".")
    return Axis(
        name=name,
        values=values,
        levels=tuple(levels),
        ordered=ordered,
        log=not levels and any(space.get("log") for space in spaces) and all(v > 0 for v in found.values()),
        owners=np.array([str(trial.params.get(section, "")) if dot else "" for trial in trials]),
    )
