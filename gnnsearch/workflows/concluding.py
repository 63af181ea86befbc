"""From a sweep's record to its tables, its report and what the user is told."""

import shlex
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from gnnsearch.analysis.report import write_report
from gnnsearch.analysis.selection import CellResult, cell_results, leaders
from gnnsearch.analysis.tables import headline, terminal_table, write_tables
from gnnsearch.analysis.words import trials_named
from gnnsearch.errors import InputError
from gnnsearch.search.folder import SweepFolder, slug
from gnnsearch.search.record import SweepRecord, best
from gnnsearch.tracking.outcome import Outcome
from gnnsearch.tracking.tracker import Tracking
from gnnsearch.workflows.nights import Nights, is_match, trend_until

ATTACHED = ["report.html", "summary.csv", "sweep.json"]


def conclude(record: SweepRecord, *, stopped: bool = False, nights: Sequence[Mapping[str, Any]] = ()) -> Outcome:
    """Writes the tables and the report, and returns what MLflow should show."""
    results = _write_outputs(record, nights)
    chosen = leaders(results)
    one = len(record.datasets) == 1
    metrics: dict[str, float] = {}
    tags: dict[str, str] = {}
    for leader in chosen:
        suffix = "" if one else f".{leader.cell.dataset}"
        metrics |= {f"best_{name}{suffix}": value for name, value in _scores(leader).items()}
        tags[f"winning_cell{suffix}"] = leader.cell.name
        if len(leader.members) > 1:
            tags[f"ensemble{suffix}"] = trials_named([member.number for member in leader.members])
        tags |= (
            {f"winner.{name}": str(value) for name, value in leader.winner.params.items()}
            if one and leader.winner
            else {}
        )
    return Outcome(
        status="KILLED" if stopped else "FAILED" if unfinished_cells(record) else "FINISHED",
        ended=time.time(),
        metrics=metrics | {"trials": len(record.trials)},
        tags=tags | {"mlflow.note.content": headline(results)},
        winners={str(member.number): _member_scores(result) for result in results for member in result.members},
        files=ATTACHED,
        models={"model" if one else f"models/{slug(r.cell.dataset)}": r.cell.name for r in chosen},
    )


def report_again(path: Path, reveal: bool, console: Console) -> None:
    """Rewrites the outputs from the journal. It may be used on a sweep that is still running."""
    folder, nights = SweepFolder(path), Nights(path)
    if is_match(path):
        raise InputError(f"{path} holds a night's retraining, which has no report of its own; give the night's folder")
    if not folder.manifest.exists() and (days := nights.begun()):
        folder = nights.folder(days[-1])
    folder.read_manifest()
    if reveal:
        folder.reveal()
    record = folder.read()
    _write_outputs(record, trend_until(folder.path))
    show(record, console)


def unfinished_cells(record: SweepRecord) -> list[str]:
    """The cells that apply, but have no winner."""
    return [c.name for c in record.cells if not c.skipped and not best(t for t in record.trials if t.cell == c.name)]


def show(
    record: SweepRecord, console: Console, workspace: Path | None = None, tracking: Tracking | None = None
) -> None:
    """Prints the results, and where to look next."""
    results = cell_results(record)
    console.print()
    console.print(terminal_table(record, results), soft_wrap=False)
    console.print(f"\n{headline(results)}\n")
    console.print(f"Report   {record.folder / 'report.html'}")
    console.print(f"Tables   {record.folder / 'summary.csv'}, trials.csv, winners.csv")
    best_folder = SweepFolder(record.folder).best
    if best_folder.is_dir():
        winners = best_folder if Nights(record.folder).judged() else record.folder  # That would be the champion.
        console.print(f"Predict  gnnsearch predict {shlex.quote(str(winners))} --output predictions.csv")
    if tracking and tracking.problem:
        console.print(f"MLflow at {tracking.uri} is behind, and the next run will catch up: {tracking.problem}")
    elif tracking and workspace and tracking.own:
        option = "" if workspace == Path("runs") else f" --workspace {shlex.quote(str(workspace))}"
        console.print(f"MLflow   gnnsearch ui{option}")
    elif tracking:
        console.print(f"MLflow   {tracking.uri}")


def _write_outputs(record: SweepRecord, nights: Sequence[Mapping[str, Any]]) -> list[CellResult]:
    results = cell_results(record)
    write_tables(record, results)
    write_report(record, results, nights)
    return results


def _member_scores(result: CellResult) -> dict[str, float]:
    """The cell's scores as its trials' runs show them, where an average's must not pass for the trial's own."""
    prefix = "ensemble_" if result.ensemble > 1 else ""
    return {prefix + name: value for name, value in _scores(result).items()}


def _scores(result: CellResult) -> dict[str, float]:
    scores = {"val_mean": result.val} if result.cell.nested is False else {"nested_val_mean": result.val}
    if result.test:
        low, high = result.test.interval
        scores |= {"test_mean": result.test.mean, "test_low": low, "test_high": high}
    return scores
