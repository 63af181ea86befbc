"""Reads delimited text, as spreadsheets and scripts save it, into a grid of cells."""

import csv
import gzip
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self
from zlib import error as ZlibError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.data.own.table import blank, mask
from gnnsearch.errors import InputError

MAX_BYTES = 2_000_000_000
SAMPLE_LINES = 200
# In a delimited file "#python" can be an id, so only a detached "#" opens a comment.
COMMENT = re.compile(r"^[ \t]*(?:#+|%+)(?:[ \t].*)?$|^```\w*$", re.MULTILINE)
SPACED_COMMENT = re.compile(r"^[ \t]*[#%].*|[ \t]#(?:[ \t].*)?$|^```\w*$", re.MULTILINE)
# NetworkX's write_edgelist ends each line with the edge's attributes.
EDGE_DATA = re.compile(r"[ \t]\{(?:.*?'weight': ([^,}]+))?.*\}[ \t]*$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's cells without its comments and blank rows. It may still begin with a title and a header."""

    name: str
    columns: list[pa.Array]
    rows: np.ndarray
    """Each row's number in the file."""
    separator: str
    width: int
    """The number of cells that most rows have."""
    comments: list[str]

    def row(self, index: int) -> list[str]:
        return [cells[index].as_py() for cells in self.columns]

    def below(self, start: int) -> Self:
        """The rows from `start` on, without the empty columns to their left."""
        columns = [cells[start:] for cells in self.columns]
        margin = next(index for index, cells in enumerate(columns) if not blank(cells).all())
        return replace(self, columns=columns[margin:], rows=self.rows[start:], width=self.width - margin)

    def unlike_first(self) -> np.ndarray:
        """True for the rows that differ from the first."""
        return np.logical_or.reduce([mask(pc.not_equal(cells, cells[0])) for cells in self.columns])


def read_bytes(path: Path) -> bytes:
    """A file's contents, unpacked if it ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            contents = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, ZlibError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error
    if len(contents) > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes; save it as Parquet or .npz")
    return contents


def read_text(path: Path, encoding: str) -> str:
    advice = "Save it as UTF-8 (in a spreadsheet: CSV UTF-8), or name its `encoding`"
    try:
        contents = io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding).read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding} text ({error}). {advice}") from error
    if "\0" in contents:
        raise InputError(f"{path} is not {encoding} text (it has zero bytes). {advice}")
    return contents


def read_grid(path: Path, encoding: str) -> Grid:
    contents, comments = read_text(path, encoding), []
    lines = _sample(contents)
    if lines and all(EDGE_DATA.search(line) and '"' not in line for line in lines):
        contents = EDGE_DATA.sub(lambda match: f" {match[1] or 1}", contents)
        lines = _sample(contents)
    separator = _separator(lines)
    if any(mark in contents for mark in "#%`"):
        pattern = SPACED_COMMENT if separator == " " else COMMENT
        comments, contents = pattern.findall(contents), pattern.sub("", contents)
    widths = _widths(_sample(contents), separator)
    if not widths:
        raise InputError(f"{path} has no rows")
    table = contents, separator, max(widths), path.name
    columns = _split(*table) or _parse_quoted(*table)
    filled = ~np.all([blank(cells) for cells in columns], axis=0)
    if not filled.any():
        raise InputError(f"{path} has no rows")
    columns = columns if filled.all() else [cells.filter(filled) for cells in columns]
    return Grid(path.name, columns, np.flatnonzero(filled) + 1, separator, _usual(widths)[0], comments)


def _sample(contents: str) -> list[str]:
    lines = (match[0] for match in re.finditer(r".+", contents))
    return list(islice((line for line in lines if line.strip() and not COMMENT.match(line)), SAMPLE_LINES))


def _widths(lines: list[str], separator: str) -> list[int]:
    if separator == " ":
        lines = [" ".join(SPACED_COMMENT.sub("", line).split()) for line in lines]
    try:
        return [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    except csv.Error:  # A field too long for that reader: this is not the separator.
        return [1]


def _usual(widths: list[int]) -> tuple[int, float]:
    """The commonest width, and the share of rows that have it."""
    count, width = max(((count, width) for width, count in Counter(widths).items()), default=(0, 1))
    return width, count / max(1, len(widths))


def _separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into equally many cells. Commas come late, since numbers hold them."""

    def fit(separator: str) -> float:
        width, share = _usual(_widths(lines, separator))
        return share if width > 1 else 0

    padded = sum(bool(re.search(r"[,;|]\s", line)) for line in lines) > len(lines) / 2
    best = max("\t;|," if padded else "\t;|, ", key=fit)
    return best if fit(best) else ","


def _split(contents: str, separator: str, width: int, name: str) -> list[pa.Array] | None:
    """Cuts the text at every separator, which is several times faster than parsing it. None if quotes forbid that."""
    lines = pc.split_pattern(pa.array([contents], pa.string()), "\n").values
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells, offsets = pc.utf8_trim_whitespace(rows.values), rows.offsets.to_numpy()
    if '"' in contents:
        if not pc.all(pc.match_substring_regex(cells, '^("[^"]*"|[^"]*)$')).as_py():
            return None
        cells = pc.utf8_trim_whitespace(pc.ascii_trim(cells, '"'))
    starts, lengths = offsets[:-1], np.diff(offsets)
    if (long := lengths > width).any():
        raise InputError(too_many_cells(name, int(long.argmax()) + 1))
    return [cells.take(pa.array(starts + index, mask=lengths <= index)).fill_null("") for index in range(width)]


def _parse_quoted(contents: str, separator: str, width: int, name: str) -> list[pa.Array]:
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    try:
        # A first line of full width, since pandas sizes its rows by that one.
        with pd.read_csv(
            io.BytesIO((separator.join(map(str, range(width))) + "\n" + contents).encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(1000, 2_000_000 // width),
        ) as chunks:
            for chunk in chunks:
                for part, cells in zip(parts, chunk.to_numpy().T, strict=True):
                    part.append(pc.utf8_trim_whitespace(pa.array(cells, pa.string())))
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise InputError(too_many_cells(name, int(long[1]) - 1)) from error
        raise InputError(f"{name} has a quotation mark that is never closed: {error}") from error
    return [pa.concat_arrays(part)[1:] for part in parts]


def too_many_cells(name: str, row: int) -> str:
    return (
        f"{name}, row {row}, has more cells than the table has columns. Put quotes around text that holds the separator"
    )
