"""What a sweep's parent run shows at the end. It is kept in the sweep's folder, so that logging can catch up later."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, Self

from gnnsearch.files import read_json, write_json

FORMAT = 1
FILE = "mlflow.json"


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Literal["FINISHED", "FAILED", "KILLED"] = "KILLED"
    ended: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    winners: dict[str, dict[str, float]] = field(default_factory=dict)
    """The scores of each cell, by the number of its winning trial, or of each trial in its ensemble."""
    files: list[str] = field(default_factory=list)
    """Files of the sweep's folder to attach."""
    models: dict[str, str] = field(default_factory=dict)
    """Cells whose winners are logged as models, by artifact path."""
    sources: dict[str, str] = field(default_factory=dict)
    """The folder that holds a model's cell, by artifact path, where that is not `best`."""
    discarded: list[str] = field(default_factory=list)
    """Artifact paths to delete."""
    champions: dict[str, str] = field(default_factory=dict)
    """Artifact paths of the models that get the alias `champion`, by the name that they are registered under."""

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, {"format": FORMAT, "outcome": asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The stored outcome. A sweep that died has none, and counts as killed."""
        return cls(**read_json(folder / FILE, FORMAT)["outcome"]) if (folder / FILE).exists() else cls()
