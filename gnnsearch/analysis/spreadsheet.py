"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

from gnnsearch.files import atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Writes atomically. Text that a spreadsheet would run as a formula gets a leading apostrophe; numbers do not."""
    safe = frame.copy()
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, pd.array([_as_text(value) for value in frame.iloc[:, place]], dtype=object))
    with atomic(path) as scratch:
        # With both characters in the terminator, text that holds either one is quoted and cannot start a new row.
        safe.rename(columns=_as_text).to_csv(scratch, index=False, lineterminator="\r\n")


def _as_text(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
