"""A sweep's folder: what it holds, whether a sweep may resume in it, and reading it back."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from gnnsearch import __version__
from gnnsearch.arrays import read_arrays, write_arrays
from gnnsearch.errors import InputError
from gnnsearch.files import read_json, write_json
from gnnsearch.search.journal import Journal
from gnnsearch.search.record import CellRecord, DatasetRecord, SweepRecord, TrialRecord
from gnnsearch.spec.plan import Plan, fixed_settings
from gnnsearch.spec.sections import SETTINGS
from gnnsearch.training.problem import HeldOut

FORMAT = 2
"""Only a sweep that averages trials needs it. The others are written as 1, which more releases can read."""
LIBRARIES = ("torch", "numpy", "scipy", "ray", "optuna", "mlflow")


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @property
    def manifest(self) -> Path:
        return self.path / "sweep.json"

    @property
    def journal(self) -> Path:
        return self.path / "journal.log"

    @property
    def best(self) -> Path:
        return self.path / "best"

    @property
    def _revealed(self) -> Path:
        return self.path / "revealed"

    @contextmanager
    def locked(self, file: str = ".lock") -> Iterator[None]:
        """Admits one process at a time. The system frees the lock when that process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / file, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"the sweep in {self.path} is already running; wait for it, or use another name") from None
        try:
            yield
        finally:
            lock.release()

    def begin(self, plan: Plan, command: str) -> None:
        """Starts a new record, or checks that the plan continues the one that is here."""
        earlier = self.read_manifest() if self.manifest.exists() else {}
        if not earlier and self.journal.exists():
            raise InputError(f"{self.path} has a journal but no {self.manifest.name}; restore it, or use a new name")
        if earlier:
            _refuse_changes(self.path, earlier["identity"], plan.identity)
        else:
            for name, problem in plan.problems.items():
                write_arrays(self._splits(name), {"labels": problem.dataset.labels, "splits": problem.splits})
        write_json(
            self.manifest,
            {
                "format": FORMAT if plan.sweep.evaluate.ensemble > 1 else 1,
                "id": earlier.get("id", uuid.uuid4().hex),
                "sweep": plan.sweep.to_json(),
                "identity": plan.identity,
                "params": plan.params,
                "command": command,
                "versions": {"gnnsearch": __version__} | {name: version(name) for name in LIBRARIES},
                "datasets": {name: _describe_dataset(plan, name) for name in plan.problems},
                "cells": [_describe_cell(plan, index) for index in range(len(plan.cells))],
            },
        )

    def read_manifest(self) -> dict[str, Any]:
        if not self.manifest.is_file():
            inside = sorted(found.parent.name for found in self.path.glob(f"*/{self.manifest.name}"))
            hint = f"; these folders in it are: {', '.join(inside)}" if inside else ""
            raise InputError(f"{self.path} is not the folder of a sweep{hint}")
        return _with_later_keys(read_json(self.manifest, FORMAT))

    def reveal(self) -> None:
        self._revealed.touch()

    def write_held_out(self, trial: int, held_out: HeldOut) -> None:
        write_arrays(self._held_out(trial), {name: a for name, a in vars(held_out).items() if a is not None})

    def read_held_out(self, trial: TrialRecord) -> HeldOut:
        return HeldOut(**read_arrays(self._held_out(trial.number)))

    def write_validation(self, trial: int, probabilities: np.ndarray) -> None:
        write_arrays(self._validation(trial), {"probabilities": probabilities})

    def read_validation(self, trial: int) -> np.ndarray:
        return read_arrays(self._validation(trial))["probabilities"]

    def read(self) -> SweepRecord:
        manifest = self.read_manifest()
        journal = Journal(self.journal)
        datasets = {
            name: DatasetRecord(
                name=name,
                **stored
                | {"classes": tuple(stored["classes"]), "seeds": tuple(stored["seeds"])}
                | read_arrays(self._splits(name)),
            )
            for name, stored in manifest["datasets"].items()
        }
        return SweepRecord(
            folder=self.path,
            name=manifest["sweep"]["name"],
            **{key: manifest[key] for key in ("id", "sweep", "command", "versions")},
            revealed=manifest["sweep"]["evaluate"]["reveal"] or self._revealed.exists(),
            datasets=datasets,
            cells=[CellRecord(**cell) for cell in manifest["cells"]],
            trials=journal.trials(),
            stages=journal.stages(),
            held_out=self.read_held_out,
            validation=self.read_validation,
        )

    def _splits(self, dataset: str) -> Path:
        return self.path / "splits" / f"{slug(dataset)}.safetensors"

    def _held_out(self, trial: int) -> Path:
        return self.path / "held_out" / f"{trial}.safetensors"

    def _validation(self, trial: int) -> Path:
        return self.path / "validation" / f"{trial}.safetensors"


def read_record(folder: str | Path) -> SweepRecord:
    return SweepFolder(Path(folder).expanduser()).read()


def slug(name: str) -> str:
    """A file name for any text: readable, safe, and distinct on file systems that ignore letter case."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")


def _with_later_keys(manifest: dict[str, Any]) -> dict[str, Any]:
    """A setting that did not exist when the sweep was stored has its default there."""
    sweep = dict(manifest["sweep"])
    for section, options in SETTINGS.items():
        defaults = {key: field.get_default(call_default_factory=True) for key, field in options.model_fields.items()}
        sweep[section] = to_jsonable_python(defaults) | sweep[section]
    identity = fixed_settings(sweep["evaluate"], sweep["search"]) | manifest["identity"]
    return manifest | {"sweep": sweep, "identity": identity}


def _describe_dataset(plan: Plan, name: str) -> dict[str, Any]:
    problem = plan.problems[name]
    outline = problem.dataset.outline
    split = plan.sweep.evaluate.resolved(outline).split
    return {
        "digest": plan.digests[name],
        "task": outline.task,
        "nodes": outline.nodes,
        "edges": outline.edges,
        "metric": problem.metric,
        "split": split if isinstance(split, str) else "column",
        "classes": problem.dataset.classes,
        "seeds": problem.seeds,
    }


def _describe_cell(plan: Plan, index: int) -> dict[str, Any]:
    cell = plan.cells[index]
    searched = {} if cell.skipped else cell.space.searched()
    nested = plan.sweep.evaluate.nested
    return asdict(
        CellRecord(
            name=cell.name,
            dataset=cell.dataset,
            compare=cell.compare,
            searched=searched,
            nested=nested,
            skipped=cell.skipped,
        )
    )


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """A line for each key whose value has changed."""

    def shown(values: Mapping[str, Any], key: str) -> str:
        return json.dumps(values[key]) if key in values else "not given"

    return [
        f"{key}: {shown(before, key)} -> {shown(now, key)}"
        for key in sorted({*before, *now})
        if shown(before, key) != shown(now, key)
    ]


def _refuse_changes(folder: Path, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    if changes := differences(before, now):
        raise InputError(
            "\n  ".join([f"{folder} holds a sweep that differs from this one:", *changes])
            + "\nOnly budgets and resources may change when a sweep resumes. Give this one a new name, with "
            + f"--set name=NEW; add --set search.warm_start={folder.absolute()} to start from the earlier results."
        )
