"""Which trials give a cell its score, and how the cells of a dataset stand against each other.

This is the only reader of test results, so what it withholds cannot appear in any table or plot.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal, TypeAlias

import numpy as np

from gnnsearch.analysis.estimates import CONFIDENCE, Estimate, Scored, difference, estimate, f1_by_class, holm
from gnnsearch.data.graph import TEST, TRAIN
from gnnsearch.search.record import CellRecord, DatasetRecord, SweepRecord, TrialRecord, best
from gnnsearch.training.problem import HeldOut

Standing: TypeAlias = Literal["best", "tie", "worse", "better", ""]
PAPER_FIGURES = {
    "last_epoch": lambda curves: curves[:, -1].mean(),
    "max_mean_curve": lambda curves: curves.mean(axis=0).max(),
    "mean_fold_max": lambda curves: curves.max(axis=1).mean(),
}


@dataclass(frozen=True, kw_only=True)
class Pick:
    """The trial that answers for one repeat."""

    repeat: int
    trial: TrialRecord

    @property
    def row(self) -> int:
        """Where the trial keeps this repeat: a nested trial has only the one."""
        return self.repeat if self.trial.repeat is None else 0

    @property
    def val(self) -> float:
        return self.trial.val[self.row]


@dataclass(frozen=True, eq=False, kw_only=True)
class CellResult:
    """A cell with its winner and, unless they are withheld, its test results."""

    cell: CellRecord
    data: DatasetRecord
    trials: list[TrialRecord]
    winner: TrialRecord | None
    picks: list[Pick]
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
    def val(self) -> float:
        """The winner's mean validation score. A nested cell has a winner for each split, and this is their mean."""
        if self.winner is None:
            return float("nan")
        return fmean(pick.val for pick in self.picks) if self.cell.nested else self.winner.val_mean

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
        repeats = len(self.data.splits)
        return f"only {len(self.picks)} of {repeats} splits finished" if len(self.picks) < repeats else ""


def cell_results(record: SweepRecord) -> list[CellResult]:
    """Every cell's result, in the sweep's order."""
    trials = defaultdict(list)
    for trial in sorted(record.trials, key=lambda trial: trial.number):
        trials[trial.cell].append(trial)
    results = [_select(cell, record.datasets[cell.dataset], trials[cell.name]) for cell in record.cells]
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


def _select(cell: CellRecord, data: DatasetRecord, trials: list[TrialRecord]) -> CellResult:
    result = CellResult(cell=cell, data=data, trials=trials, winner=best(trials), picks=[])
    repeats = range(len(data.splits))
    chosen = [best(trials, repeat) for repeat in repeats] if result.per_split else [result.winner] * len(repeats)
    return replace(result, picks=[Pick(repeat=r, trial=trial) for r, trial in enumerate(chosen) if trial])


def _tested(result: CellResult, record: SweepRecord) -> CellResult:
    data, picked = result.data, {pick.trial.number: pick.trial for pick in result.picks}
    held = {number: record.held_out(trial) for number, trial in picked.items()}
    answers = [_answers(pick, held[pick.trial.number], data) for pick in result.picks]
    curves = [found[pick.row] for pick in result.picks if (found := held[pick.trial.number].curves) is not None]
    return replace(
        result,
        answers=answers,
        test=estimate(answers, data.labels, data.metric),
        majority=fmean(_majority(data, pick.repeat) for pick in result.picks),
        paper_figures=_paper_figures(curves, asked_figures(record)) if len(curves) == len(answers) else {},
    )


def _answers(pick: Pick, held: HeldOut, data: DatasetRecord) -> Scored:
    items = np.flatnonzero(data.splits[pick.repeat] == TEST)
    start = np.count_nonzero(data.splits[: pick.row] == TEST)
    own = slice(start, start + len(items))
    return Scored(
        repeat=pick.repeat,
        score=float(held.scores[pick.row]),
        items=items,
        predicted=held.predicted[own],
        margin=None if held.margin is None else held.margin[own],
    )


def _majority(data: DatasetRecord, repeat: int) -> float:
    if data.metric == "roc_auc":
        return 0.5
    truth = data.labels[data.splits[repeat] == TEST]
    guess = np.full_like(truth, np.bincount(data.labels[data.splits[repeat] == TRAIN]).argmax())
    if data.metric == "accuracy":
        return float((truth == guess).mean())
    f1, counts = f1_by_class(truth, guess)
    return float(f1[counts > 0].mean())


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
