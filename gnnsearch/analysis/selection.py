"""Which trials give a cell its score, and how the cells of a dataset stand against each other.

This is the only reader of test results, so what it withholds cannot appear in any table or plot.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from statistics import fmean
from typing import Literal, TypeAlias

import numpy as np

from gnnsearch.analysis.estimates import CONFIDENCE, Estimate, Scored, difference, estimate, holm
from gnnsearch.data.graph import TEST, TRAIN
from gnnsearch.search.ensemble import joint, joint_val, own_entries
from gnnsearch.search.record import CellRecord, DatasetRecord, SweepRecord, TrialRecord, top
from gnnsearch.training.averaging import margins, score
from gnnsearch.training.problem import HeldOut

Standing: TypeAlias = Literal["best", "tie", "worse", "better", ""]
PAPER_FIGURES = {
    "last_epoch": lambda curves: curves[:, -1].mean(),
    "max_mean_curve": lambda curves: curves.mean(axis=0).max(),
    "mean_fold_max": lambda curves: curves.max(axis=1).mean(),
}


@dataclass(frozen=True, kw_only=True)
class Pick:
    """The trials that answer for one repeat, best first, and the validation score of their average."""

    repeat: int
    members: list[TrialRecord]
    val: float

    @property
    def trial(self) -> TrialRecord:
        return self.members[0]


@dataclass(frozen=True, eq=False, kw_only=True)
class CellResult:
    """A cell with its winner and, unless they are withheld, its test results."""

    cell: CellRecord
    data: DatasetRecord
    trials: list[TrialRecord]
    ensemble: int
    """How many trials were to be averaged."""
    members: list[TrialRecord]
    """The best trials by mean validation score, best first: those that `predict` averages."""
    picks: list[Pick] = field(default_factory=list)
    val: float = float("nan")
    """The mean validation score of the members' average. In a nested cell, that of each split's own pick."""
    answers: list[Scored] = field(default_factory=list)
    test: Estimate | None = None
    majority: float | None = None
    """The test score of always answering the commonest training class."""
    paper_figures: dict[str, float] = field(default_factory=dict)
    standing: Standing = ""
    """`best` on validation in its dataset, or how its test score compares with that cell's."""
    p: float | None = None
    """Of that comparison, adjusted for the number of cells."""

    @property
    def winner(self) -> TrialRecord | None:
        return self.members[0] if self.members else None

    @property
    def averaged(self) -> int:
        """How many trials each repeat's score averages. The fewest, if the splits of a nested search differ."""
        return min((len(pick.members) for pick in self.picks), default=0)

    @property
    def per_split(self) -> bool:
        """Whether each split picks its own trial. The mean over splits has seen test items if they differ."""
        tests = self.data.splits == TEST
        return self.cell.nested or bool((tests != tests[0]).any())

    @property
    def note(self) -> str:
        """Why the score is missing or incomplete."""
        if self.cell.skipped:
            return f"n/a: {self.cell.skipped}"
        if self.winner is None:
            return "no finished trial"
        repeats, notes = len(self.data.splits), []
        if len(self.picks) < repeats:
            notes.append(f"only {len(self.picks)} of {repeats} splits finished")
        if self.averaged < self.ensemble:
            where = " on some splits" if any(len(pick.members) > self.averaged for pick in self.picks) else ""
            notes.append(f"only {self.averaged} of the {self.ensemble} trials to average finished{where}")
        return "; ".join(notes)


def cell_results(record: SweepRecord) -> list[CellResult]:
    """Every cell's result, in the sweep's order."""
    trials = defaultdict(list)
    for trial in sorted(record.trials, key=lambda trial: trial.number):
        trials[trial.cell].append(trial)
    results = [_select(cell, trials[cell.name], record) for cell in record.cells]
    if record.revealed:
        results = [_tested(result, record) if result.picks else result for result in results]
    ranked = {result.cell.name: result for group in by_dataset(results).values() for result in _ranked(group)}
    return [ranked.get(result.cell.name, result) for result in results]


