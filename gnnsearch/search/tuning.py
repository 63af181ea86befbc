"""Runs a ledger's trials under Ray Tune."""

import logging
import tempfile
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import ray
from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import FIFOScheduler, TrialScheduler
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gnnsearch import __version__
from gnnsearch.errors import GnnsearchError
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.capacity import Capacity
from gnnsearch.search.hub import Hub, Job
from gnnsearch.search.ledger import Ledger, Watcher
from gnnsearch.search.messages import Order
from gnnsearch.search.supervisor import OverError, Supervisor, Unsaved
from gnnsearch.search.trainable import Trial
from gnnsearch.spec.plan import Plan


def tune_trials(plan: Plan, ledger: Ledger, watcher: Watcher, should_stop: Callable[[], bool]) -> None:
    """Runs trials on the connected cluster until none is left, or `should_stop`."""
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    capacity = Capacity(plan.sweep.resources)
    name = f"gnnsearch-{uuid.uuid4().hex}"
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(Hub)
    job = _job(plan, capacity)
    hub = actor.options(name=name, num_cpus=0, scheduling_strategy=here).remote(DiskStore().folder)
    hub.take.remote(job)  # Ray prints a warning if a constructor is given references.
    supervisor = Supervisor(ledger, hub, watcher, should_stop, plan.sweep.search.trial_minutes)
    try:
        with (
            tempfile.TemporaryDirectory(prefix="gnnsearch-") as storage,
            # For usage statistics that are switched off, Tune would import MLflow and every other integration.
            patch("ray.air._internal.usage.tag_callbacks"),
            # With no variables to set, a trial can take a worker that Ray has started already.
            patch.multiple("ray.tune.execution.class_cache", DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=()),
            suppress(OverError),
        ):
            tune.Tuner(
                tune.with_resources(Trial, {"cpu": capacity.cpus, "gpu": capacity.gpus}),
                tune_config=tune.TuneConfig(
                    search_alg=_Searcher(ledger, capacity, name, supervisor.retries),
                    scheduler=_Scheduler(ledger),
                    num_samples=-1,
                    reuse_actors=True,
                    trial_dirname_creator=lambda trial: trial.trial_id,
                ),
                run_config=tune.RunConfig(
                    name=name,
                    storage_path=storage,
                    verbose=0,
                    progress_reporter=tune.CLIReporter(),  # The one for notebooks leaves an empty box.
                    callbacks=[supervisor],
                    checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                ),
            ).fit()
    except tune.TuneError as error:
        raise error.__context__ or error from None  # Tune wraps what the ledger raises, such as a full disk.
    except ray.exceptions.RayError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise GnnsearchError(f"Ray failed: {cause}. Finished trials are saved; run it again to resume.") from error
    finally:
        ray.kill(hub)


def _job(plan: Plan, capacity: Capacity) -> Job:
    sweep = plan.sweep
    used = {cls for options in sweep.alternatives.values() for a in options for cls in a.parts.values()}
    return Job(
        version=__version__,
        problems={name: ray.put(problem) for name, problem in plan.problems.items()},
        largest={name: plan.largest(name) for name in plan.problems},
        seed=sweep.search.seed,
        files={file: file.read_bytes() for file in sweep.files},
        plugins=sweep.plugins,
        classes=[cls for cls in used if not cls.__module__.startswith(("gnnsearch.", "gnnsearch_plugin_"))],
        threads=sweep.resources.threads,
        gpu=capacity.gpus > 0,
    )


class _Searcher(Unsaved, tune.search.Searcher):
    """Asks only when a slot is free, so that each choice knows all the results so far."""

    def __init__(self, ledger: Ledger, capacity: Capacity, hub: str, retries: deque[Order]) -> None:
        super().__init__()
        self._ledger, self._capacity, self._hub, self._retries = ledger, capacity, hub, retries

    def suggest(self, trial_id: str) -> Any:
        if self._retries:  # Without spare cores, since its worker may have died for want of memory.
            return {"hub": self._hub, "order": replace(self._retries.popleft(), lanes=1)}
        if self._ledger.running < self._capacity.slots() and (order := self._ledger.order()):
            lanes = self._capacity.lanes(self._ledger.running + self._ledger.unstarted)
            return {"hub": self._hub, "order": replace(order, lanes=lanes)}
        return self.FINISHED if self._ledger.done else None  # A running trial may yet need a retry.

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The scheduler has told the ledger already."""


class _Scheduler(Unsaved, FIFOScheduler):
    """A switch over one scheduler per cell. It is the one part of Tune that sees every report."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__()
        self._ledger = ledger

    def on_trial_result(self, tune_controller: Any, trial: TuneTrial, result: dict[str, Any]) -> str:
        goes_on = self._ledger.report(trial.config["order"].number, result["report"])
        return str(TrialScheduler.CONTINUE if goes_on else TrialScheduler.STOP)

    def choose_trial_to_run(self, tune_controller: Any) -> None:
        """Choosing none keeps the oldest trial from cancelling its own actor to take a freed one."""
