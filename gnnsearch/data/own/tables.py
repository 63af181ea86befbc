"""Makes a dataset of an edge table and a node table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from gnnsearch.data.base import Like
from gnnsearch.data.graph import TEST, UNLABELLED, UNUSED, Dataset, Graph
from gnnsearch.data.own.attributes import choose_encodings, encode, padded
from gnnsearch.data.own.finish import bad_weights, finish, link
from gnnsearch.data.own.headers import ENDS
from gnnsearch.data.own.ids import check_overlap, check_repeats, first_rows, footer, number_nodes, respelt
from gnnsearch.data.own.table import ID_NAMES, Table, blank, distinct, listed, plain
from gnnsearch.data.own.values import categories, numbers, split_roles
from gnnsearch.data.user import Reading
from gnnsearch.errors import InputError

TIMESTAMPS_FROM = 1e8


@dataclass
class Edges:
    ends: pa.Array
    """The distinct ids."""
    pairs: np.ndarray
    """int [2, edges]: each edge's source and target, as an index into `ends`."""
    weights: np.ndarray | None
    used: dict[str, Any]
    """The columns that were read, by option."""
    notes: list[str] = field(default_factory=list)


def from_tables(edges: Table, nodes: Table | None, options: Reading, name: str, like: Like | None) -> Dataset:
    """With `like`, labels are optional, and columns default to those of the searched graph."""
    earlier = like.read if like else {}
    links = _read_edges(edges, options, earlier)
    if nodes is None:
        if like is None:
            raise InputError(f"{edges.name} has no labels to learn from; give a node table as `nodes`")
        if like.needs_attributes:
            raise InputError("the search used node attributes, so the new graph needs a node table, given as `nodes`")
        nodes = Table("the node table", {"id": pa.array([], pa.string())}, np.array([], int))
    key = _id_column(nodes, options, earlier)
    split = nodes.column(options.split_column, "split") if options.split_column else None
    label = _label_column(nodes, options, {key, split}, like)
    ends = respelt(links.ends, nodes.columns[key])
    listing, notes = _rows_with_ids(nodes, key, label, ends)
    if len(listing.rows):
        check_overlap(listing, key, edges, ends, chosen=options.id is not None)
    if key == label:
        raise InputError(f"column {key!r} of {nodes.name} cannot be both the id and the label; name the `id` column")
    check_repeats(listing, key, filter(None, [label, split]))
    nodes = listing.take(first_rows(listing, key) == np.arange(len(listing.rows)))
    ids, positions = number_nodes(nodes.columns[key], ends)

    labels, classes = categories(nodes.columns[label]) if label else (np.full(len(nodes.rows), UNLABELLED), [])
    public = split_roles(nodes, split) if split else None
    if like is None:
        visible = labels if public is None else np.where(public[0] == TEST, UNLABELLED, labels)
        names = _attribute_columns(nodes, options, {key: "id", label: "label", split: "split"})
        encodings, chosen = choose_encodings(nodes, names, visible, chosen=options.columns is not None)
        notes += chosen
    else:
        encodings = like.attributes_as("columns").get("columns", [])
    check_repeats(listing, key, [nodes.column(encoding["name"], "attribute") for encoding in encodings])

    directed = options.is_directed(like)
    sources, targets = positions[links.pairs]
    matrix, dropped = link(sources, targets, len(ids), links.weights, directed=directed)
    if repeats := len(listing.rows) - len(nodes.rows):
        notes.append(f"{nodes.name}: dropped {repeats:,} rows that repeat another")
    if len(nodes.rows) and (absent := ids[len(nodes.rows) :]):
        notes.append(f"{len(absent):,} nodes are in {edges.name} but not in {nodes.name}: {listed(absent, 3)}")
    read = (
        [f"{nodes.name}: ids from {key!r}" + (f", labels from {label!r}" if label else "")] if len(nodes.rows) else []
    )
    dataset = Dataset(
        name=name,
        graph=Graph(matrix, encode(nodes, encodings, len(ids)), directed=directed),
        labels=padded(labels, len(ids), UNLABELLED),
        classes=tuple(classes),
        ids=ids,
        public=None if public is None else padded(public[0], len(ids), UNUSED)[None],
        schema={"read": links.used | {"id": key, "label": label}} | ({"columns": encodings} if encodings else {}),
        notes=(*edges.notes, *links.notes, *dropped, *nodes.notes, *read, *notes),
    )
    return finish(dataset, like)


