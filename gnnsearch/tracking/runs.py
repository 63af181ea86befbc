"""How the sweep, its trials and its pretraining stages look as MLflow runs."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gnnsearch.search.record import StageRecord, SweepRecord, TrialRecord

INACTIVE = "n/a"
"""Stands for an option that a trial does not have. The UI's parallel coordinates drop runs that lack a parameter."""


@dataclass(frozen=True, kw_only=True)
class Run:
    name: str
    tags: dict[str, str]
    params: dict[str, str]
    points: list[tuple[str, int, float]] = field(default_factory=list)
    """Metric, step, value."""
    began: float
    ended: float
    failed: bool = False
    details: dict[str, Any] = field(default_factory=dict)


def placeholders(record: SweepRecord, names: Iterable[str]) -> dict[str, str]:
    """What each option reads where it is inactive. One word among numbers would make the UI sort them as text."""
    values: dict[str, list[Any]] = {}
    for cell in record.cells:
        for name, space in cell.searched.items():
            values.setdefault(name, []).extend(space.get("choices") or [space.get("min")])
        for name, value in cell.compare.items():
            values.setdefault(name, []).append(value)
    numbers = {name for name, seen in values.items() if all(type(value) in (int, float) for value in seen)}
    return {name: "-1" if name in numbers else INACTIVE for name in names}


def trial_run(trial: TrialRecord, dataset: str, blanks: dict[str, str], searched: Iterable[str]) -> Run:
    varied = (
        f"{name.split('.', 1)[1]}={_text(trial.params[name], 3)}"
        for name in searched
        if "." in name and name in trial.params
    )
    points = [(name, epoch, value) for name, curve in trial.curves.items() for epoch, value in curve]
    scores = {"val_mean": trial.val_mean, "val_std": trial.val_std, "epochs": trial.epochs} if trial.val else {}
    tags = {"trial": str(trial.number), "cell": trial.cell, "status": trial.status, "host": trial.host}
    tags |= {"error": trial.error} if trial.error else {}
    tags |= {} if trial.repeat is None else {"repeat": str(trial.repeat)}
    return Run(
        name=" ".join([f"{trial.number}: {trial.params['features']} + {trial.params['model']}", *varied])[:200],
        tags=tags | {"kind": "trial"},
        params=blanks | _texts(trial.params | {"dataset": dataset}),
        points=points + [(name, 0, value) for name, value in (scores | {"seconds": trial.seconds}).items()],
        began=trial.ended - trial.seconds,
        ended=trial.ended,
        failed=trial.status == "failed",
        details=trial.details,
    )


def stage_run(stage: StageRecord, now: float) -> Run:
    return Run(
        name=" ".join([stage.name, *(f"mask={stage.params[key]}" for key in stage.params if key == "mask")]),
        tags={"kind": stage.name},
        params=_texts({f"{stage.name}.{name}": value for name, value in stage.params.items()}),
        points=[(name, epoch, v) for name, curve in stage.history.items() for epoch, v in enumerate(curve, start=1)],
        began=now - stage.seconds,
        ended=now,
    )


def sweep_params(record: SweepRecord) -> dict[str, str]:
    """Only what a resumed sweep cannot change, since MLflow cannot change a parameter."""
    sweep = record.sweep
    fixed = {f"search.{key}": sweep["search"][key] for key in ("method", "scheduler", "seed")}
    fixed |= {"evaluate.ensemble": record.ensemble} if record.ensemble > 1 else {}
    return _texts(
        fixed | {"evaluate.repeats": sweep["evaluate"]["repeats"], "evaluate.nested": sweep["evaluate"]["nested"]}
    )


def key(name: str) -> str:
    """A name that MLflow accepts for a metric, parameter or tag."""
    return re.sub(r"[^\w. -]|\.(?=\.)", "_", name)[:250]


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: _text(value) for name, value in values.items()}


def _text(value: Any, digits: int | None = None) -> str:
    if isinstance(value, float) and digits:
        return f"{value:.{digits}g}"
    return value if isinstance(value, str) else json.dumps(value)
