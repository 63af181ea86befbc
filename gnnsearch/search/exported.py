"""Reading `best/`: each cell's winner with all that it needs to predict, as safetensors and JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnsearch.arrays import Arrays, read_arrays
from gnnsearch.data.graph import Dataset
from gnnsearch.errors import InputError
from gnnsearch.files import read_json
from gnnsearch.spec.configuration import Configuration
from gnnsearch.spec.plugins import load_plugins
from gnnsearch.training.problem import Problem

SINGLE, ENSEMBLE = 1, 2
"""The formats of `model.json`. The second lists descriptions in the first as its `members`."""
MODEL = "model.json"


@dataclass(frozen=True, eq=False)
class Exported:
    """A winner as it was stored: one trial, or an ensemble whose `members` have the configurations and weights."""

    folder: Path
    about: dict[str, Any]
    """`cell`, `dataset`, `key`, `metric`, `val`; of one trial also `trial`, `seeds`, `configuration` and its files."""

    @property
    def members(self) -> list["Exported"]:
        """The trials that are averaged, best first. One trial is its own only member."""
        return [Exported(self.folder, about) for about in self.about.get("members", [self.about])]

    @property
    def files(self) -> list[Path]:
        """All that the winner needs, the first being its description."""
        names = (name for m in self.members for name in (m.about["weights"], m.about["data"], *m.about["plugins"]))
        return [self.folder / MODEL, *((self.folder / name).resolve() for name in dict.fromkeys(names))]

    def configuration(self) -> Configuration:
        """Runs the plugin files that were stored with the winner, if the sweep had any."""
        load_plugins(self.folder / name for name in self.about["plugins"])
        return Configuration.from_json(self.about["configuration"])

    def arrays(self) -> Arrays:
        """What `training.bundle` packed."""
        return read_arrays(self.folder / self.about["weights"])

    def problem(self) -> Problem:
        """The searched dataset, with the repeats that the winner has weights for."""
        arrays = read_arrays(self.folder / self.about["data"])
        return Problem(
            dataset=Dataset.from_arrays(arrays),
            splits=arrays["splits"][self.about["repeats"]],
            seeds=tuple(self.about["seeds"]),
            metric=self.about["metric"],
        )


def read_export(folder: Path) -> Exported:
    return Exported(folder, read_json(folder / MODEL, ENSEMBLE))


def read_exports(best: Path) -> list[Exported]:
    exports = [read_export(file.parent) for file in sorted(best.glob(f"*/{MODEL}"))]
    if not exports:
        raise InputError(
            f"{best} holds no winner: it is not the folder of a sweep, no trial has finished, "
            "or it is a night older than nightly.keep"
        )
    return exports
