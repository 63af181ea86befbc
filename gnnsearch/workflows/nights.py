"""What a nightly keeps: a folder for each night, with its `status.json`."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ValidationError

from gnnsearch.errors import InputError
from gnnsearch.files import read_json, write_json
from gnnsearch.search.exported import Exported, read_export
from gnnsearch.search.folder import SweepFolder, slug

FORMAT = 1
STATUS = "status.json"
MATCH = "match"
"""The sweep within a night's folder that retrains the champions and their challengers."""

Ruling: TypeAlias = Literal["regression", "failed", "promoted", "accepted", "first", "kept"]
"""Gravest first."""


class Weights(BaseModel):
    """A cell of some night's match."""

    date: date
    cell: str
    dataset: str
    digest: str
    """Of the data that it was trained on."""


class Champion(BaseModel):
    model: str
    """Its name in MLflow's registry."""
    params: dict[str, Any]
    val: float
    """At promotion."""
    promoted: Weights
    current: Weights
    """Its first retraining on the latest data on which it was sound."""


class Verdict(BaseModel):
    """One dataset's night. Scores are validation means on fresh seeds."""

    outcome: Ruling
    summary: str
    champion_val: float | None = None
    """Tonight's score of the champion that began the night."""
    challenger_val: float | None = None
    promotion_noise: float | None = None
    regression_noise: float | None = None
    champion: Champion | None = None
    """At the end of the night."""


class Status(BaseModel):
    format: int = FORMAT
    date: date
    outcome: Ruling | Literal["running", "interrupted"]
    exit_status: int | None = None
    summary: str = ""
    changes: list[str] = []
    datasets: dict[str, Verdict] = {}
    """Empty until the night has been judged."""


@dataclass(frozen=True)
class Nights:
    """The folder `WORKSPACE/NAME`. It may hold a plain sweep of that name too."""

    path: Path

    def folder(self, day: date) -> SweepFolder:
        return SweepFolder(self.path / day.isoformat())

    def match(self, day: date) -> SweepFolder:
        return SweepFolder(self.folder(day).path / MATCH)

    def export(self, weights: Weights) -> Exported:
        folder = self.match(weights.date).best / slug(weights.cell)
        if not folder.is_dir():
            raise InputError(f"the champion's weights are missing from {folder}")
        return read_export(folder)

    def statuses(self) -> list[Status]:
        """Oldest first."""
        return [_read(file) for file in sorted(self.path.glob(f"????-??-??/{STATUS}"))]

    def begun(self) -> list[date]:
        """The nights that got as far as their search, oldest first."""
        return [status.date for status in self.statuses() if self.folder(status.date).manifest.exists()]

    def judged(self, before: date = date.max) -> list[Status]:
        return [status for status in self.statuses() if status.datasets and status.date < before]

    def serving(self) -> list[Exported]:
        """Each dataset's champion, trained on the latest data on which it was sound."""
        return [self.export(champion.current) for champion in champions(self.judged()).values()]

    def write(self, status: Status) -> None:
        """Beside the night's own copy stands that of the latest run, for whoever watches one path."""
        for folder in (self.folder(status.date).path, self.path):
            write_json(folder / STATUS, status.model_dump(mode="json"))


def lineage(judged: list[Status], dataset: str, *, alone: bool) -> list[tuple[date, str, Verdict]]:
    """A dataset's earlier nights, oldest first, with its name on each.

    While there has only ever been one dataset at a time, it is the same one under any name: files get dates in theirs.
    """
    alone = alone and all(len(status.datasets) == 1 for status in judged)
    return [(s.date, name, v) for s in judged for name, v in s.datasets.items() if alone or name == dataset]


def champions(judged: list[Status]) -> dict[str, Champion]:
    """By the latest name of each one's dataset. A dataset that is left out for some nights keeps its champion."""
    by_model = {v.champion.model: (name, v.champion) for s in judged for name, v in s.datasets.items() if v.champion}
    return dict(by_model.values())


def trend(statuses: list[Status]) -> list[dict[str, Any]]:
    """The nights as the report shows them. With several datasets, a score is the mean over them."""

    def row(status: Status) -> dict[str, Any]:
        verdicts = status.datasets.values()
        champion = [v.challenger_val if v.outcome == "first" else v.champion_val for v in verdicts]
        # A dataset without a challenger counts at its champion's score, so that both lines cover the same datasets.
        challenger = [v.champion_val if v.challenger_val is None else v.challenger_val for v in verdicts]
        challenged = any(v.challenger_val is not None for v in verdicts)
        scores = {"champion_val": _mean(champion), "challenger_val": _mean(challenger) if challenged else None}
        return {"date": status.date.isoformat(), "outcome": status.outcome, "summary": status.summary} | scores

    return list(map(row, statuses))


def trend_until(folder: Path) -> list[dict[str, Any]]:
    """The trend for the report of the sweep in `folder`; empty unless that is a night."""
    folder = folder.resolve()
    statuses = Nights(folder.parent).statuses() if (folder / STATUS).exists() else []
    days = [status.date.isoformat() for status in statuses]
    return trend(statuses[: days.index(folder.name) + 1]) if folder.name in days else []


def is_match(folder: Path) -> bool:
    folder = folder.resolve()
    return folder.name == MATCH and (folder.parent / STATUS).exists()


def _mean(scores: list[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return fmean(known) if known else None


def _read(file: Path) -> Status:
    try:
        return Status.model_validate(read_json(file, FORMAT))
    except ValidationError as error:
        raise InputError(f"{file} is damaged: {error.errors()[0]['msg']}") from None
