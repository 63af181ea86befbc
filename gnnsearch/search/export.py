"""Writing `best/`."""

import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gnnsearch import __version__
from gnnsearch.arrays import Arrays, write_arrays
from gnnsearch.files import atomic, read_json, write_json
from gnnsearch.search.ensemble import joint_val
from gnnsearch.search.exported import ENSEMBLE, MODEL, SINGLE, read_export
from gnnsearch.search.folder import SweepFolder, slug
from gnnsearch.search.record import TrialRecord
from gnnsearch.spec.configuration import Configuration
from gnnsearch.spec.plan import Plan


class Exporter:
    """Keeps `best/` in step with the journal, whenever the process may die.

    A leader's files are staged under its trial number before the journal names it, and published after.
    """

    def __init__(self, sweep: SweepFolder, plan: Plan) -> None:
        self._sweep, self._best, self._plan = sweep, sweep.best, plan

    def stage(self, trial: TrialRecord, dataset: str, configuration: Configuration, bundle: Arrays) -> None:
        problem = self._plan.problems[dataset]
        folder = self._best / slug(trial.cell)
        repeats = list(range(len(problem.seeds))) if trial.repeat is None else [trial.repeat]
        about = {
            "format": SINGLE,
            "gnnsearch": __version__,
            "cell": trial.cell,
            "dataset": dataset,
            "trial": trial.number,
            "key": trial.key,
            "metric": problem.metric,
            "val": trial.val,
            "seed": self._plan.sweep.search.seed,
            "threads": self._plan.sweep.resources.threads,
            "repeats": repeats,
            "seeds": np.array(problem.seeds)[repeats].tolist(),
            "configuration": configuration.to_json(),
            "weights": f"trial-{trial.number}.safetensors",
            "data": f"../{self._data(dataset)}",
            "plugins": [f"../{self._plugin(file)}" for file in self._plan.sweep.plugins],
        }
        write_arrays(folder / f"trial-{trial.number}.safetensors", bundle)
        write_json(folder / f"trial-{trial.number}.json", about)

    def publish(self, members: Sequence[TrialRecord]) -> None:
        """Makes these staged or published trials, best first, their cell's winner, and drops the others.

        Doing so again changes nothing. If `best/` was deleted, it waits until it has all the members again.
        """
        folder = self._best / slug(members[0].cell)
        published = [member.about for member in read_export(folder).members] if (folder / MODEL).exists() else []
        staged = [read_json(file, SINGLE) for file in folder.glob("trial-*.json")]
        known = {about["trial"]: about for about in (*published, *staged)}
        described = [known[member.number] for member in members if member.number in known]
        if len(described) < len(members):
            return
        if described != published:
            write_json(folder / MODEL, described[0] if len(members) == 1 else self._together(members, described))
        kept = {about["weights"] for about in described}
        for file in [*folder.glob("trial-*"), *folder.glob(".*.trial-*"), *folder.glob(f".*.{MODEL}")]:
            if file.name not in kept:
                file.unlink()

    def _together(self, members: Sequence[TrialRecord], described: list[dict[str, Any]]) -> dict[str, Any]:
        """`val` is that of the average. Nested members may share no split, so there it stays the best one's."""
        about = {key: described[0][key] for key in ("cell", "dataset", "key", "metric", "val")}
        if not self._plan.sweep.evaluate.nested:
            problem, read = self._plan.problems[about["dataset"]], cache(self._sweep.read_validation)
            about["val"] = [
                joint_val(members, read, r, labels=problem.dataset.labels, splits=problem.splits, metric=problem.metric)
                for r in range(len(problem.splits))
            ]
        return {"format": ENSEMBLE, "gnnsearch": __version__} | about | {"members": described}

    def _data(self, dataset: str) -> str:
        name = f"data/{slug(dataset)}.safetensors"
        if not (self._best / name).exists():
            problem = self._plan.problems[dataset]
            write_arrays(self._best / name, problem.dataset.to_arrays() | {"splits": problem.splits})
        return name

    def _plugin(self, file: Path) -> str:
        name = f"plugins/{file.name}"
        if not (self._best / name).exists():
            with atomic(self._best / name) as scratch:
                shutil.copyfile(file, scratch)
        return name
