"""Tells a file's title and header from its data."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.data.own.delimited import Grid, read_grid, too_many_cells
from gnnsearch.data.own.table import ID_NAMES, Table, blank, distinct, from_frame, listed, plain, refuse_repeated_names
from gnnsearch.data.own.values import decimal_mark, is_missing, is_number
from gnnsearch.data.user import EdgeList
from gnnsearch.errors import InputError

ENDS = [
    ("source", "target"), ("src", "dst"), ("from", "to"), ("sourceid", "targetid"), ("fromid", "toid"),
    ("fromnodeid", "tonodeid"), ("source", "destination"), ("origin", "destination"), ("src", "dest"),
    ("src", "tgt"), ("node1", "node2"), ("id1", "id2"),
]  # fmt: skip
USUAL_NAMES = {name for pair in ENDS for name in pair} | ID_NAMES | {"weight", "name", "label", "class"}
TITLE_ROWS = 20


class Clues(NamedTuple):
    wanted: set[str]
    """The names of columns that the user gave."""
    keys: int
    """How many of the leading columns are expected to hold ids."""
    ids: list[pa.Array]
    """Columns of ids in the other table."""

    def is_id(self, cell: str, *more: pa.Array) -> bool:
        return bool(cell) and any(_holds(cells, cell) for cells in (*self.ids, *more))


def read_tables(source: EdgeList) -> tuple[Table, Table | None]:
    """The edge list and the node table. Each helps to tell whether the other's first row is data."""
    edges = _read(source.edges, source.encoding)
    nodes = _read(source.nodes, source.encoding) if source.nodes else None
    edge_clues = Clues(_wanted(source.source, source.target, source.weight or None), 2, [])
    if isinstance(nodes, Grid):
        if isinstance(edges, Grid):
            ends = [cells[1:] for cells in edges.below(_first_row(edges, edge_clues)).columns[:2]]
        else:
            ends = list(edges.columns.values())[:2]
        nodes = _table(nodes, Clues(_wanted(source.id, source.label, source.split_column), 1, ends), source.decimal)
    if nodes is not None and not len(nodes.rows):
        raise InputError(f"{nodes.name} has no rows below its header")
    if isinstance(edges, Grid):
        ids = [nodes.columns[nodes.find(source.id) or next(iter(nodes.columns))]] if nodes else []
        edges = _table(edges, edge_clues._replace(ids=ids), source.decimal)
    return edges, nodes


def _wanted(*names: str | None) -> set[str]:
    return {plain(name) for name in names if name and not name.isdigit()}


def _read(path: Path, encoding: str) -> Grid | Table:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".zip", ".json"):
        raise InputError(f"{path} is in a format that is not read; save the table as CSV UTF-8 or Parquet")
    if path.suffix.lower() not in (".parquet", ".pq"):
        return read_grid(path, encoding)
    try:
        frame = pd.read_parquet(path, dtype_backend="numpy_nullable")
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from error
    return from_frame(frame, path.name)


def _table(grid: Grid, clues: Clues, decimal: str | None) -> Table:
    notes = [f"{grid.name}: comments skipped: {len(grid.comments):,}"] if grid.comments else []
    if start := _first_row(grid, clues):
        notes.append(f"{grid.name}: skipped the title above row {grid.rows[start]}")
    grid = grid.below(start)
    is_header = _is_header(grid, clues)
    if is_header is None:
        raise InputError(
            f"{grid.name}: row {grid.rows[0]} ({listed(grid.row(0)[:2])}) could be a header or an edge. "
            "Begin the file with the header source,target, or name the `source` and `target` columns"
        )
    if is_header:  # Files that were joined end to end repeat their header.
        table = _named(grid, grid.row(0), grid.unlike_first())
    else:
        table = _named(grid, _commented_header(grid, clues.wanted), np.ones(len(grid.rows), bool))
    mark = decimal or decimal_mark(table.columns.values())
    return replace(table, decimal=mark, semicolons=grid.separator == ";", notes=notes)


def _first_row(grid: Grid, clues: Clues) -> int:
    """The first row below the title: one that names columns or, failing that, looks like the rest of the table."""
    rows = []
    for index in range(min(TITLE_ROWS, len(grid.rows))):
        rows.append([cell for cell in grid.row(index) if cell])
        names = set(map(plain, rows[-1]))
        if len(names) > 1 and (names & clues.wanted or len(names & USUAL_NAMES) > 1):
            return index
        if clues.is_id(rows[-1][0]):
            break
    last = grid.row(len(grid.rows) - 1)
    for index, row in enumerate(rows):
        if clues.is_id(row[0]) or _numbered_alike(row[0], last[:1]):
            while index and _is_bare_id(rows[index - 1]) and grid.rows[index - 1] + 1 == grid.rows[index]:
                index -= 1
            return index
        if len(row) >= max(2, sum(map(bool, last)) / 2):
            # Prose with a comma in it fills two cells, but has the real header below it.
            prose = any(re.search(r"[\s:]", cell) for cell in row) and not set(map(plain, row)) & USUAL_NAMES
            if not (prose and index + 1 < len(rows) and _is_header(grid.below(index + 1), clues)):
                return index
    return 0


