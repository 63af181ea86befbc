"""Reads cells of text as numbers, categories or split roles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnsearch.data.own.table import Table, distinct
from gnnsearch.errors import InputError

GAPS = {"", "n/a", "n.a.", "#n/a", "nan", "null", "<na>", "\\n", "?", "#div/0!", "#value!", "#ref!", "#num!"}
"""What stands for a missing value in any column."""
NUMBER_GAPS = GAPS | {"na", "none", "-", "--", "–", "—", "."}
"""Among numbers, these do too. Among words they can be names."""
ROLES = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST, "unused": UNUSED}
ROLES |= dict.fromkeys(("val", "valid", "validation", "dev"), VAL)

_NUMBER = r"[+-]?(?=\{0}?\d)(?:[1-9]\d{{0,2}}(?:[{1} ']\d{{3}})+|\d*)(?:\{0}\d*)?(?:[eE][+-]?\d+)?"
NUMBER = {".": re.compile(_NUMBER.format(".", ","), re.ASCII), ",": re.compile(_NUMBER.format(",", "."), re.ASCII)}
_SIGNS = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2019": "'"} | dict.fromkeys("$€£¥"))


def is_missing(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS


def is_number(cell: str) -> bool:
    return _number(cell, ".") is not None or _number(cell, ",") is not None


def _number(cell: str, decimal: str) -> float | None:
    """A number as a spreadsheet may show it: with grouped thousands, a currency sign or a percent sign."""
    digits = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", cell.translate(_SIGNS).strip()).removesuffix("%").strip()
    if not NUMBER[decimal].fullmatch(digits):
        return None
    value = float(re.sub(rf"[^\deE+\-{decimal}]", "", digits).replace(",", "."))
    return value / 100 if cell.endswith("%") else value


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark of most of the leading cells that are a number with only one of the two."""
    votes: Counter[str] = Counter()
    for cells in columns:
        for cell in cells[:200].unique().to_pylist():
            if len(marks := [mark for mark in NUMBER if mark in cell and _number(cell, mark) is not None]) == 1:
                other = "," if marks == ["."] else "."
                votes[marks[0]] += _number(cell, other) is None
        if votes.total() > 1000:
            break
    return votes.most_common(1)[0][0] if votes.total() else None


def numbers(table: Table, column: str, *, required: bool = False) -> np.ndarray | None:
    """A column as floats, with NaN where missing, or None if it is text. A stray word among numbers is an error."""
    codes, cells = distinct(table.columns[column])
    values = _plain_numbers(cells) if table.decimal == "." or not (table.decimal or table.semicolons) else None
    if values is None:
        if not required and _is_text(cells):
            return None
        values = _written_numbers(table, column, codes, cells.to_pylist())
    if (bad := np.isinf(values)[codes]).any():
        if not required and (bad.sum() > 0.2 * np.sum(~np.isnan(values[codes])) or np.isfinite(values).sum() < 4):
            return None
        cell = cells[codes[bad.argmax()]].as_py()
        raise InputError(f"{table.place(int(bad.argmax()), column)}: {cell!r} is not a number. Correct it or empty it")
    return values[codes]


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    try:
        gaps = pc.is_in(pc.utf8_lower(cells), pa.array(sorted(NUMBER_GAPS)))
        return pc.if_else(gaps, "nan", cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _is_text(cells: pa.Array) -> bool:
    sample = [cell for cell in cells[:200].to_pylist() if not is_missing(cell)]
    return sum(map(is_number, sample)) < len(sample) / 2


def _written_numbers(table: Table, column: str, codes: np.ndarray, cells: list[str]) -> np.ndarray:
    """The distinct cells as floats, with infinity for what is no number."""

    def read(mark: str) -> np.ndarray:
        found = (np.nan if is_missing(cell) else _number(cell, mark) for cell in cells)
        return np.array([np.inf if value is None else value for value in found])

    first = read(table.decimal or ".")
    if table.decimal and not np.isinf(first).any():
        return first
    second = read("." if table.decimal == "," else ",")
    if not np.isinf([first, second]).any() and (differs := (first != second) & ~np.isnan(first)).any():
        index = int(differs[codes].argmax())
        raise InputError(
            f"{table.place(index, column)}: {cells[codes[index]]!r} could be {first[codes[index]]:g} or "
            f'{second[codes[index]]:g}. Save the numbers without grouped thousands, or set `decimal` to "." or ","'
        )
    return min(first, second, key=lambda values: np.isinf(values).sum())


def categories(cells: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Each cell's index among the sorted category names, or -1 where missing.

    1 and 1.0 are one category, and so are words that differ only in case; the commonest spelling names it.
    """
    codes, values = distinct(cells)
    spellings = [re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", value) for value in values.to_pylist()]
    present = [word for word in spellings if not is_missing(word)]
    numeric = bool(present) and all(re.fullmatch(r"-?\d+(\.\d+)?", word) for word in present)
    # NA is R's missing value, but among codes such as EU and AS it is North America.
    coded = all(len(word) <= 4 and word.isupper() for word in present)
    gaps = NUMBER_GAPS if numeric else GAPS if coded else GAPS | {"na"}
    names: dict[str, str] = {}
    for _, word in sorted(zip(-np.bincount(codes, minlength=len(values)), spellings, strict=True)):
        if word.lower() not in gaps:
            names.setdefault(category_key(word), word)
    keys = sorted(names, key=lambda key: (float(key) if numeric else 0, key))
    position = {key: index for index, key in enumerate(keys)}
    renamed = np.array([position.get(category_key(word), -1) for word in spellings], np.int64)
    return renamed[codes], [names[key] for key in keys]


def category_key(name: str) -> str:
    """Short codes keep their case, which can be their meaning (Co and CO, Aa and AA)."""
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    return name.casefold().removesuffix(".") if len(name) > 2 or name.lower() == "no" else name


def split_roles(table: Table, column: str) -> np.ndarray:
    """int8 [1, rows] from a column of `train`, `val` and `test`."""
    codes, cells = distinct(table.columns[column])
    found = np.array([UNUSED if is_missing(c) else ROLES.get(c.lower(), -1) for c in cells.to_pylist()], np.int8)[codes]
    if (found < 0).any():
        index = int(found.argmin())
        cell = table.columns[column][index].as_py()
        raise InputError(f"{table.place(index, column)}: {cell!r} is not train, val, test or empty")
    return found[None]
