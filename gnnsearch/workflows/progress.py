"""A running sweep at the terminal: a live display, or plain lines when the output is piped."""

import math
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn

from gnnsearch.search.record import TrialRecord

LINE_SECONDS = 5
"""Piped output gets a line for each new best and each new kind of failure, and otherwise one this often."""


class Display:
    def __init__(self, console: Console, datasets: dict[str, str]) -> None:
        """`datasets` gives each cell's dataset."""
        self._console, self._datasets = console, datasets
        self.deadline = math.inf
        """When the sweep will be ended, on the monotonic clock."""
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(20),
            TextColumn("{task.fields[note]}", markup=False),
        )
        self._bars = Progress(SpinnerColumn(), *columns, console=console, transient=True, disable=not self._live)
        self._bar = self._bars.add_task("starting", total=None, note="")
        self._stages: dict[str, TaskID] = {}
        self._best: dict[str, float] = {}
        self._errors: set[str] = set()
        self._done = self._total = self._earlier = 0
        self._began = self._printed = time.monotonic()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._bars.stop()

    @property
    def _live(self) -> bool:
        return self._console.is_terminal or self._console.is_jupyter

    def started(self, earlier: Sequence[TrialRecord], total: int) -> None:
        self._done = self._earlier = len(earlier)
        self._total = total
        for trial in earlier:
            self._improves(trial)
        if earlier:
            self._console.print(f"Resuming after {len(earlier):,} finished trials.")

    def trial_ended(self, trial: TrialRecord) -> None:
        if self._done == self._earlier:  # Start-up says nothing of the pace.
            self._began = time.monotonic() - trial.seconds
        self._done += 1
        improved, dataset = self._improves(trial), self._datasets[trial.cell]
        count = f"{self._done:,} trials" if self._timed else f"{self._done:,}/{self._total:,} trials"
        best = f", best validation {self._best[dataset]:.1%} on {dataset}" if dataset in self._best else ""
        note = f"{timedelta(seconds=round(self._seconds_left()))} left{best}"  # A narrow terminal cuts the end.
        share = (time.monotonic() - self._began) / (time.monotonic() - self._began + self._seconds_left() + 1e-9)
        self._bars.update(self._bar, description=count, total=1, completed=min(share, 0.999), note=note)
        if trial.error and trial.error not in self._errors and len(self._errors) < 10:
            self._errors.add(trial.error)
            self._console.print(f"Trial {trial.number} failed: {trial.error}")
        if improved or time.monotonic() - self._printed > LINE_SECONDS:
            self._line(f"{count}, {note}")

    def stages(self, running: dict[str, tuple[str, int, int]]) -> None:
        for key in self._stages.keys() - running.keys():
            self._bars.remove_task(self._stages.pop(key))
        for key, (name, done, total) in running.items():
            if key not in self._stages:
                self._stages[key] = self._bars.add_task(name, total=None, note="")
            note = f"{done:,}/{total:,}" if total else "computing"
            self._bars.update(self._stages[key], total=total or None, completed=done, note=note)
            if time.monotonic() - self._printed > LINE_SECONDS:
                self._line(f"{name}: {note}")

    @property
    def _timed(self) -> bool:
        """Whether the clock will end the sweep before the budget does."""
        return self.deadline - time.monotonic() < self._seconds_by_trials()

    def _seconds_by_trials(self) -> float:
        return (time.monotonic() - self._began) / (self._done - self._earlier) * (self._total - self._done)

    def _seconds_left(self) -> float:
        return max(0, min(self._seconds_by_trials(), self.deadline - time.monotonic()))

    def _improves(self, trial: TrialRecord) -> bool:
        dataset = self._datasets[trial.cell]
        if improved := trial.status == "completed" and trial.val_mean > self._best.get(dataset, -1):
            self._best[dataset] = trial.val_mean
        return improved

    def _line(self, text: str) -> None:
        self._printed = time.monotonic()
        if not self._live:
            self._console.print(text)
