"""Writing `best/`."""

import shutil
from pathlib import Path

import numpy as np

from gnnsearch import __version__
from gnnsearch.arrays import Arrays, write_arrays
from gnnsearch.files import atomic, write_json
from gnnsearch.search.exported import FORMAT, MODEL
from gnnsearch.search.folder import slug
from gnnsearch.search.record import TrialRecord
from gnnsearch.spec.configuration import Configuration
from gnnsearch.spec.plan import Plan


class Exporter:
    """Keeps `best/` in step with the journal, whenever the process may die.

    A leader's files are staged under its trial number before the journal names it, and published after.
    """

    def __init__(self, best: Path, plan: Plan) -> None:
        self._best, self._plan = best, plan

    def stage(self, trial: TrialRecord, dataset: str, configuration: Configuration, bundle: Arrays) -> None:
        problem = self._plan.problems[dataset]
        folder = self._best / slug(trial.cell)
        repeats = list(range(len(problem.seeds))) if trial.repeat is None else [trial.repeat]
        about = {
            "format": FORMAT,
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

    def publish(self, trial: TrialRecord) -> None:
        """Makes a staged trial its cell's winner and drops the others. Doing so again changes nothing."""
        folder = self._best / slug(trial.cell)
        staged = folder / f"trial-{trial.number}.json"
        if staged.exists():
            staged.replace(folder / MODEL)
        for file in [*folder.glob("trial-*"), *folder.glob(".*.trial-*")]:
            if file.name != f"trial-{trial.number}.safetensors":
                file.unlink()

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
