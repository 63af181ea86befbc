"""One night's sweep, match and verdicts. It does not care who runs the trials."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import Any, TypeAlias, get_args

import numpy as np

from gnnsearch.analysis.promotion import LEVEL
from gnnsearch.analysis.words import listed
from gnnsearch.data.graph import Dataset
from gnnsearch.data.splits import SplitOptions
from gnnsearch.errors import InputError
from gnnsearch.search.folder import SweepFolder, differences, slug
from gnnsearch.search.record import SweepRecord, TrialRecord
from gnnsearch.spec.plan import Plan, make_plan
from gnnsearch.spec.sections import Evaluate
from gnnsearch.spec.sweep import Sweep
from gnnsearch.tracking.runs import key
from gnnsearch.workflows.concluding import unfinished_cells
from gnnsearch.workflows.membership import Members, kept_splits, write_members
from gnnsearch.workflows.night_changes import data_changes, sweep_changes
from gnnsearch.workflows.night_match import match_plan, reseeded
from gnnsearch.workflows.night_verdict import Judge
from gnnsearch.workflows.nights import Nights, Ruling, Status, Verdict, lineage
from gnnsearch.workflows.sweeping import earlier_trials

WARM_NIGHTS = 3
EXIT_STATUS = {"regression": 3, "failed": 1}

Runner: TypeAlias = Callable[[Plan, SweepFolder, Sequence[TrialRecord]], None]
"""Runs the trials that a folder lacks, starting warm from some earlier ones."""


class Night:
    def __init__(self, sweep: Sweep, nights: Nights, day: date) -> None:
        """Loads and splits the data, and writes nothing. Raises InputError if it cannot follow the earlier nights."""
        if sweep.evaluate.ensemble > 1:
            raise (sweep.place / "evaluate" / "ensemble").error(
                "a nightly's champion is one configuration, so it cannot average trials; use --set evaluate.ensemble=1"
            )
        self.nights, self.day, self.folder = nights, day, nights.folder(day)
        self._judged = nights.judged(before=day)
        self._alone = len(sweep.datasets) == 1
        self._lineages = {name: lineage(self._judged, name, alone=self._alone) for name in sweep.datasets}
        self._reigning = {
            name: champion for name, line in self._lineages.items() if line and (champion := line[-1][2].champion)
        }
        self._members = {
            name: Members.read(nights.folder(line[-1][0]), line[-1][1]) for name, line in self._lineages.items() if line
        }
        self.plan = reseeded(make_plan(sweep, self._split), day)

    def play(self, run: Runner, command: str) -> None:
        """Runs or resumes the search and then the match. The night's folder must have been begun."""
        match = self.nights.match(self.day)
        if not match.manifest.exists():  # The match fixes the challengers, so the search cannot go on after it.
            members = {n: Members.of(p.dataset, p.splits, self._members.get(n)) for n, p in self.plan.problems.items()}
            write_members(self.folder, members)
            run(self.plan, self.folder, self._warm_start)
        plan = match_plan(self.plan, self.folder.read(), self.nights, self._reigning, self.day)
        match.begin(plan, command)
        run(plan, match, ())

    def status(self, *, accept: bool = False) -> Status:
        """Judges the match that `play` has run."""
        searched, match = self.folder.read(), self.nights.match(self.day).read()
        verdicts = {name: self._judge(name, searched, match).verdict(accept=accept) for name in self.plan.problems}
        rulings: list[Ruling] = [verdict.outcome for verdict in verdicts.values()]
        lines = self._verdict_lines(verdicts)
        if cells := unfinished_cells(searched):
            errors = [f" The first failure: {t.error}" for t in searched.trials if t.error and t.cell in cells]
            lines.append(f"No trial finished in {listed(cells)}.{''.join(errors[:1])}")
            rulings.append("failed")
        changes = self._changes()
        if self._judged:
            last = self._judged[-1].date
            lines.append(f"Changed since {last}: {'; '.join(changes)}." if changes else f"No change since {last}.")
        outcome = min(rulings, key=get_args(Ruling).index)
        return Status(
            date=self.day,
            outcome=outcome,
            exit_status=EXIT_STATUS.get(outcome, 0),
            summary="\n".join(lines),
            changes=changes,
            datasets=verdicts,
        )

    @cached_property
    def _warm_start(self) -> list[TrialRecord]:
        """Each dataset's latest sound nights, oldest first. Scores on broken data would mislead the search."""
        days: dict[date, set[str]] = {}
        for line in self._lineages.values():
            sound = [(day, name, v) for day, name, v in line if v.outcome != "regression" or _crowns(v, day)]
            for day, name, _ in sound[-WARM_NIGHTS:]:
                days.setdefault(day, set()).add(name)
        trials = [t for day in sorted(days) for t in _trials_on(self.nights.folder(day).read(), days[day])]
        return trials or earlier_trials(self.plan.sweep)

    def _judge(self, dataset: str, searched: SweepRecord, match: SweepRecord) -> Judge:
        sweep = self.plan.sweep
        return Judge(
            nights=self.nights,
            day=self.day,
            match=match,
            dataset=dataset,
            reigning=self._reigning.get(dataset),
            model=key(sweep.name if self._alone else f"{sweep.name}-{slug(dataset)}"),
            level=LEVEL / len(self.plan.problems),
            tolerance=sweep.nightly.tolerance,
            tried=max(1, len({trial.key for trial in [*self._warm_start, *_trials_on(searched, {dataset})]})),
        )

    def _verdict_lines(self, verdicts: dict[str, Verdict]) -> list[str]:
        if self._alone:
            return [verdict.summary for verdict in verdicts.values()]
        kept = [name for name, verdict in verdicts.items() if verdict.outcome == "kept"]
        lines = [f"{name}: {verdict.summary}" for name, verdict in verdicts.items() if name not in kept]
        return lines + ([f"The champion stays on {listed(kept)}."] if kept else [])

    def _changes(self) -> list[str]:
        changes = sweep_changes(self.nights.folder(self._judged[-1].date), self.folder) if self._judged else []
        for name, line in self._lineages.items():
            for day, name_then, _ in line[-1:]:
                changes += data_changes(self.nights.folder(day), name_then, self.folder, name)
        return changes

    def _split(self, dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
        if line := self._lineages[dataset.name]:
            last = self.nights.folder(line[-1][0])
            before = Evaluate.model_validate(last.read_manifest()["sweep"]["evaluate"])
            if changes := differences(_scoring(before, dataset), _scoring(options, dataset)):
                raise InputError(
                    f"{'; '.join(changes)}: the splits and the metric must stay as they were on earlier nights. Begin "
                    f"a new series with --set name=NEW --set search.warm_start={last.path.absolute()}"
                )
        return kept_splits(self._members.get(dataset.name), dataset, options, seed)


def _scoring(evaluate: SplitOptions, dataset: Dataset) -> dict[str, Any]:
    """The settings under whose other values no score could be compared with the champion's."""
    values = evaluate.resolved(dataset.outline).model_dump(mode="json")
    return {name: values[name] for name in SplitOptions.model_fields} | {"metric": values["metric"] or dataset.metric}


def _crowns(verdict: Verdict, day: date) -> bool:
    return bool(verdict.champion and verdict.champion.promoted.date == day)


def _trials_on(record: SweepRecord, datasets: set[str]) -> list[TrialRecord]:
    cells = {cell.name for cell in record.cells if cell.dataset in datasets}
    return [trial for trial in record.trials if trial.cell in cells]