def _is_bare_id(row: list[str]) -> bool:
    """One word directly above the data is more likely a node without a label or an edge than a title."""
    return len(row) == 1 and not re.search(r"[\s:=]", row[0])


def _numbered_alike(cell: str, others: Iterable[str]) -> bool:
    """Whether a cell differs from one of the others only in its digits, as n7 does from n12."""
    return bool(re.search(r"\d", cell)) and re.sub(r"\d+", "0", cell) in (re.sub(r"\d+", "0", o) for o in others)


def _is_header(grid: Grid, clues: Clues) -> bool | None:
    """Whether the first row names the columns; None if that cannot be told."""
    first, data, keys = grid.row(0), grid.unlike_first(), clues.keys
    if clues.wanted & set(map(plain, first)):
        return True
    body = [cells.filter(data) for cells in grid.columns]
    known = [clues.is_id(cell, *body[:keys]) for cell in first[:keys]]
    usual = sum(plain(cell) in USUAL_NAMES for cell in first)
    lone = len(first) > 1 and not usual and not any(first[1:])
    if lone or all(known) or (any(known) and usual < 2):
        return False
    samples = [[cell for cell in cells[:200].to_pylist() if not is_missing(cell)] for cells in body]
    if usual or any(
        sample and not (is_number(cell) or is_missing(cell)) and all(map(is_number, sample))
        for cell, sample in zip(first, samples, strict=True)
    ):
        return True
    if _numbered_alike(first[0], samples[0]):
        return False
    if keys == 1:
        return not any(cell and _holds(cells, cell) for cell, cells in zip(first, body, strict=True))
    return None if len(body) > 1 and (not data.any() or _has_stray_edge(body[0], body[1], clues.ids)) else True


def _holds(cells: pa.Array, cell: str) -> bool:
    return pc.index(cells, cell).as_py() >= 0


def _has_stray_edge(sources: pa.Array, targets: pa.Array, ids: list[pa.Array]) -> bool:
    """Whether some edge joins two nodes that appear nowhere else, as a header would seem to."""
    codes, _ = distinct(pa.concat_arrays([sources, targets, *ids]))
    return bool((np.bincount(codes)[codes[: 2 * len(sources)]].reshape(2, -1) == 1).all(axis=0).any())


def _commented_header(grid: Grid, wanted: set[str]) -> list[str]:
    """A header written as a comment, as NumPy and SNAP do; empty if there is none."""
    for comment in grid.comments[:TITLE_ROWS]:
        cells = [cell.strip() for cell in comment.lstrip("#% \t").split(grid.separator.strip() or None)]
        names = set(map(plain, cells))
        if len(cells) == len(names) == grid.width and (names & wanted or len(names & USUAL_NAMES) > 1):
            return cells
    return []


def _named(grid: Grid, header: list[str], data: np.ndarray) -> Table:
    columns, rows = [cells.filter(data) for cells in grid.columns], grid.rows[data]
    width = max(index for index, name in enumerate(header, 1) if name) if any(header) else grid.width
    if header and len(columns) == width + 1 and not blank(columns[-1]).any() and grid.separator in " \t":
        header, width = ["", *header[:width]], width + 1  # R gives the column of row names no heading.
    for cells in columns[width:]:
        if not blank(cells).all():
            raise InputError(too_many_cells(grid.name, rows[blank(cells).argmin()]))
    names = [name if not re.fullmatch(r"Unnamed: \d+", name) else "" for name in header[:width]] or [""] * width
    kept = [index for index, name in enumerate(names) if name or not blank(columns[index]).all()]
    if not len(rows):
        kept = list(range(width))
    taken = set(names)
    titles = [names[i] or (f"column {i + 1}" if str(i + 1) in taken else str(i + 1)) for i in kept]
    refuse_repeated_names(titles, grid.name)
    unnamed = frozenset(title for title, index in zip(titles, kept, strict=True) if not names[index])
    return Table(grid.name, {title: columns[index] for title, index in zip(titles, kept, strict=True)}, rows, unnamed)
