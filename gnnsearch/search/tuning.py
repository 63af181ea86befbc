"""Runs a ledger's trials under Ray Tune."""

import logging
import math
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gnnsearch.errors import GnnsearchError
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.capacity import Capacity
from gnnsearch.search.hub import Hub, Job
from gnnsearch.search.ledger import Ledger, Watcher
from gnnsearch.search.messages import Report
from gnnsearch.search.trainable import Trial
from gnnsearch.spec.plan import Plan

RETRIES = 2
"""How often a trial runs again after losing its worker."""
POLL_SECONDS = 0.5


class _OverError(Exception):
    """Leaves Tune's loop, which would otherwise go on to snapshot and analyse trials that the journal already has."""


def tune_trials(plan: Plan, ledger: Ledger, watcher: Watcher, should_stop: Callable[[], bool]) -> None:
    """Runs trials on the connected cluster until none is left, or `should_stop`."""
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    capacity = Capacity(plan.sweep.resources)
    name = f"gnnsearch-{uuid.uuid4().hex}"
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(Hub)
    hub = actor.options(name=name, num_cpus=0, scheduling_strategy=here).remote(
        _job(plan, capacity), DiskStore().folder
    )
    supervisor = _Supervisor(ledger, hub, watcher, should_stop, plan.sweep.search.trial_minutes)
    try:
        with tempfile.TemporaryDirectory(prefix="gnnsearch-") as storage, suppress(_OverError):
            tune.Tuner(
                tune.with_resources(Trial, {"cpu": capacity.cpus, "gpu": capacity.gpus}),
                tune_config=tune.TuneConfig(
                    search_alg=_Searcher(ledger, capacity, name),
                    scheduler=_Scheduler(ledger),
                    num_samples=-1,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: "trials",
                ),
                run_config=tune.RunConfig(
                    name=name,
                    storage_path=storage,
                    verbose=0,
                    callbacks=[supervisor],
                    failure_config=tune.FailureConfig(max_failures=RETRIES),
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
    finally:
        ray.kill(hub)


def _job(plan: Plan, capacity: Capacity) -> Job:
    sweep = plan.sweep
    used = {cls for options in sweep.alternatives.values() for a in options for cls in a.parts.values()}
    return Job(
        problems={name: ray.put(problem) for name, problem in plan.problems.items()},
        largest={name: plan.largest(name) for name in plan.problems},
        seed=sweep.search.seed,
        files={file: file.read_bytes() for file in sweep.files},
        plugins=sweep.plugins,
        classes=[cls for cls in used if not cls.__module__.startswith(("gnnsearch.", "gnnsearch_plugin_"))],
        threads=max(1, math.floor(capacity.cpus)),
        gpu=capacity.gpus > 0,
    )


class _Unsaved:
    """Tune pickles its parts for a restore that is never used, since the journal is the record."""

    def __getstate__(self) -> dict[str, Any]:
        return {}


class _Searcher(_Unsaved, tune.search.Searcher):
    """Asks only when a slot is free, so that each choice knows all the results so far."""

    def __init__(self, ledger: Ledger, capacity: Capacity, hub: str) -> None:
        super().__init__()
        self._ledger, self._capacity, self._hub = ledger, capacity, hub

    def suggest(self, trial_id: str) -> Any:
        if self._ledger.running >= self._capacity.slots():
            return None
        order = self._ledger.order()
        return {"hub": self._hub, "order": order} if order else self.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has told the ledger already."""


class _Scheduler(_Unsaved, FIFOScheduler):
    """A switch over one scheduler per cell. It is the one part of Tune that sees every report."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        self._ledger = ledger

    def on_trial_result(self, tune_controller: Any, trial: TuneTrial, result: dict[str, Any]) -> str:
        goes_on = self._ledger.report(trial.config["order"].number, result["report"])
        return str(TrialScheduler.CONTINUE if goes_on else TrialScheduler.STOP)

    def choose_trial_to_run(self, tune_controller: Any) -> None:
        """Choosing none keeps the oldest trial from cancelling its own actor to take a freed one."""


class _Supervisor(_Unsaved, tune.Callback):
    """Handles what trials cannot report: lost workers, time limits, stages and the end of the sweep."""

    def __init__(
        self, ledger: Ledger, hub: Any, watcher: Watcher, should_stop: Callable[[], bool], trial_minutes: float | None
    ) -> None:
        self._ledger, self._hub, self._watcher, self._should_stop = ledger, hub, watcher, should_stop
        self._trial_minutes = trial_minutes or math.inf
        self._started: dict[TuneTrial, float] = {}
        self._overdue: set[TuneTrial] = set()
        self._news, self._asked = hub.news.remote(), 0.0

    def on_trial_start(self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, **info: Any) -> None:
        self._started[trial] = time.monotonic()

    def on_trial_result(
        self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, result: Any, **info: Any
    ) -> None:
        del result["report"]  # Tune would keep it, weights and all, until the sweep ends.
        if result.get("done"):
            self._started.pop(trial, None)

    def on_trial_recover(self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, **info: Any) -> None:
        self._started.pop(trial, None)
        self._hub.release.remote(trial.config["order"].number)

    def on_trial_error(self, iteration: int, trials: list[TuneTrial], trial: TuneTrial, **info: Any) -> None:
        number = trial.config["order"].number
        began = self._started.pop(trial, None)
        self._hub.release.remote(number)
        cause = str(trial.get_pickled_error() or "").strip().splitlines()[-1:]
        if self._should_stop():
            return
        if trial in self._overdue:
            reason = f"took longer than search.trial_minutes, {self._trial_minutes:g}"
        elif began is None:
            raise GnnsearchError(f"a worker could not start; is the same gnnsearch on every node? {''.join(cause)}")
        else:
            reason = f"lost its worker {RETRIES + 1} times, perhaps for want of memory"
        self._ledger.report(number, Report(error=reason, seconds=time.monotonic() - (began or 0)))

    def on_step_end(self, iteration: int, trials: list[TuneTrial], **info: Any) -> None:
        now = time.monotonic()
        if self._ledger.done or self._should_stop():
            for trial in self._started:
                _kill(trial)
            self._hear(self._news)
            self._hear(self._hub.news.remote())
            raise _OverError
        for trial, began in self._started.items():
            if now - began > 60 * self._trial_minutes and trial not in self._overdue:
                self._overdue.add(trial)
                _kill(trial)
        if now - self._asked > POLL_SECONDS and ray.wait([self._news], timeout=0)[0]:
            self._hear(self._news)
            self._news, self._asked = self._hub.news.remote(), now

    def _hear(self, news: Any) -> None:
        computed, running = ray.get(news)
        for stage in computed:
            self._ledger.journal.append_stage(stage)
        self._watcher.stages(running)


def _kill(trial: TuneTrial) -> None:
    """Ends a trial for good, even one that never returns to Python."""
    trial.max_failures = 0
    if trial.temporary_state.ray_actor:
        ray.kill(trial.temporary_state.ray_actor)
