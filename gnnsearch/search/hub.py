"""One actor beside the driver through which workers, who share no disk, get data, files and features."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import ray

from gnnsearch.arrays import Arrays, unnest
from gnnsearch.features.base import Stage
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.record import StageRecord


@dataclass(frozen=True, kw_only=True)
class Job:
    """What all the trials of a sweep share."""

    version: str
    problems: dict[str, Any]
    """References to each dataset's Problem in the object store."""
    largest: dict[str, dict[str, float]]
    seed: int
    files: dict[Path, bytes]
    plugins: tuple[Path, ...]
    classes: list[Any]
    """Features and models that the driver's own program defined, which reach workers by value."""
    threads: int
    gpu: bool


@dataclass
class _Lease:
    trial: int
    stage: Stage
    since: float
    ended: asyncio.Event
    progress: tuple[int, int] = (0, 0)


class Hub:
    """Each stage is leased to the first trial that asks, which computes it with its own cores or GPU. Others wait."""

    def __init__(self, cache: Path) -> None:
        self._taken = asyncio.Event()
        self._disk = DiskStore(cache)
        self._ready: dict[str, Any] = {}
        self._leases: dict[str, _Lease] = {}
        self._releases: Counter[int] = Counter()
        self._computed: list[StageRecord] = []

    async def take(self, job: Job) -> None:
        self._job = job
        self._taken.set()

    async def job(self) -> Job:
        await self._taken.wait()
        return self._job

    async def claim(self, stage: Stage, trial: int) -> list[Any]:
        """A reference to the result in a list, or an empty list if the caller must compute and publish it."""
        attempt = self._releases[trial]
        while (lease := self._leases.get(stage.key)) and lease.trial != trial:
            await lease.ended.wait()
        if self._releases[trial] != attempt:  # The caller died while it waited, and would hold the lease for ever.
            return []
        if stage.key not in self._ready and (stored := self._disk.get(stage.key)) is not None:
            self._ready[stage.key] = ray.put(stored)
        if stage.key in self._ready:
            return [self._ready[stage.key]]
        self._leases.setdefault(stage.key, _Lease(trial, stage, time.monotonic(), asyncio.Event()))
        return []

    async def publish(self, stage: Stage, arrays: Arrays) -> None:
        self._ready[stage.key] = ray.put(arrays)  # Owned here, so that it outlives the worker.
        self._disk.put(stage.key, arrays)
        if lease := self._leases.pop(stage.key, None):
            lease.ended.set()
            history = {name: np.asarray(curve, float).tolist() for name, curve in unnest("history", arrays).items()}
            seconds = time.monotonic() - lease.since
            self._computed.append(
                StageRecord(key=stage.key, name=stage.name, params=dict(stage.params), seconds=seconds, history=history)
            )

    async def release(self, trial: int) -> None:
        """Passes on the leases of a trial that has failed or lost its worker."""
        self._releases[trial] += 1
        for key in [key for key, lease in self._leases.items() if lease.trial == trial]:
            self._leases.pop(key).ended.set()

    async def progress(self, key: str, done: int, total: int) -> None:
        if key in self._leases:
            self._leases[key].progress = (done, total)

    async def news(self) -> tuple[list[StageRecord], dict[str, tuple[str, int, int]]]:
        """The stages computed since the last call, and the name and progress of those under way."""
        computed, self._computed = self._computed, []
        return computed, {key: (lease.stage.name, *lease.progress) for key, lease in self._leases.items()}


class HubStore:
    """The feature store of one trial."""

    def __init__(self, hub: Any, trial: int) -> None:
        self._hub, self._trial = hub, trial

    def fetch(self, stage: Stage, compute: Callable[[], Arrays]) -> Arrays:
        if found := ray.get(self._hub.claim.remote(stage, self._trial)):
            return {name: array.copy() for name, array in ray.get(found[0]).items()}  # Torch wants writable memory.
        try:
            arrays = compute()
        except Exception:
            ray.get(self._hub.release.remote(self._trial))
            raise
        ray.get(self._hub.publish.remote(stage, arrays))
        return arrays

    def progress(self, stage: Stage, done: int, total: int) -> None:
        self._hub.progress.remote(stage.key, done, total)
