"""A user's table as columns of text, whatever it was read from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.errors import InputError

ID_NAMES = {"id", "node", "nodeid"}


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """What messages call it."""
    columns: dict[str, pa.Array]
    """Trimmed text; a missing value is empty. A column without a name goes by its position, from 1."""
    rows: np.ndarray
    """What messages call each row: in a file, its number as a spreadsheet shows it."""
    unnamed: frozenset[str] = frozenset()
    categorical: frozenset[str] = frozenset()
    """Columns whose type says that they are categories, even if they look like numbers."""
    decimal: str | None = "."
    """The decimal mark, or None if nothing in the table tells."""
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def has_header(self) -> bool:
        return len(self.unnamed) < len(self.columns)

    def find(self, name: str | None) -> str | None:
        """The column of that name, in any letter case and spacing."""
        if name is None or name in self.columns:
            return name
        matches = [column for column in self.columns if plain(column) == plain(name)]
        if len(matches) > 1:
            raise InputError(f"{name!r} could be any of these columns of {self.name}: {listed(matches)}")
        return matches[0] if matches else None

    def column(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.name} has no {purpose} column {name!r}. {self.contents()}")
        return found

    def contents(self) -> str:
        if self.has_header:
            return f"Its columns are {listed(self.columns, 40)}"
        return f"It has no header, so its columns go by position: 1 to {len(self.columns)}"

    def place(self, index: int, column: str) -> str:
        return f"{self.name}, row {self.rows[index]}, column {column!r}"

    def take(self, kept: np.ndarray) -> Self:
        """The rows where `kept` is true."""
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[kept])


def plain(name: str) -> str:
    """A column's name without what people vary when they type it."""
    return re.sub(r"[\s_\-#]+", "", name).casefold()


def listed(names: Iterable[object], most: int = 12) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def mask(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def blank(cells: pa.Array) -> np.ndarray:
    return mask(pc.equal(cells, ""))


def distinct(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each cell's index among the distinct values, and those values in order of appearance."""
    encoded = cells.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def text(values: Any) -> pa.Array:
    """Values of any type as trimmed text. Whole numbers have no decimals, since a gap turns integers into floats."""
    series = pd.Series(values)
    series = series.astype(object).infer_objects() if series.dtype in ("category", object) else series
    if pd.api.types.is_float_dtype(series):
        filled = series.dropna().to_numpy(float)
        if np.all((filled == filled.round()) & (np.abs(filled) < 2**63)):
            series = series.astype("Int64")
    if not (pd.api.types.is_any_real_numeric_dtype(series) or isinstance(series.dtype, pd.StringDtype)):
        series = series.astype(object).map(str, na_action="ignore")
    cells = pc.utf8_trim_whitespace(pa.array(series, from_pandas=True).cast(pa.string()).fill_null(""))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    """A named index counts as the first column, and a column of vectors as a column for each entry."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    refuse_repeated_names([str(column) for column in frame.columns], name)
    columns, categorical = {}, set()
    for column, values in frame.items():
        if values.dtype == "category":
            categorical.add(str(column))
        if (vectors := _vectors(values)) is None:
            columns[str(column)] = text(values)
        else:
            columns |= {f"{column}[{index}]": text(entries) for index, entries in enumerate(vectors.T)}
    return Table(name, columns, np.arange(1, len(frame) + 1), categorical=frozenset(categorical))


def from_node_frame(frame: pd.DataFrame, name: str, label: str | None) -> Table:
    """An unnamed index holds the ids if it is not of integers, or if the first column cannot hold them."""
    if frame.index.names == [None] and len(frame.columns):
        first = frame.iloc[:, 0]
        fractional = pd.api.types.is_float_dtype(first) and (first % 1 > 0).any()
        is_label = len(frame.columns) == 1 if label is None else plain(str(first.name)) == plain(label)
        named_id = any(plain(str(column)) in ID_NAMES for column in frame.columns)
        if not named_id and (fractional or is_label or not pd.api.types.is_integer_dtype(frame.index)):
            frame = frame.rename_axis("(index)")
    return from_frame(frame, name)


def refuse_repeated_names(names: list[str], table: str) -> None:
    if repeated := sorted(set(pd.Index(names)[pd.Index(names).duplicated()])):
        raise InputError(f"{table} has more than one column named {listed(repeated)}; rename or remove one")


def _vectors(values: pd.Series) -> np.ndarray | None:
    """float [rows, length] if every value that is present is a vector of numbers of one length."""
    present = values.notna().to_numpy()
    if values.dtype != object or not present.any() or isinstance(values[present].iloc[0], str | tuple):
        return None
    try:
        stacked = np.array([np.asarray(value, float) for value in values[present]])
    except (TypeError, ValueError):
        return None
    if stacked.ndim != 2:
        return None
    vectors = np.full((len(values), stacked.shape[1]), np.nan)
    vectors[present] = stacked
    return vectors
