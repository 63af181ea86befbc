"""Starting a search from the trials of an earlier one."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from gnnsearch.errors import InputError
from gnnsearch.search.journal import frozen
from gnnsearch.search.record import TrialRecord
from gnnsearch.search.sampling import Sampler
from gnnsearch.spec.cells import Cell
from gnnsearch.spec.space import Question, Space, like

FAVOURITES = 5


def favourites(earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> list[dict[str, Any]]:
    """The best earlier configurations that the cell can hold. They take at most half of the budget."""
    completed = (trial for trial in _relevant(earlier, cell, repeat) if trial.status == "completed")
    chosen: dict[str, dict[str, Any]] = {}
    for trial in sorted(completed, key=lambda trial: (trial.val_mean, trial.key), reverse=True):
        with suppress(InputError, ValidationError):
            chosen.setdefault(*_nearest(trial.params, cell.space))
        if len(chosen) >= min(FAVOURITES, (cell.trials + 1) // 2):
            break
    return list(chosen.values())


def teach(sampler: Sampler, earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> None:
    """Shows the sampler the earlier trials that lie in its space. They guide it, but can never win."""
    for trial in _relevant(earlier, cell, repeat):
        if trial.status != "failed" and (point := sampler.locate(trial.params)):
            sampler.remember(frozen(trial, point.answers))


def sampler_seed(seed: int, earlier: Sequence[TrialRecord]) -> int:
    """Another seed after a warm start, which would otherwise draw the earlier search's random points again."""
    return zlib.crc32("".join(sorted(trial.key for trial in earlier)).encode(), seed)


def _relevant(earlier: Sequence[TrialRecord], cell: Cell, repeat: int | None) -> list[TrialRecord]:
    """The latest trial of each configuration that agrees with the cell; from the same dataset, if any is.

    A nested search learns only from its own repeat, since other repeats validate on its test items.
    """
    usable = [trial for trial in earlier if repeat is None or trial.repeat == repeat]
    agreeing = [t for t in usable if all(t.params.get(flat) == value for flat, value in cell.compare.items())]
    same_data = [trial for trial in agreeing if f"{trial.cell}/".startswith(f"{cell.dataset}/")]
    # A trial that ran to its end says more than a later one that was stopped.
    ordered = sorted(same_data or agreeing, key=lambda trial: trial.status == "completed")
    return list({trial.key: trial for trial in ordered}.values())


def _nearest(params: Mapping[str, Any], space: Space) -> tuple[str, dict[str, Any]]:
    """The key and the choices of the point with these parameters, moving numbers into the space if need be.

    A number moves up if it can, since a size that the dataset capped came from a larger choice.
    """
    chosen = {}

    def choose(question: Question) -> Any:
        try:
            value = like(params)(question)
        except InputError:
            wanted = params[question.flat]
            numbers = [value for value in question.dimension.extremes if type(value) in (int, float)]
            if type(wanted) not in (int, float) or not numbers:
                raise
            value = min((number for number in numbers if number >= wanted), default=max(numbers))
        chosen[question.flat] = to_jsonable_python(value)
        return value

    return space.draw(choose).key, chosen