def by_dataset(results: list[CellResult]) -> dict[str, list[CellResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.cell.dataset].append(result)
    return dict(groups)


def leaders(results: list[CellResult]) -> list[CellResult]:
    """The cell that validation chooses in each dataset."""
    return [result for result in results if result.standing == "best"]


def asked_figures(record: SweepRecord) -> list[str]:
    return list(record.sweep.get("evaluate", {}).get("also_report") or ())


def _select(cell: CellRecord, trials: list[TrialRecord], record: SweepRecord) -> CellResult:
    data, size, read = record.datasets[cell.dataset], record.ensemble, cache(record.validation)
    result = CellResult(cell=cell, data=data, trials=trials, ensemble=size, members=top(trials, size))
    if not result.members:
        return result

    def pick(repeat: int, members: list[TrialRecord]) -> Pick:
        val = joint_val(members, read, repeat, labels=data.labels, splits=data.splits, metric=data.metric)
        return Pick(repeat=repeat, members=members, val=val)

    repeats = range(len(data.splits))
    overall = [] if cell.nested else [pick(repeat, result.members) for repeat in repeats]
    picks = [pick(r, chosen) for r in repeats if (chosen := top(trials, size, r))] if result.per_split else overall
    return replace(result, picks=picks, val=fmean(pick.val for pick in overall or picks))


def _tested(result: CellResult, record: SweepRecord) -> CellResult:
    data, picked = result.data, {trial.number: trial for pick in result.picks for trial in pick.members}
    held = {number: record.held_out(trial) for number, trial in picked.items()}
    answers = [_answers(pick, held, data) for pick in result.picks]
    curves = [found[p.trial.row(p.repeat)] for p in result.picks if (found := held[p.trial.number].curves) is not None]
    return replace(
        result,
        answers=answers,
        test=estimate(answers, data.labels, data.metric),
        majority=fmean(_majority(data, pick.repeat) for pick in result.picks),
        paper_figures=_paper_figures(curves, asked_figures(record)) if len(curves) == len(answers) else {},
    )


def _answers(pick: Pick, held: dict[int, HeldOut], data: DatasetRecord) -> Scored:
    tests, repeat = data.splits == TEST, pick.repeat
    items = np.flatnonzero(tests[repeat])
    if len(pick.members) > 1:
        mean = joint(pick.members, lambda number: np.asarray(held[number].probabilities), tests, repeat)
        together = score(mean, data.labels[items], data.metric)
        return Scored(repeat=repeat, score=together, items=items, predicted=mean.argmax(axis=1), margin=margins(mean))
    alone, own = held[pick.trial.number], own_entries(pick.trial, tests, repeat)
    return Scored(
        repeat=repeat,
        score=float(alone.scores[pick.trial.row(repeat)]),
        items=items,
        predicted=alone.predicted[own],
        margin=None if alone.margin is None else alone.margin[own],
    )


def _majority(data: DatasetRecord, repeat: int) -> float:
    truth = data.labels[data.splits[repeat] == TEST]
    guess = np.zeros((len(truth), len(data.classes)), np.float32)
    guess[:, np.bincount(data.labels[data.splits[repeat] == TRAIN]).argmax()] = 1
    return score(guess, truth, data.metric)


def _paper_figures(curves: list[np.ndarray], names: list[str]) -> dict[str, float]:
    epochs = max(map(len, curves))
    padded = np.array([np.pad(curve, (0, epochs - len(curve)), mode="edge") for curve in curves], dtype=float)
    return {name: float(PAPER_FIGURES[name](padded)) for name in names}


def _ranked(group: list[CellResult]) -> list[CellResult]:
    """Tests each cell against the one that validation chose, which the test scores had no say in."""
    finished = [result for result in group if result.winner]
    if not finished:
        return []
    leader = max(finished, key=lambda result: (result.val, result.winner and result.winner.key))
    ranked = [replace(leader, standing="best")]
    if leader.test:
        gaps = [(r, difference(r.test, leader.test, paired=True)) for r in finished if r.test and r is not leader]
        for (result, gap), p in zip(gaps, holm([gap.p for _, gap in gaps]), strict=True):
            standing: Standing = "tie" if p >= 1 - CONFIDENCE else "better" if gap.mean > 0 else "worse"
            ranked.append(replace(result, standing=standing, p=p))
    return ranked
