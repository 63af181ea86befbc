"""A sweep's tables: as data frames, as CSV files and at the terminal."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gnnsearch.analysis import words
from gnnsearch.analysis.selection import CellResult, asked_figures, by_dataset, cell_results
from gnnsearch.analysis.spreadsheet import write_csv
from gnnsearch.search.record import SweepRecord, TrialRecord

TRIAL_COLUMNS = ("trial", "cell", "dataset", "status", "val_mean", "val_std", "epochs", "seconds", "error")
CELL_COLUMNS = ("cell", "dataset", "metric", "trials", "val_mean")
TEST_COLUMNS = ("test_mean", "test_std", "test_low", "test_high", "majority")
WINNER_COLUMNS = ("cell", "dataset", "repeat", "trial", "val", "test")
NAN = float("nan")


def trials_table(record: SweepRecord) -> pd.DataFrame:
    """One row per trial, without test scores."""
    trials = sorted(record.trials, key=lambda trial: trial.number)
    datasets = {cell.name: cell.dataset for cell in record.cells}
    rows = [
        (t.number, t.cell, datasets[t.cell], t.status, t.val_mean, t.val_std, t.epochs, round(t.seconds, 3), t.error)
        for t in trials
    ]
    frame = pd.DataFrame(rows, columns=TRIAL_COLUMNS)
    if any(cell.nested for cell in record.cells):
        frame["repeat"] = pd.array([trial.repeat for trial in trials], dtype="Int64")
    return frame.join(_parameters([trial.params for trial in trials]))


def summary_table(record: SweepRecord) -> pd.DataFrame:
    """One row per cell. The test columns are empty while the scores are withheld."""
    return _summary(record, cell_results(record))


def _summary(record: SweepRecord, results: list[CellResult]) -> pd.DataFrame:
    figures = asked_figures(record)
    rows = [
        (
            *(r.cell.name, r.cell.dataset, r.data.metric, len(r.trials), r.val),
            *((r.test.mean, r.test.std, *r.test.interval, r.majority) if r.test else [NAN] * len(TEST_COLUMNS)),
            *(r.paper_figures.get(name, NAN) for name in figures),
            r.note,
        )
        for r in results
    ]
    frame = pd.DataFrame(rows, columns=[*CELL_COLUMNS, *TEST_COLUMNS, *figures, "note"])
    if record.ensemble > 1:
        frame["ensemble"], frame["members"] = [r.averaged for r in results], [_numbers(r.members) for r in results]
    return frame.join(_parameters([r.cell.compare | _params(r.winner) for r in results]))


def winners_table(record: SweepRecord) -> pd.DataFrame:
    """One row per cell and repeat: the trial that gave its test score or, as `members`, those averaged for it."""
    return _winners(record, cell_results(record))


def _winners(record: SweepRecord, results: list[CellResult]) -> pd.DataFrame:
    rows = [
        (r.cell.name, r.cell.dataset, pick.repeat, pick.trial.number, pick.val, r.test.scores[place] if r.test else NAN)
        for r in results
        for place, pick in enumerate(r.picks)
    ]
    frame = pd.DataFrame(rows, columns=WINNER_COLUMNS)
    if record.ensemble > 1:
        frame["members"] = [_numbers(pick.members) for r in results for pick in r.picks]
    return frame


def write_tables(record: SweepRecord, results: list[CellResult]) -> None:
    write_csv(trials_table(record), record.folder / "trials.csv")
    write_csv(_summary(record, results), record.folder / "summary.csv")
    write_csv(_winners(record, results), record.folder / "winners.csv")


def headline(results: list[CellResult]) -> str:
    """The answer as plain text, a line for each dataset."""
    return "\n".join(words.answer(results))


def terminal_table(record: SweepRecord, results: list[CellResult]) -> RenderableType:
    """The results for 80 columns, a table for each dataset."""
    parts: list[RenderableType] = []
    for group in by_dataset(results).values():
        parts.append(_dataset_table(group, record.revealed))
        parts += [Text(f"  {words.variant(r)}: {r.note}", style="yellow") for r in group if r.note]
        if any(result.paper_figures for result in group):
            parts.append(_paper_table(group, asked_figures(record)))
        parts.append(Text())
    return Group(*parts, *(Text(note, style="dim") for note in _notes(results, record.revealed)))


def text_table(title: str, label: str, numbers: Sequence[str]) -> Table:
    """A table whose first column folds, so that no number is ever cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, title=Text(title, style="bold"), title_justify="left")
    table.add_column(label, overflow="fold")
    for header in numbers:
        table.add_column(header, justify="right", no_wrap=True)
    return table


def _params(trial: TrialRecord | None) -> dict[str, Any]:
    return trial.params if trial else {}


def _numbers(trials: list[TrialRecord]) -> str:
    return json.dumps([trial.number for trial in trials])


def _parameters(rows: list[dict[str, Any]]) -> pd.DataFrame:
    names = words.in_order(name for row in rows for name in row)
    return pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in names}, index=range(len(rows)))


def _column(values: list[Any]) -> pd.Series:
    """Keeps whole numbers whole beside the gaps that inactive options leave."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {int}:
        return pd.Series(values, dtype="Int64")
    return pd.Series([json.dumps(v, ensure_ascii=False) if isinstance(v, list | tuple | dict) else v for v in values])


def _dataset_table(group: list[CellResult], revealed: bool) -> Table:
    data = group[0].data
    title = f"{data.name}: {words.METRICS[data.metric]}, %"
    table = text_table(title, "cell", ["trials", "val", *(["test", "95% interval"] if revealed else []), ""])
    for r in group:
        scores = [words.percent(r.val) if r.winner else "n/a" if r.cell.skipped else "–"]
        if revealed:
            scores += [f"{words.percent(r.test.mean)} ± {words.percent(r.test.std)}" if r.test else "", words.span(r)]
        mark = words.MARKS.get(r.standing, "") if len(group) > 1 else ""
        style = "bold" if r.standing == "best" else None
        table.add_row(Text(words.variant(r)), str(len(r.trials)), *scores, mark, style=style)
    if majority := [r.majority for r in group if r.majority is not None]:
        table.add_row("commonest class", "", "", words.percent(majority[0]), style="dim")
    return table


def _paper_table(group: list[CellResult], figures: list[str]) -> Table:
    table = text_table("\nThe papers' optimistic figures, %", "cell", figures)
    for r in group:
        if r.paper_figures:
            table.add_row(Text(words.variant(r)), *(words.percent(r.paper_figures[name]) for name in figures))
    return table


def _notes(results: list[CellResult], revealed: bool) -> list[str]:
    notes = ["   ".join(f"{words.MARKS[name]} {text}" for name, text in words.standings(results).items())]
    notes += [words.averaging(results), words.per_split(results) if revealed else words.WITHHELD]
    return [note for note in notes if note]
