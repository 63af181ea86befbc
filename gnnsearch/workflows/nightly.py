"""`gnnsearch nightly`: a night under Ray, with its status, report and MLflow run."""

import shlex
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from gnnsearch.errors import GnnsearchError, InputError
from gnnsearch.search.connection import connected
from gnnsearch.search.folder import SweepFolder, differences, slug
from gnnsearch.search.record import SweepRecord, TrialRecord
from gnnsearch.spec.document import Document
from gnnsearch.spec.plan import Plan
from gnnsearch.spec.sweep import Sweep, load_sweep
from gnnsearch.tracking import outcome as outcomes
from gnnsearch.tracking.outcome import Outcome
from gnnsearch.tracking.settings import redacted
from gnnsearch.tracking.writer import BEHIND
from gnnsearch.workflows.concluding import conclude, show
from gnnsearch.workflows.interrupts import Interrupts, Stopped
from gnnsearch.workflows.night import Night
from gnnsearch.workflows.night_pruning import prune
from gnnsearch.workflows.nights import MATCH, STATUS, Nights, Status, trend
from gnnsearch.workflows.sweeping import Site, opened, search

LOCK = ".nightly-lock"


def run_night(sweep: Sweep, site: Site, day: date, *, accept: bool = False) -> Status:
    """Runs, resumes or repeats a night, and prints its summary."""
    nights = Nights(site.workspace / sweep.name)
    with SweepFolder(nights.path).locked(LOCK):
        judged = next((status for status in nights.judged() if status.date == day), None)
        later = [other for other in nights.begun() if other > day]
        if later and (accept or not judged):
            raise InputError(f"{nights.path} has a night of {later[-1]}, and nights only go forward; {day} is earlier")
        if judged:
            night = _checked(Night(sweep, nights, day))
            if accept and judged.exit_status:
                status = _publish(night, site, night.status(accept=True))
            elif not later and _unpublished(night.folder.path):
                status = _publish(night, site, judged)
            else:
                site.console.print(f"The night of {day} has already been judged, and stays as it is.")
                status = judged
        else:
            with _recorded(nights, day):
                status = _publish(_checked(Night(sweep, nights, day)), site, accept=accept)
    site.console.print(f"\n{sweep.name} {day}: {status.outcome}\n{status.summary}")
    return status


def load_for_night(file: str, overrides: Mapping[str, Any], site: Site, day: date) -> Sweep:
    """A sweep that does not load, as when tonight's export is missing, is a failed night of those that it has had."""
    try:
        return load_sweep(file, overrides)
    except InputError as error:
        with suppress(InputError, OSError):
            document = Document.read(file)
            nights = Nights(site.workspace / str(overrides.get("name") or document.values.get("name", document.name)))
            if (begun := nights.begun()) and begun[-1] <= day:
                with SweepFolder(nights.path).locked(LOCK):
                    _record_failure(nights, day, error)
        raise


def _publish(night: Night, site: Site, status: Status | None = None, *, accept: bool = False) -> Status:
    """Plays and judges the night unless its `status` is known, and writes all that follows from that."""
    nights = night.nights
    with opened(night.plan, night.folder, site) as tracking:
        if status is None:
            try:
                _play(night, site)
            except (Exception, KeyboardInterrupt) as error:
                ended = _unjudged(night.day, error)
                state: Literal["FAILED", "KILLED"] = "FAILED" if ended.outcome == "failed" else "KILLED"
                Outcome(status=state, tags=_tags(ended)).write(night.folder.path)
                raise
            status = night.status(accept=accept)
        record = night.folder.read()
        outcome = _outcome(record, status, [other for other in nights.statuses() if other.date < night.day])
        nights.write(status)  # From here on the verdict stands, so MLflow hears of it only afterwards.
        outcome.write(night.folder.path)
        prune(nights, night.plan.sweep.nightly.keep, tracking.uri)
    show(record, site.console, site.workspace, tracking)
    if any(verdict.champion for verdict in status.datasets.values()):
        site.console.print(f"Champion gnnsearch predict {shlex.quote(str(nights.path))} --output predictions.csv")
    return status


def _play(night: Night, site: Site) -> None:
    """One Ray serves both the search and the match."""
    with Interrupts() as interrupts, connected(site.address):
        interrupts.listen()

        def run(plan: Plan, folder: SweepFolder, earlier: Sequence[TrialRecord]) -> None:
            if folder.path.name == MATCH:
                site.console.print("Retraining the contenders on fresh seeds.")
            if stopped := interrupts.received or search(plan, folder, site, earlier):
                raise Stopped(stopped)

        night.play(run, site.command)


def _outcome(record: SweepRecord, status: Status, earlier: list[Status]) -> Outcome:
    """Writes the tables and the report, and returns what MLflow should show."""
    outcome = conclude(record, nights=trend([*earlier, status]))
    tags, metrics, models, champions = _tags(status), dict(outcome.metrics), {}, {}
    for dataset, verdict in status.datasets.items():
        alone = len(status.datasets) == 1
        suffix, path = ("", "champion") if alone else (f".{dataset}", f"champions/{slug(dataset)}")
        tags[f"outcome{suffix}"] = status.outcome if alone else verdict.outcome
        scores = verdict.model_dump(include={"champion_val", "challenger_val"}, exclude_none=True)
        metrics |= {name + suffix: score for name, score in scores.items()}
        if verdict.champion and verdict.champion.promoted.date == status.date:
            models[path], champions[verdict.champion.model] = verdict.champion.promoted.cell, path
    return replace(
        outcome,
        status="FAILED" if status.outcome == "failed" else outcome.status,
        tags=outcome.tags | tags,
        metrics=metrics,
        files=[*outcome.files, STATUS],
        models=outcome.models | models,
        sources=dict.fromkeys(models, f"{MATCH}/best"),
        champions=champions,
    )


def _tags(status: Status) -> dict[str, str]:
    return {"night": status.date.isoformat(), "outcome": status.outcome, "summary": status.summary[:5000]}


@contextmanager
def _recorded(nights: Nights, day: date) -> Iterator[None]:
    """Keeps `status.json` true of a night that never reaches its verdict."""
    try:
        nights.write(Status(date=day, outcome="running"))
    except OSError as error:
        raise GnnsearchError(f"could not write the night in {nights.folder(day).path}: {error}") from error
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        _record_failure(nights, day, error)
        raise


def _record_failure(nights: Nights, day: date, error: BaseException) -> None:
    with suppress(OSError):  # The first error is the one to tell.
        if all(judged.date != day for judged in nights.judged()):
            nights.write(_unjudged(day, error))


def _unjudged(day: date, error: BaseException) -> Status:
    if isinstance(error, KeyboardInterrupt):
        error = Stopped(signal.SIGINT)
    return Status(
        date=day,
        outcome="interrupted" if isinstance(error, Stopped) else "failed",
        exit_status=error.exit_status if isinstance(error, GnnsearchError) else 1,
        summary=redacted(str(error)),
    )


def _checked(night: Night) -> Night:
    """Refuses to go on with a night that began from other inputs."""
    folder = night.folder
    if folder.manifest.exists() and (changes := differences(folder.read_manifest()["identity"], night.plan.identity)):
        raise InputError(
            "\n  ".join([f"the night of {night.day} began with other data or settings:", *changes])
            + f"\nGive a later --date, or move {folder.path} away to run that night afresh."
        )
    return night


def _unpublished(folder: Path) -> bool:
    return (folder / BEHIND).exists() or not (folder / outcomes.FILE).exists()
