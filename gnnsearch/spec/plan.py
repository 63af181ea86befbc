"""A sweep with its datasets loaded and split: all that a search needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from gnnsearch.arrays import digest
from gnnsearch.data.graph import Dataset
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.spec.cells import Cell, plan_cells
from gnnsearch.spec.datasets import with_files_read
from gnnsearch.spec.dimensions import Choice
from gnnsearch.spec.sweep import Sweep
from gnnsearch.training.problem import Problem

BUDGETS = {"trials", "minutes", "trial_minutes"}


@dataclass(frozen=True, eq=False)
class Plan:
    sweep: Sweep
    cells: list[Cell]
    problems: dict[str, Problem]

    @property
    def trials(self) -> int:
        evaluate = self.sweep.evaluate
        return sum(cell.trials for cell in self.cells) * (evaluate.repeats if evaluate.nested else 1)

    @property
    def params(self) -> list[str]:
        """The flat name of every option that is active in some trial."""
        corners = (c for cell in self.cells if not cell.skipped for cs in cell.space.corners.values() for c in cs)
        return sorted({name for corner in corners for name in corner.params})

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of what was read, so a file that is saved again in another dialect is the same data."""
        datasets = {name: replace(problem.dataset, schema={}) for name, problem in self.problems.items()}
        return {name: digest(dataset.to_arrays()) for name, dataset in datasets.items()}

    @cached_property
    def identity(self) -> dict[str, Any]:
        """What must not change when the sweep resumes, by dotted key.

        Data and plugins count by their contents. An option's file counts by its path too, since that names its trials.
        """
        sweep = self.sweep
        identity: dict[str, Any] = {f"dataset.{name} (contents)": value for name, value in self.digests.items()}
        for section, alternatives in sweep.alternatives.items():
            identity[section] = [alternative.label for alternative in alternatives]
            for alternative in alternatives:
                branch = section if section == "train" else f"{section}.{alternative.label}"
                identity[f"{branch}.use"] = [cls.name for cls in alternative.parts.values()]
                for flat, dimension in alternative.dimensions.items():
                    values = list(map(_pinned, dimension.values)) if isinstance(dimension, Choice) else dimension
                    identity[branch + flat.removeprefix(section)] = values
        identity |= {f"plugins.{file.name} (contents)": _content(file) for file in sweep.plugins}
        identity |= fixed_settings(dict(sweep.evaluate), dict(sweep.search))
        return dict(to_jsonable_python(identity | {"compare": sweep.compare}))

    def largest(self, dataset: str) -> dict[str, float]:
        """The largest value of each numeric option of each feature on a dataset, as in {"eigen.k": 128}."""
        largest: dict[str, float] = {}
        cells = (cell for cell in self.cells if cell.dataset == dataset and not cell.skipped)
        for feature in (part for cell in cells for corner in cell.space.corners["features"] for part in corner.parts):
            for option, value in feature:
                if type(value) in (int, float):
                    name = f"{feature.name}.{option}"
                    largest[name] = max(value, largest.get(name, value))
        return largest


def make_plan(sweep: Sweep, split: Callable[[Dataset, SplitOptions, int], np.ndarray] = make_splits) -> Plan:
    """Loads and splits the datasets. Nothing is downloaded or generated for a sweep that cannot run."""
    sources = with_files_read(sweep.datasets)
    cells = plan_cells(sweep, {name: source.outline() for name, source in sources.items()})
    evaluate, seed = sweep.evaluate, sweep.search.seed
    problems = {}
    for name, source in sources.items():
        dataset = replace(source.load(), name=name)
        with (sweep.place / "evaluate").blamed():
            splits = split(dataset, evaluate, seed)
        problems[name] = Problem(
            dataset=dataset,
            splits=splits,
            seeds=repeat_seeds(seed, evaluate.repeats),
            metric=evaluate.metric or dataset.metric,
            test_curves=bool(evaluate.also_report),
        )
    return Plan(sweep, cells, problems)


def fixed_settings(evaluate: Mapping[str, Any], search: Mapping[str, Any]) -> dict[str, Any]:
    """These two sections' part in a sweep's identity."""
    fixed = {f"search.{key}": value for key, value in search.items() if key not in {*BUDGETS, "warm_start"}}
    return {f"evaluate.{key}": value for key, value in evaluate.items()} | fixed


def repeat_seeds(seed: int, repeats: int) -> tuple[int, ...]:
    """Seeds that another `seed` does not share, as it would if they merely counted up from it."""
    return tuple((np.random.SeedSequence(seed).generate_state(repeats) >> 1).tolist())


def _content(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest()[:16]


def _pinned(value: Any) -> Any:
    return f"{value} ({_content(value)})" if isinstance(value, Path) else value