def _read_edges(table: Table, options: Reading, earlier: dict[str, Any]) -> Edges:
    source, target = _end_columns(table, options, earlier)
    whole = ~(blank(table.columns[source]) | blank(table.columns[target]))
    notes = []
    if 2 * whole.sum() < len(whole):
        raise InputError(f"most rows of {table.name} are empty in column {source!r} or {target!r}. {table.contents()}")
    if not whole.all():
        rows = table.rows[~whole].tolist()
        notes.append(f"{table.name}: dropped {len(rows):,} rows that lack a source or a target: {listed(rows, 5)}")
    table = table.take(whole)
    weight = _weight_column(table, options, earlier, {source, target})
    weights = numbers(table, weight, required=True) if weight else None
    if weight and weights is not None and (bad := bad_weights(weights)).any():
        index = int(bad.argmax())
        raise InputError(
            f"{table.place(index, weight)}: a weight must be a number from 0 up, not "
            f"{table.columns[weight][index].as_py()!r}. Correct it, or set `weight: false` to ignore the weights"
        )
    unused = [name for name in table.columns if name not in (source, target, weight)]
    words = f"{table.name}: edges from {source!r} to {target!r}" + (f", weighted by {weight!r}" if weight else "")
    notes.insert(0, words + (f"; not used: {listed(unused)}" if unused else ""))
    codes, ends = distinct(pa.concat_arrays([table.columns[source], table.columns[target]]))
    used = {"source": source, "target": target, "weight": weight or False}
    return Edges(ends, codes.reshape(2, -1), weights, used, notes)


def _same_as_before(table: Table, earlier: dict[str, Any], option: str) -> str | None:
    return table.find(earlier.get(option) or None)


def _end_columns(table: Table, options: Reading, earlier: dict[str, Any]) -> tuple[str, str]:
    source = table.column(options.source, "source") if options.source else None
    target = table.column(options.target, "target") if options.target else None
    if not (source or target):
        for pair in [(earlier.get("source"), earlier.get("target")), *ENDS]:
            if (first := table.find(pair[0])) and (second := table.find(pair[1])):
                return first, second
    # An unnamed column beside named ones is a saved index.
    free = [name for name in table.columns if name not in (source, target) and plain(name) != "weight"]
    free = [name for name in free if name not in table.unnamed or not table.has_header]
    if len(free) < (source is None) + (target is None) or (source and source == target):
        raise InputError(f"{table.name} needs a source column and a target column. {table.contents()}")
    return source or free.pop(0), target or free.pop(0)


def _weight_column(table: Table, options: Reading, earlier: dict[str, Any], ends: set[str]) -> str | None:
    if options.weight is not None:
        return table.column(options.weight, "weight") if options.weight else None
    if earlier.get("weight") is False:
        return None
    found = _same_as_before(table, earlier, "weight") or table.find("weight") or table.find("weights")
    if found is None and not table.has_header and len(table.columns) == 3:
        (third,) = set(table.columns) - ends
        values = numbers(table, third)
        found = third if values is not None and np.all((values >= 0) & (values < TIMESTAMPS_FROM)) else None
    if found is None and earlier.get("weight"):
        raise InputError(f"the search weighted edges by {earlier['weight']!r}, which {table.name} lacks")
    return None if found in ends else found


def _id_column(table: Table, options: Reading, earlier: dict[str, Any]) -> str:
    if options.id:
        return table.column(options.id, "id")
    if not table.columns:
        raise InputError(f"{table.name} has no columns")
    first = next(iter(table.columns))
    named = (name for name in table.columns if plain(name) in ID_NAMES and first in table.unnamed)
    return _same_as_before(table, earlier, "id") or next(named, first)


def _label_column(table: Table, options: Reading, taken: set[str | None], like: Like | None) -> str | None:
    others = [name for name in table.columns if name not in taken and not (name in table.unnamed and table.has_header)]
    if like is not None:
        return table.find(options.label or like.read.get("label"))
    if options.label and (table.has_header or len(others) != 1):
        return table.column(options.label, "label")
    if len(others) != 1:
        raise InputError(f"name the column of {table.name} that holds the classes as `label`. {table.contents()}")
    return table.find(options.label) or others[0]


def _rows_with_ids(table: Table, key: str, label: str | None, ends: pa.Array) -> tuple[Table, list[str]]:
    nameless = blank(table.columns[key]) & (key != label)
    if label and (lost := nameless & ~blank(table.columns[label])).any():
        raise InputError(f"{table.place(int(lost.argmax()), key)}: this row has a label but no id")
    dropped = nameless | footer(table, key, label, ends)
    rows = table.rows[dropped].tolist()
    notes = [f"{table.name}: dropped {len(rows):,} rows that are no node (no id, or a total): {listed(rows, 5)}"]
    return table.take(~dropped), notes if rows else []


def _attribute_columns(table: Table, options: Reading, reserved: dict[str | None, str]) -> list[str]:
    if options.columns is None:
        return [name for name in table.columns if name not in reserved]
    names = []
    for wanted in options.columns:
        entries = [name for name in table.columns if name.startswith(f"{wanted}[")]
        names += entries if entries and not table.find(wanted) else [table.column(wanted, "attribute")]
    for name in set(names) & set(reserved):
        raise InputError(f"`columns` lists {name!r}, which is the {reserved[name]} and cannot be an attribute")
    return list(dict.fromkeys(names))
