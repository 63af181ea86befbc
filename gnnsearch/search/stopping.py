"""Early stopping within one cell, by one of Ray Tune's schedulers."""

from dataclasses import dataclass
from typing import Any

from gnnsearch.search.record import Curve

REDUCTION = 3
FIRST_RUNG = 12
"""ASHA first looks at a trial after the epochs divided by this."""
MEDIAN_CHECKS = 8
SIGNAL: dict[str, Any] = {"time_attr": "epoch", "metric": "val", "mode": "max"}


@dataclass(frozen=True)
class _StandIn:
    """All that the schedulers use of a trial, so that trials from the journal can be replayed through them."""

    trial_id: int


class _NobodyWaiting:
    """Stands in for Tune's controller. The median rule would pause a trial if it saw others waiting."""

    def get_live_trials(self) -> list[Any]:
        return []


class Stopper:
    """Says at which epochs trials report, and whether each goes on."""

    def __init__(self, kind: str | None, epochs: int) -> None:
        from ray.tune.schedulers import ASHAScheduler, FIFOScheduler, MedianStoppingRule

        self._scheduler: Any = FIFOScheduler()
        self.rungs: list[int] = []
        if kind == "asha":
            first = min(epochs, max(5, epochs // FIRST_RUNG))
            self._scheduler = ASHAScheduler(max_t=epochs, grace_period=first, reduction_factor=REDUCTION, **SIGNAL)
            rungs = (first * REDUCTION**power for power in range(epochs.bit_length()))
            self.rungs = [rung for rung in rungs if rung < epochs]
        elif kind == "median":
            first = max(1, epochs // MEDIAN_CHECKS)
            self._scheduler = MedianStoppingRule(grace_period=first, **SIGNAL)
            self.rungs = list(range(first, epochs, first))
        self._told: dict[int, int] = {}

    def goes_on(self, trial: int, epoch: int, val: float) -> bool:
        if trial not in self._told:
            self._scheduler.on_trial_add(None, _StandIn(trial))
        elif epoch <= self._told[trial]:  # A retried trial has passed this rung before.
            return True
        self._told[trial] = epoch
        decision = self._scheduler.on_trial_result(_NobodyWaiting(), _StandIn(trial), {"epoch": epoch, "val": val})
        return bool(decision != self._scheduler.STOP)

    def replay(self, trial: int, reports: Curve) -> None:
        for epoch, val in reports:
            self.goes_on(trial, epoch, val)
