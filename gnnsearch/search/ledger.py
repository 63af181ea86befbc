"""The state of a running search: what to try next, what to stop, and what has ended."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import fmean
from typing import Protocol, TypeAlias

from gnnsearch.search.export import Exporter
from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.journal import Journal, frozen
from gnnsearch.search.messages import Order, Report
from gnnsearch.search.record import Curve, Status, TrialRecord, top
from gnnsearch.search.sampling import Proposal, Sampler
from gnnsearch.search.stopping import Stopper
from gnnsearch.search.warm import favourites, sampler_seed, teach
from gnnsearch.spec.cells import Cell
from gnnsearch.spec.plan import Plan

Leaders: TypeAlias = dict[tuple[str, int | None], list[TrialRecord]]
"""Each cell's best trials, as many as are averaged: on each repeat, and overall (None)."""


class Watcher(Protocol):
    """Whoever shows a search to the user."""

    def started(self, earlier: Sequence[TrialRecord], total: int) -> None: ...
    def trial_ended(self, trial: TrialRecord) -> None: ...
    def stages(self, running: dict[str, tuple[str, int, int]]) -> None: ...


@dataclass(eq=False)
class _Study:
    """One budget with its own sampler and scheduler: a cell or, in a nested search, one repeat of it."""

    cell: Cell
    repeat: int | None
    id: int
    sampler: Sampler
    stopper: Stopper
    used: int = 0


@dataclass(eq=False)
class _Running:
    study: _Study
    proposal: Proposal
    reports: dict[int, float] = field(default_factory=dict)


class Ledger:
    """Resumes from the journal, hands out orders and takes reports. It does not care who runs the trials."""

    def __init__(self, plan: Plan, folder: SweepFolder, watcher: Watcher, earlier: Sequence[TrialRecord] = ()) -> None:
        """`earlier` are the trials of another sweep to start warm from."""
        self.journal = Journal(folder.journal, writing=True)
        self._plan, self._folder, self._watcher = plan, folder, watcher
        self._exporter = Exporter(folder, plan)
        self._running: dict[int, _Running] = {}
        self._ensemble = plan.sweep.evaluate.ensemble
        self._leaders: Leaders = {}
        studies = list(self._studies(earlier))
        ended = self.journal.trials()
        for trial in ended:
            self._leaders |= self._leads(trial)
        for (_, repeat), leaders in self._leaders.items():
            if repeat is None:
                self._exporter.publish(leaders)
        taken = {trial.number for trial in ended}
        self._numbers = (number for number in count() if number not in taken)
        self._open = deque(sorted((s for s in studies if s.used < s.cell.trials), key=lambda study: study.used))
        watcher.started(ended, len(ended) + self.unstarted)

    @property
    def unstarted(self) -> int:
        return sum(study.cell.trials - study.used for study in self._open)

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def done(self) -> bool:
        return not self._open and not self._running

    def order(self) -> Order | None:
        """The next trial. Cells take turns, so that a sweep that is cut short has treated them alike."""
        while self._open:
            study = self._open.popleft()
            if (proposal := study.sampler.propose()) is None:
                continue
            study.used += 1
            if study.used < study.cell.trials:
                self._open.append(study)
            number = next(self._numbers)
            self._running[number] = _Running(study, proposal)
            leaders = self._leaders.get((study.cell.name, None), [])
            return Order(
                number=number,
                dataset=study.cell.dataset,
                repeat=study.repeat,
                configuration=proposal.configuration.to_json(),
                rungs=study.stopper.rungs if proposal.configuration.model.parts[0].trains else [],
                bar=leaders[-1].val_mean if len(leaders) == self._ensemble else -1.0,
                averaged=self._ensemble > 1,
            )
        return None

    def report(self, number: int, report: Report) -> bool:
        """Takes a trial's report, and says whether the trial goes on."""
        running = self._running[number]
        stopper = running.study.stopper
        if report.error:
            self._end(number, "failed", report)
            return False
        val = fmean(report.val)
        # A trial that ends early keeps its score, and later trials must measure up to it at the rungs that it missed.
        missed = [rung for rung in stopper.rungs if rung >= report.epoch] if report.epoch else []
        rungs = missed if report.finished else [report.epoch]
        running.reports |= dict.fromkeys(rungs, val)
        decisions = [stopper.goes_on(number, rung, val) for rung in rungs]
        if not report.finished and (all(decisions) or running.proposal.favoured):
            return True
        self._end(number, "completed" if report.finished else "pruned", report)
        return False

    def _end(self, number: int, status: Status, report: Report) -> None:
        running = self._running.pop(number)
        study, configuration = running.study, running.proposal.configuration
        reports: Curve = sorted(running.reports.items())
        trial = TrialRecord(
            number=number,
            cell=study.cell.name,
            key=configuration.key,
            status=status,
            params=configuration.params,
            repeat=study.repeat,
            epochs=report.epoch,
            ended=time.time(),
            reports=reports,
            **{name: getattr(report, name) for name in ("val", "seconds", "error", "curves", "details", "host")},
        )
        leads = self._leads(trial)
        wins = (trial.cell, None) in leads
        # Files come first: once the journal names a trial, all that it needs must be there.
        if leads and report.held_out:
            self._folder.write_held_out(number, report.held_out)
        if leads and report.validation is not None:
            self._folder.write_validation(number, report.validation)
        if wins and report.bundle:
            self._exporter.stage(trial, study.cell.dataset, configuration, report.bundle)
        entry = frozen(trial, running.proposal.answers)
        self.journal.append(study.id, entry)
        if wins:
            self._exporter.publish(leads[trial.cell, None])
        self._leaders |= leads
        study.sampler.withdraw(running.proposal)
        study.sampler.remember(entry, trial.key)
        self._watcher.trial_ended(trial)

    def _leads(self, trial: TrialRecord) -> Leaders:
        """The new leaders, wherever the trial is among them."""
        repeats = range(len(trial.val)) if trial.repeat is None else [trial.repeat]
        titles = [(trial.cell, repeat) for repeat in (None, *repeats)]
        ranked = {title: top([*self._leaders.get(title, []), trial], self._ensemble, title[1]) for title in titles}
        return {title: leaders for title, leaders in ranked.items() if any(leader is trial for leader in leaders)}

    def _studies(self, earlier: Sequence[TrialRecord]) -> Iterator[_Study]:
        evaluate, search = self._plan.sweep.evaluate, self._plan.sweep.search
        seed = sampler_seed(search.seed, earlier)
        for cell in (cell for cell in self._plan.cells if not cell.skipped):
            epochs = max(cell.space.seen("train.epochs"), default=1)
            for repeat in range(evaluate.repeats) if evaluate.nested else [None]:
                name = cell.name if repeat is None else f"{cell.name} (repeat {repeat})"
                first = [*search.start, *favourites(earlier, cell, repeat)]
                sampler = Sampler(cell.space, search.method, seed=seed, name=name, budget=cell.trials, first=first)
                teach(sampler, earlier, cell, repeat)
                study = _Study(cell, repeat, self.journal.study(name), sampler, Stopper(search.scheduler, epochs))
                for trial, entry in self.journal.history(study.id):
                    sampler.remember(entry, trial.key)
                    study.stopper.replay(trial.number, trial.reports)
                    study.used += 1
                yield study
