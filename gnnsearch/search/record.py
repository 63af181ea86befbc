"""The record of a sweep, as everything downstream of the search reads it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import nlargest
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any, Literal, TypeAlias

import numpy as np

from gnnsearch.data.graph import Metric, Task
from gnnsearch.training.problem import HeldOut

Status: TypeAlias = Literal["completed", "pruned", "failed"]
Curve: TypeAlias = list[tuple[int, float]]


@dataclass(frozen=True, kw_only=True)
class TrialRecord:
    """A trial that has ended. It holds no test score."""

    number: int
    cell: str
    key: str
    """A hash of the configuration. It breaks ties, so that no winner depends on the order in which trials end."""
    status: Status
    params: dict[str, Any]
    """The active options, fixed ones too, by flat name: `features`, `features.k`, `model`, `train.lr`, ..."""
    repeat: int | None = None
    """In a nested search, the one repeat that this trial ran."""
    val: list[float] = field(default_factory=list)
    """The validation score of each repeat that it ran; empty if it failed."""
    epochs: int = 0
    seconds: float = 0.0
    ended: float = 0.0
    """Unix time."""
    error: str = ""
    curves: dict[str, Curve] = field(default_factory=dict)
    """Thinned (epoch, mean over repeats): `train_loss`, `val_loss`, `val_score`, and a model's own, like `switch`."""
    details: dict[str, Any] = field(default_factory=dict)
    """What else the model learned, such as `transition`."""
    reports: Curve = field(default_factory=list)
    """What the scheduler saw: (epoch, mean validation score so far)."""
    host: str = ""

    @property
    def val_mean(self) -> float:
        return fmean(self.val) if self.val else float("nan")

    @property
    def val_std(self) -> float:
        return pstdev(self.val) if self.val else float("nan")

    def row(self, repeat: int) -> int:
        """Where the trial keeps a repeat's results: a nested trial has only the one."""
        return repeat if self.repeat is None else 0


@dataclass(frozen=True, kw_only=True)
class CellRecord:
    """One dataset with one combination of the `compare` values."""

    name: str
    dataset: str
    compare: dict[str, Any]
    """The compared options that are active here, as in {"features": "eigen", "model.aggr": "sum"}."""
    searched: dict[str, dict[str, Any]]
    """The options that vary within the cell, by flat name: {"choices": [...]} or {"min", "max", "log", "step"}."""
    nested: bool = False
    skipped: str = ""
    """Why the cell is n/a, if it is."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DatasetRecord:
    """What scoring needs of a dataset."""

    name: str
    digest: str
    task: Task
    nodes: int
    edges: int
    metric: Metric
    split: str
    """The protocol: `public`, `holdout`, `random`, `kfold` or `column`."""
    classes: tuple[str, ...]
    labels: np.ndarray
    splits: np.ndarray
    seeds: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class StageRecord:
    """A feature or encoder that this sweep had to compute."""

    key: str
    name: str
    params: dict[str, Any]
    seconds: float
    history: dict[str, list[float]]
    """Curves by epoch if the stage trained a network, such as `loss` and `accuracy_hop_4`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SweepRecord:
    """Everything that a sweep's folder knows."""

    folder: Path
    id: str
    name: str
    sweep: dict[str, Any]
    """The sweep file as JSON, with `--set` applied and the defaults of `evaluate` and `search` filled in."""
    command: str
    versions: dict[str, str]
    revealed: bool
    """False while `evaluate.test: false` withholds the test scores."""
    datasets: dict[str, DatasetRecord]
    cells: list[CellRecord]
    trials: list[TrialRecord]
    stages: list[StageRecord]
    held_out: Callable[[TrialRecord], HeldOut]
    """Reads a trial's test results. They exist for each trial that `top` picks in its cell, overall or for a
    repeat. Those of a nested trial cover its one repeat."""
    validation: Callable[[int], np.ndarray]
    """Reads the same trials' class probabilities on the validation items, by number, if `ensemble` is above 1."""

    @property
    def ensemble(self) -> int:
        """How many of a cell's best trials are averaged."""
        return int(self.sweep["evaluate"]["ensemble"])


def top(trials: Iterable[TrialRecord], count: int, repeat: int | None = None) -> list[TrialRecord]:
    """The best completed trials, best first: by mean validation score, or on one repeat by that repeat alone."""

    def score(trial: TrialRecord) -> float:
        return trial.val_mean if repeat is None else trial.val[trial.row(repeat)]

    eligible = (t for t in trials if t.status == "completed" and (repeat is None or t.repeat in (None, repeat)))
    return nlargest(count, eligible, key=lambda trial: (score(trial), trial.key, -(trial.repeat or 0)))


def best(trials: Iterable[TrialRecord], repeat: int | None = None) -> TrialRecord | None:
    return next(iter(top(trials, 1, repeat)), None)
