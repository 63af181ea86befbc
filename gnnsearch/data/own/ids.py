"""Matches the ids of an edge list with those of a node table."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnsearch.data.own.table import Table, distinct, listed, mask
from gnnsearch.errors import InputError

TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?|\(\d+ rows\)", re.IGNORECASE)


def respelt(ends: pa.Array, ids: pa.Array) -> pa.Array:
    """`ends`, with the table's spelling where theirs differs invisibly: in its spaces, or in how accents are coded."""
    strangers = _without(ends, ids)
    if not len(strangers) or pc.all(pc.string_is_ascii(pa.concat_arrays([strangers, ids]))).as_py():
        return ends
    spelt = {_visible(name): name for name in ids.to_pylist()}
    fixed = {name: spelt.get(_visible(name), name) for name in strangers.to_pylist()}
    return pa.array([fixed.get(name, name) for name in ends.to_pylist()])


def footer(nodes: Table, column: str, label: str | None, ends: pa.Array) -> np.ndarray:
    """True for the closing rows that are a total or a remark: no label, no edge, and set apart by a word or a gap."""
    below = np.zeros(len(nodes.rows), bool)
    for index in reversed(range(max(1, len(below) - 5), len(below))):
        name = nodes.columns[column][index].as_py()
        if (label and nodes.columns[label][index].as_py()) or pc.index(ends, name).as_py() >= 0:
            break
        alone = " " in name and sum(bool(cells[index].as_py()) for cells in nodes.columns.values()) == 1
        if TOTAL.fullmatch(name) or (alone and nodes.rows[index] > nodes.rows[index - 1] + 1):
            below[index:] = True
    return below


def check_overlap(nodes: Table, column: str, edges: Table, ends: pa.Array, *, chosen: bool) -> None:
    """Refuses an id column that is not what the edges refer to. `ends` are the edges' distinct ids.

    Either side may know many nodes that the other does not, but not both.
    """
    ids = nodes.columns[column].unique()
    matched = _shared(ids, ends)
    if matched == len(ends):
        return
    best = max(nodes.columns, key=lambda name: (_shared(nodes.columns[name].unique(), ends), name == column))
    better = _shared(nodes.columns[best].unique(), ends)
    few = matched < min(len(ids), len(ends)) / 2 or matched == 0
    strangers, unused = _without(ends, ids), _without(ids, ends)
    if few or (better > matched and not chosen):
        raise InputError(
            f"only {matched:,} of the {len(ends):,} ids in {edges.name} are in column {column!r} of {nodes.name}: "
            f"the edges have {listed(strangers[:3].to_pylist())}, the column has {listed(ids[:3].to_pylist())}. "
            + (f"Column {best!r} would match {better:,}; name it as `id`" if better > matched else _hint(edges, ids))
        )
    spelt = {_loose(name): name for name in unused.to_pylist()}
    for name in strangers.to_pylist() if spelt else ():
        if _loose(name) in spelt:
            raise InputError(
                f"{edges.name} has the id {name!r} where {nodes.name} has {spelt[_loose(name)]!r}. Ids are compared "
                f"as text: spell them alike or, if these are two nodes, list both in {nodes.name}"
            )


def first_rows(nodes: Table, column: str) -> np.ndarray:
    """For each row, the first row with the same id."""
    codes, _ = distinct(nodes.columns[column])
    return np.unique(codes, return_index=True)[1][codes]


def check_repeats(nodes: Table, column: str, compared: Iterable[str]) -> None:
    """Refuses rows that share an id and differ in one of the `compared` columns."""
    first = first_rows(nodes, column)
    repeats = np.flatnonzero(first != np.arange(len(first)))
    for name in compared if len(repeats) else ():
        cells = nodes.columns[name]
        if (differs := mask(pc.not_equal(cells.take(repeats), cells.take(first[repeats])))).any():
            two = repeats[differs.argmax()]
            one = first[two]
            raise InputError(
                f"{nodes.name}: rows {nodes.rows[one]} and {nodes.rows[two]} both have the id "
                f"{nodes.columns[column][one].as_py()!r} (column {column!r}), but {name!r} is "
                f"{cells[one].as_py()!r} in one and {cells[two].as_py()!r} in the other"
            )


def number_nodes(ids: pa.Array, ends: pa.Array) -> tuple[tuple[str, ...], np.ndarray]:
    """All ids, and the position among them of each of `ends`.

    The table's come first, in its order. The others are sorted, so that the order of the edges does not matter.
    """
    others = _without(ends, ids)
    order = pc.sort_indices(
        pa.table({"length": pc.utf8_length(others), "id": others}), [("length", "ascending"), ("id", "ascending")]
    )
    everyone = pa.concat_arrays([ids, others.take(order)])
    return tuple(everyone.to_pylist()), pc.index_in(ends, everyone).to_numpy()


def _shared(ids: pa.Array, ends: pa.Array) -> int:
    return int(mask(pc.is_in(ends, ids)).sum())


def _without(values: pa.Array, others: pa.Array) -> pa.Array:
    return values.filter(pc.invert(pc.is_in(values, others)))


def _visible(name: str) -> str:
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", name)).replace("\u200b", "")


def _loose(name: str) -> str:
    """An id without what spreadsheets and typists change: letter case, leading zeros and a trailing .0."""
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"(?<=\d)[.,]0+$", "", name.casefold()))


def _hint(edges: Table, ids: pa.Array) -> str:
    fitting = [name for name, cells in edges.columns.items() if mask(pc.is_in(cells, ids)).mean() > 0.5]
    if len(fitting) > 1:
        return f"Columns {listed(fitting)} of {edges.name} would match; name them as `source` and `target`"
    return "No other column would match. Ids are compared as text, so 007 is not 7"
