"""What the driver and a worker say to each other about one trial."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gnnsearch.arrays import Arrays
from gnnsearch.search.record import Curve
from gnnsearch.training.problem import HeldOut


@dataclass(frozen=True, kw_only=True)
class Order:
    number: int
    dataset: str
    repeat: int | None
    """The one repeat to run, in a nested search."""
    configuration: dict[str, Any]
    rungs: list[int]
    """The epochs at which to report before the end."""
    bar: float
    """The mean validation score that it takes to enter `best/`. Only a trial that reaches it sends its weights."""
    averaged: bool = False
    """Whether the trial may join an ensemble, which needs its class probabilities."""
    lanes: int = 1
    """The threads on which chunks of its repeats may train side by side."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    finished: bool = True
    error: str = ""
    epoch: int = 0
    val: list[float] = field(default_factory=list)
    seconds: float = 0.0
    curves: dict[str, Curve] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    host: str = ""
    held_out: HeldOut | None = None
    validation: np.ndarray | None = None
    """float32 class probabilities for each entry of `np.nonzero(splits == VAL)`, if the order asked for them."""
    bundle: Arrays | None = None
