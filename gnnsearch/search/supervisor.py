"""What trials cannot report themselves: lost workers, time limits, stages and the end of the sweep."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial

from gnnsearch.errors import GnnsearchError
from gnnsearch.search.ledger import Ledger, Watcher
from gnnsearch.search.messages import Order, Report

ATTEMPTS = 3
"""How often a trial may lose its worker before it counts as failed."""
POLL_SECONDS = 0.5
LAST_NEWS_SECONDS = 5


class OverError(Exception):
    """Leaves Tune's loop, which would otherwise go on to snapshot and analyse trials that the journal already has."""


class Unsaved:
    """Tune pickles its parts for a restore that is never used, since the journal is the record."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class Supervisor(Unsaved, tune.Callback):
    """A lost trial is retried as a new Tune trial, since Tune cannot recover one that was taking over a used actor."""

    def __init__(
        self, ledger: Ledger, hub: Any, watcher: Watcher, should_stop: Callable[[], bool], trial_minutes: float | None
    ) -> None:
        self.retries: deque[Order] = deque()
        self._ledger, self._hub, self._watcher, self._should_stop = ledger, hub, watcher, should_stop
        self._trial_minutes = trial_minutes or math.inf
        self._running: dict[Trial, float] = {}
        self._overdue: set[Trial] = set()
        self._begun: set[int] = set()
        self._losses: Counter[int] = Counter()
        self._news, self._asked = hub.news.remote(), 0.0

    def on_trial_start(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self._running[trial] = time.monotonic()
        self._begun.add(trial.config["order"].number)

    def on_trial_result(self, iteration: int, trials: list[Trial], trial: Trial, result: Any, **info: Any) -> None:
        del result["report"]  # Tune would keep it, weights and all, until the sweep ends.
        if result.get("done"):
            del self._running[trial]

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        order: Order = trial.config["order"]
        seconds = time.monotonic() - self._running.pop(trial, time.monotonic())
        self._hub.release.remote(order.number)
        self._losses[order.number] += 1
        if trial in self._overdue:
            reason = f"took longer than search.trial_minutes, {self._trial_minutes:g}"
        elif self._losses[order.number] < ATTEMPTS or self._should_stop():
            self.retries.append(order)
            return
        elif order.number in self._begun:
            reason = f"lost its worker {ATTEMPTS} times, perhaps for want of memory"
        else:
            cause = Path(trial.error_file).read_text().strip().rpartition("\n")[2]
            raise GnnsearchError(f"a worker could not start; every node needs the same packages as this one. {cause}")
        self._ledger.report(order.number, Report(error=reason, seconds=seconds))

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        if self._ledger.done or self._should_stop():
            self._finish()
        now = time.monotonic()
        for trial, began in self._running.items():
            if now - began > 60 * self._trial_minutes and trial not in self._overdue:
                self._overdue.add(trial)
                _kill(trial)
        if now - self._asked > POLL_SECONDS and ray.wait([self._news], timeout=0)[0]:
            self._hear(self._news)
            self._news, self._asked = self._hub.news.remote(), now

    def _finish(self) -> None:
        for trial in self._running:
            _kill(trial)
        with suppress(ray.exceptions.RayError):  # The signal that ends the sweep may have reached Ray too.
            self._hear(self._news)
            self._hear(self._hub.news.remote())
        raise OverError

    def _hear(self, news: Any) -> None:
        computed, running = ray.get(news, timeout=LAST_NEWS_SECONDS)
        for stage in computed:
            self._ledger.journal.append_stage(stage)
        self._watcher.stages(running)


def _kill(trial: Trial) -> None:
    """Ends a trial's worker, even one that never returns to Python."""
    if trial.temporary_state.ray_actor:
        ray.kill(trial.temporary_state.ray_actor)
