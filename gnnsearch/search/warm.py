"""Starting a search from the trials of an earlier one."""

from collections.abc import Sequence
from typing import Any

from gnnsearch.search.journal import frozen
from gnnsearch.search.record import TrialRecord
from gnnsearch.search.sampling import Sampler
from gnnsearch.spec.cells import Cell

FAVOURITES = 5


def favourites(earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> list[dict[str, Any]]:
    """The best earlier configurations, to be trained again. They take at most half of the budget."""
    completed = (trial for trial in _relevant(earlier, cell, repeat) if trial.status == "completed")
    ranked = sorted(completed, key=lambda trial: (trial.val_mean, trial.key), reverse=True)
    distinct = {trial.key: trial.params for trial in ranked}
    return list(distinct.values())[: min(FAVOURITES, (cell.trials + 1) // 2)]


def teach(sampler: Sampler, earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> None:
    """Shows the sampler the earlier trials that lie in its space. They guide it, but can never win."""
    for trial in _relevant(earlier, cell, repeat):
        if trial.status != "failed" and (point := sampler.locate(trial.params)):
            sampler.remember(frozen(trial, point.answers))


def _relevant(earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> list[TrialRecord]:
    """Trials of the same cell or, if the cells have changed, those that agree with this one.

    A nested search learns only from its own repeat, since other repeats validate on its test items.
    """
    usable = [trial for trial in earlier if repeat is None or trial.repeat == repeat]
    agreeing = [trial for trial in usable if all(trial.params.get(flat) == v for flat, v in cell.compare.items())]
    same_data = [trial for trial in agreeing if f"{trial.cell}/".startswith(f"{cell.dataset}/")]
    return same_data or agreeing
