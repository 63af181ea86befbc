"""Decides how a node table's columns become attributes, and encodes them that way."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.data.build import compact, one_hot
from gnnsearch.data.own.leaks import gives_away, leak_sample
from gnnsearch.data.own.table import Table, listed, plain
from gnnsearch.data.own.values import ROLES, categories, category_key, numbers

MAX_CATEGORIES = 1000
ID_NAME = re.compile(r"(?i:(^|[\s_\-.])(id|idx|index|key|row|no|nr|number))$|[a-z]I[dD]$")

Encoding = dict[str, Any]
"""JSON: a column's `name`, with its `categories`, or with the `centre`, `scale` and `gaps` of its numbers."""


def choose_encodings(
    table: Table, names: Sequence[str], labels: np.ndarray, *, chosen: bool
) -> tuple[list[Encoding], list[str]]:
    """The encodings of the columns that can serve as attributes, and notes on them and on the rest.

    Columns that the user has `chosen` are used whatever they look like.
    """
    encodings, left_out, leaks = [], defaultdict(list), []
    sample = leak_sample(labels)
    for name in names:
        values, kinds = _read(table, name)
        if not chosen and (reason := _unusable(name, values, kinds)):
            left_out[reason].append(name)
            continue
        if gives_away(values[sample], labels[sample], ordered=kinds is None):
            leaks.append(name)
            if not chosen:
                continue
        encodings.append({"name": name} | (_scaling(values) if kinds is None else _commonest(values, kinds)))
    groups = {"numeric attributes": "scale", "categorical attributes": "categories"}
    used = {title: [e["name"] for e in encodings if key in e] for title, key in groups.items()}
    notes = [f"{title}: {listed(found)}" for title, found in used.items() if found]
    notes += [f"left out, as {reason}: {listed(found)}" for reason, found in left_out.items()]
    if leaks:
        action = "Used, since `columns` lists it" if chosen else "Left out; list it in `columns` to use it anyway"
        notes.append(f"gives the label away: {listed(leaks, 50)}. {action}")
    return encodings, notes


def encode(table: Table, encodings: Sequence[Encoding], nodes: int) -> Matrix | None:
    """float32 [nodes, columns]. Nodes beyond the table's rows have every value missing."""
    blocks = []
    for encoding in encodings:
        name = table.column(encoding["name"], "attribute")
        if "categories" in encoding:
            codes, found = categories(table.columns[name])
            position = {category_key(kind): index for index, kind in enumerate(encoding["categories"])}
            renamed = np.array([position.get(category_key(kind), -1) for kind in found] + [-1])
            blocks.append(one_hot(padded(renamed[codes], nodes, -1), len(position)).tocsc())
        else:
            values = padded(numbers(table, name, required=True), nodes, np.nan)
            scaled = np.nan_to_num((values - encoding["centre"]) / encoding["scale"]).clip(-1e6, 1e6)
            columns = [scaled, np.isnan(values)] if encoding["gaps"] else [scaled]
            blocks.append(sparse.csc_array(np.array(columns, np.float32).T))
    return compact(sparse.hstack(blocks, format="csc")) if blocks else None


def padded(values: Any, length: int, fill: float) -> np.ndarray:
    return np.pad(values, (0, length - len(values)), constant_values=fill)


def _read(table: Table, name: str) -> tuple[np.ndarray, list[str] | None]:
    """Numbers, or category indices with their names; NaN where missing."""
    cells = table.columns[name]
    codes_like_postcodes = pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py()
    if name not in table.categorical and not codes_like_postcodes and (values := numbers(table, name)) is not None:
        return values, None
    codes, kinds = categories(cells)
    return np.where(codes < 0, np.nan, codes), kinds


def _unusable(name: str, values: np.ndarray, kinds: list[str] | None) -> str | None:
    filled = values[~np.isnan(values)]
    different = len(np.unique(filled))
    if different + (len(filled) < len(values)) < 2:
        return "the same in every row"
    if kinds is not None:
        if len(kinds) > 1 and all(kind.lower() in ROLES for kind in kinds):
            return "a split, which `evaluate.split: {column: ...}` can use"
        many = different > min(MAX_CATEGORIES, max(20, len(filled) / 2)) or 2 < different == len(filled)
        return "free text or ids" if many else None
    # Row numbers and keys follow the order of the table, which often follows the label.
    if different == len(values) and not np.any(values % 1):
        counts_rows = values.min() in (0, 1) and np.ptp(values) == different - 1
        if counts_rows or ID_NAME.search(name) or plain(name) in ("userid", "nodeid"):
            return "row numbers or ids"
    return None


def _scaling(values: np.ndarray) -> dict[str, Any]:
    """Indicators and mostly-zero columns keep their zeros, and so stay sparse; other columns are standardised."""
    filled = values[~np.isnan(values)]
    peak = np.abs(filled).max(initial=0) or 1
    if np.isin(filled, (0, 1)).all() or np.mean(filled == 0) > 0.5:
        centre, scale = 0, peak
    else:
        centre, scale = np.mean(filled / peak) * peak, np.std(filled / peak) * peak or 1
    return {"centre": float(centre), "scale": float(scale), "gaps": len(filled) < len(values)}


def _commonest(values: np.ndarray, kinds: list[str]) -> dict[str, Any]:
    counts = np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=len(kinds))
    return {"categories": [kinds[index] for index in np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])]}
