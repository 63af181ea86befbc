"""Tells a file's title and header from its data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.data.own.delimited import Grid, read_grid, too_many_cells
from gnnsearch.data.own.table import Table, blank, distinct, from_frame, listed, mask, plain, refuse_repeated_names
from gnnsearch.data.own.values import decimal_mark, is_missing, is_number
from gnnsearch.data.user import EdgeList
from gnnsearch.errors import InputError

ENDS = [
    ("source", "target"), ("src", "dst"), ("from", "to"), ("sourceid", "targetid"), ("fromid", "toid"),
    ("fromnodeid", "tonodeid"), ("source", "destination"), ("origin", "destination"), ("src", "dest"),
    ("src", "tgt"), ("node1", "node2"), ("id1", "id2"),
]  # fmt: skip
ID_NAMES = {"id", "node", "nodeid"}
USUAL_NAMES = {name for pair in ENDS for name in pair} | ID_NAMES | {"weight", "name", "label", "class"}
TITLE_ROWS = 20


def read_tables(source: EdgeList) -> tuple[Table, Table | None]:
    """The edge list and the node table. Each helps to tell whether the other's first row is data."""
    edges = _read(source.edges, source.encoding)
    nodes = _read(source.nodes, source.encoding) if source.nodes else None
    if isinstance(nodes, Grid):
        ends = [cells[1:] for cells in edges.columns[:2]] if isinstance(edges, Grid) else [*edges.columns.values()][:2]
        nodes = _table(nodes, [source.id, source.label, source.split_column], 1, ends, source.decimal)
    if isinstance(edges, Grid):
        ids = [nodes.columns[nodes.find(source.id) or next(iter(nodes.columns))]] if nodes else []
        edges = _table(edges, [source.source, source.target, source.weight or None], 2, ids, source.decimal)
    return edges, nodes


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


def _table(grid: Grid, named: Sequence[str | None], keys: int, ids: list[pa.Array], decimal: str | None) -> Table:
    """`named` are columns that the user named. The first `keys` columns are expected to hold ids, such as `ids`."""
    wanted = {plain(name) for name in named if name and not name.isdigit()}
    notes = [f"{grid.name}: skipped {len(grid.comments):,} comment lines"] if grid.comments else []
    if start := _first_row(grid, wanted):
        notes.append(f"{grid.name}: skipped the title above row {grid.rows[start]}")
    columns = [cells[start:] for cells in grid.columns]
    margin = next(index for index, cells in enumerate(columns) if not blank(cells).all())
    grid = replace(grid, columns=columns[margin:], rows=grid.rows[start:], width=grid.width - margin)
    first = grid.row(0)
    data = ~np.all([mask(pc.equal(cells, cell)) for cells, cell in zip(grid.columns, first, strict=True)], axis=0)
    if wanted & set(map(plain, first)) or _is_header(first, [c.filter(data) for c in grid.columns], keys, ids, grid):
        header = first  # Files that were joined end to end repeat it, and `data` leaves those rows out too.
    else:
        header, data = _commented_header(grid, wanted), np.ones(len(grid.rows), bool)
    table = _named(grid, header, data)
    mark = decimal or decimal_mark(table.columns.values())
    return replace(table, decimal=mark, semicolons=grid.separator == ";", notes=notes)


def _first_row(grid: Grid, wanted: set[str]) -> int:
    """The first row below the title: one that names columns, or else the first that is about as full as the rest."""
    rows = [grid.row(index) for index in range(min(TITLE_ROWS, len(grid.rows)))]
    filled = [sum(map(bool, row)) for row in rows]
    for index, row in enumerate(rows):
        names = set(map(plain, row))
        if filled[index] > 1 and (names & wanted or names >= {"id", "label"} or any(names >= set(e) for e in ENDS[:2])):
            return index
    least = max(min(2, np.median(filled)), np.median(filled) / 2)
    start = next(index for index, count in enumerate(filled) if count >= least)
    if start and not set(map(plain, rows[start])) & USUAL_NAMES:
        # Without a header below it, a short row is a node without a label, unless it reads like a title.
        return next((i for i in range(start) if not re.search(r"[\s=:]", "".join(rows[i])) and _close(grid, i)), start)
    return start


def _close(grid: Grid, index: int) -> bool:
    """Whether a row's first cell is written like the one in the last row, with no blank row below it."""
    alike = _shape(grid.row(index)[0]) == _shape(grid.row(len(grid.rows) - 1)[0])
    return alike and grid.rows[index + 1] == grid.rows[index] + 1


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "0", cell))


def _is_header(first: list[str], body: list[pa.Array], keys: int, ids: list[pa.Array], grid: Grid) -> bool:
    known = [bool(cell) and any(_holds(cells, cell) for cells in body[:keys] + ids) for cell in first[:keys]]
    usual = sum(plain(cell) in USUAL_NAMES for cell in first)
    if all(known) or (any(known) and usual < 2):
        return False
    samples = [[cell for cell in cells[:1000].to_pylist() if not is_missing(cell)] for cells in body]
    if usual or any(
        sample and all(map(is_number, sample)) and not (is_number(cell) or is_missing(cell))
        for cell, sample in zip(first, samples, strict=True)
    ):
        return True
    if "0" in _shape(first[0]) and _shape(first[0]) in map(_shape, samples[0]):
        return False
    if keys == 1:
        return not any(cell and _holds(cells, cell) for cell, cells in zip(first, body, strict=True))
    if len(body) > 1 and (len(body[0]) == 0 or _has_stray_edge(body[0], body[1], ids)):
        raise InputError(
            f"{grid.name}: row {grid.rows[0]} ({listed(first[:2])}) could be a header or an edge. "
            "Begin the file with the header source,target, or name the `source` and `target` columns"
        )
    return True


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
