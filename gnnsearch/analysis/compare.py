"""Two sweeps side by side: what differs in their files and data, and what that did to each cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType
from rich.text import Text

from gnnsearch.analysis import words
from gnnsearch.analysis.estimates import CONFIDENCE, difference, holm
from gnnsearch.analysis.selection import CellResult, by_dataset, cell_results, leaders
from gnnsearch.analysis.tables import text_table
from gnnsearch.arrays import digest
from gnnsearch.data.graph import TEST
from gnnsearch.search.record import DatasetRecord, SweepRecord

NUMBERS = ["val_a", "val_b", "test_a", "test_b", "difference", "low", "high", "p"]
BEST = "best of each"
ABSENT = "–"


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """Prints with rich and displays in a notebook."""

    a: str
    b: str
    changes: pd.DataFrame
    """`what`, `a`, `b`: each setting, fact about the data and library version that differs."""
    cells: pd.DataFrame
    """A row per cell. `difference` is b's test score less a's, from `low` to `high`; `p` is adjusted for all rows."""

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = [Text(f"a: {self.a}\nb: {self.b}\n")]
        changes = text_table("What differs", "", [])
        for side in "ab":
            changes.add_column(side, overflow="fold")
        for row in self.changes.itertuples(index=False):
            changes.add_row(*map(Text, row))
        parts += [changes if len(self.changes) else Text("The settings, data and versions are the same."), Text()]
        for dataset, rows in self.cells.groupby("dataset", sort=False):
            parts += [*_dataset_parts(str(dataset), rows), Text()]
        return Group(*parts)

    def _repr_html_(self) -> str:
        return "".join(frame.to_html(index=False, na_rep="") for frame in (self.changes, self.cells.round(4)))


def compare(a: SweepRecord, b: SweepRecord) -> Comparison:
    """How `b` differs from `a`. Cells are matched by their dataset's name and their compared values."""
    facts = [dict(_facts(record)) for record in (a, b)]
    changes = [(name, *(side.get(name, ABSENT) for side in facts)) for name in facts[0] | facts[1]]
    cells = pd.DataFrame(
        [_row(*match) for match in _matches(cell_results(a), cell_results(b))],
        columns=["dataset", "cell", *NUMBERS, "paired", "verdict"],
    ).astype(dict.fromkeys(NUMBERS, float))
    tested = cells["p"].notna()
    cells.loc[tested, "p"] = np.array(holm(cells["p"][tested].tolist()))
    cells.loc[cells["p"] >= 1 - CONFIDENCE, "verdict"] = "tie"
    changed = pd.DataFrame([change for change in changes if change[1] != change[2]], columns=["what", "a", "b"])
    return Comparison(a=str(a.folder), b=str(b.folder), changes=changed, cells=cells)


def _facts(record: SweepRecord) -> Iterator[tuple[str, str]]:
    yield from _flat("", {key: value for key, value in record.sweep.items() if key != "name"})
    for name, data in record.datasets.items():
        counts = {"nodes": data.nodes, "edges": data.edges, "classes": len(data.classes)}
        hashes = {"content": data.digest[:12], "splits": digest({"splits": data.splits})[:12]}
        yield from ((f"{name}: {fact}", str(value)) for fact, value in (counts | hashes).items())
    yield from ((f"{library} version", version) for library, version in record.versions.items())


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}" if name else key, inner)
    else:
        yield name, "defaults" if value == {} else words.exact(value)


def _matches(
    a: list[CellResult], b: list[CellResult]
) -> Iterator[tuple[str, str, CellResult | None, CellResult | None]]:
    groups = by_dataset(a), by_dataset(b)
    for dataset in groups[0] | groups[1]:
        sides = [group.get(dataset, []) for group in groups]
        left, right = ({words.exact(sorted(r.cell.compare.items())): r for r in side} for side in sides)
        for key, result in (left | right).items():
            if result.cell.compare:
                yield dataset, words.variant(result), left.get(key), right.get(key)
        if len(left | right) > 1 or not any(result.cell.compare for result in (left | right).values()):
            first, second = (next(iter(leaders(side) or side), None) for side in sides)
            yield dataset, BEST, first, second


def _row(dataset: str, cell: str, a: CellResult | None, b: CellResult | None) -> dict[str, Any]:
    row: dict[str, Any] = {"dataset": dataset, "cell": cell, "paired": False}
    for side, result in (("a", a), ("b", b)):
        if result:
            row |= {f"val_{side}": result.val, f"test_{side}": result.test.mean if result.test else None}
    if a is None or b is None:
        return row | {"verdict": f"only in {'a' if a else 'b'}"}
    if a.data.metric != b.data.metric:
        return row | {"verdict": "other metric"}
    if a.test is None or b.test is None:
        return row | {"verdict": "withheld" if a.winner and b.winner else "no score"}
    paired = _same_tests(a.data, b.data)
    gap = difference(b.test, a.test, paired=paired)
    numbers = {"difference": gap.mean, "low": gap.low, "high": gap.high, "p": gap.p}
    return row | numbers | {"paired": paired, "verdict": "b better" if gap.mean > 0 else "b worse"}


def _same_tests(a: DatasetRecord, b: DatasetRecord) -> bool:
    """Whether the repeats that both have test the same items. The graph around them may have changed."""
    shared = min(len(a.splits), len(b.splits))
    return np.array_equal(a.labels, b.labels) and np.array_equal(a.splits[:shared] == TEST, b.splits[:shared] == TEST)


def _dataset_parts(dataset: str, rows: pd.DataFrame) -> Iterator[RenderableType]:
    role = "val" if (rows["verdict"] == "withheld").any() else "test"
    title = f"{dataset}: {'validation' if role == 'val' else 'test'} score, %"
    table = text_table(title, "cell", ["a", "b", "b − a", "95% interval", ""])
    for row in rows.to_dict("records"):
        scores = ["" if np.isnan(score) else words.percent(score) for score in (row[f"{role}_a"], row[f"{role}_b"])]
        gap, low, high = (f"{100 * row[name]:+.1f}" for name in ("difference", "low", "high"))
        change = ["", ""] if np.isnan(row["p"]) else [gap, f"{low} to {high}"]
        table.add_row(Text(row["cell"]), *scores, *change, row["verdict"])
    yield table
    if rows["p"].notna().any():
        paired = rows["paired"].any()
        yield Text("Paired on the same test items." if paired else "Not paired: the test items differ.", style="dim")
