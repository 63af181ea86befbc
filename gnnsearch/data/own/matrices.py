"""Graphs given as named arrays: .npz files and PyG's objects."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.data.base import Like
from gnnsearch.data.build import compact, roles
from gnnsearch.data.graph import UNLABELLED, Dataset, Graph
from gnnsearch.data.own.finish import bad_weights, finish, link
from gnnsearch.data.own.leaks import gives_away, leak_sample
from gnnsearch.data.own.table import Table, listed, text
from gnnsearch.data.own.values import categories, split_roles
from gnnsearch.data.user import Reading
from gnnsearch.errors import InputError

MAX_NODES = 100_000_000
KEYS = {
    "edges": ("edge_index", "edges"),
    "attributes": ("x", "node_features", "features"),
    "label": ("y", "labels", "node_labels", "label"),
    "id": ("ids", "node_ids"),
    "weight": ("edge_weight", "edge_weights", "weights", "weight"),
    **{role: (f"{role}_mask", f"{role}_masks") for role in ("train", "test")},
    "val": ("val_mask", "val_masks", "valid_mask"),
}


class Npz(Mapping[str, np.ndarray]):
    """An .npz file whose arrays are read on demand, so that a pickled one that is not needed does no harm."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with zipfile.ZipFile(path) as archive:
                self._names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read {path} as .npz: {error}") from error

    def __getitem__(self, key: str) -> np.ndarray:
        try:
            with np.load(self._path, allow_pickle=False) as arrays:
                return arrays[key]
        except (ValueError, MemoryError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"cannot read {key!r} of {self._path}; it must be plain numbers or text: {error}"
            ) from error

    def __contains__(self, key: object) -> bool:
        return key in self._names

    def __iter__(self) -> Any:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def from_arrays(
    arrays: Mapping[str, Any], options: Reading, name: str, like: Like | None, graph_ptr: np.ndarray | None = None
) -> Dataset:
    """One graph or, with `graph_ptr`, the disjoint union of many with a label each."""
    options = _as_searched(options, like, arrays)
    read: dict[str, Any] = {"weight": False}

    def find(purpose: str, key: str | None = None, required: bool = False) -> Any:
        found = next((k for k in ([key] if key else KEYS[purpose]) if k in arrays), None)
        if found and purpose in ("id", "label", "weight"):
            read[purpose] = found
        if found is None and (required or key):
            raise InputError(
                f"{name} has no {key or KEYS[purpose][0]!r} for its {purpose}; it has {listed(arrays, 40)}"
            )
        return None if found is None else arrays[found]

    labels = find("label", options.label, True) if like is None or options.label in arrays else find("label")
    ids = find("id", options.id)
    if options.columns is None:
        parts = [_stored_csr(arrays, "attr", name) if "attr_data" in arrays else find("attributes")]
    else:
        parts = [find("attributes", key) for key in options.columns]
        if {read.get("id"), read.get("label")} & set(options.columns):
            raise InputError("`columns` lists the id or the label, which cannot be an attribute")
        read["columns"] = list(options.columns)
    weights = None if options.weight is False else find("weight", options.weight or None)
    if "adj_data" in arrays:
        stored = _stored_csr(arrays, "adj", name).tocoo()
        edges, size = np.array([stored.row, stored.col]), stored.shape[0]
        if options.weight is not False:
            weights, read["weight"] = stored.data, None
    else:
        edges, size = _edges(find("edges", required=True), "edge_index" in arrays, name), arrays.get("num_nodes")
    if like and like.read.get("weight") and weights is None and options.weight is None:
        raise InputError(f"the search weighted edges by {like.read['weight']!r}, which {name} lacks")
    sizes = [part.shape[0] for part in (*parts, ids, labels) if part is not None and part.ndim]
    nodes = int(size if size is not None else sizes[0] if sizes else edges.max(initial=-1) + 1)
    items = nodes if graph_ptr is None else len(graph_ptr) - 1
    if nodes > MAX_NODES:
        raise InputError(f"{name} has {nodes:,} nodes; the limit is {MAX_NODES:,}")
    if edges.size and not 0 <= edges.min() <= edges.max() < nodes:
        raise InputError(
            f"the edges of {name} run from {edges.min()} to {edges.max()}, its nodes from 0 to {nodes - 1}"
        )

    directed = options.is_directed(like)
    matrix, notes = link(edges[0], edges[1], nodes, _weights(weights, edges.shape[1], name), directed=directed)
    attributes = _attributes([part for part in parts if part is not None], nodes, name, like)
    codes, classes = (np.full(items, UNLABELLED), []) if labels is None else _labels(labels, items, name)
    public: np.ndarray | None
    if options.split_column:
        cells = text(_per_item(find("split", options.split_column), items, f"the split of {name}"))
        public = split_roles(Table(name, {options.split_column: cells}, np.arange(items)), options.split_column)
    else:
        public = _masks([find(role) for role in ("train", "val", "test")], items, name)
    if like is None and graph_ptr is None and (leaks := _leaks(attributes, codes)):
        notes.append(f"gives the label away: attribute column {listed(leaks)}. Used, since it is part of your matrix")
    if "edge_attr" in arrays and options.weight != "edge_attr":
        notes.append("not used: 'edge_attr'")
    dataset = Dataset(
        name=name,
        graph=Graph(matrix, attributes, graph_ptr, directed),
        labels=codes,
        classes=tuple(classes),
        ids=None if ids is None else _ids(ids, items, name),
        public=public,
        schema={"read": read} | ({} if attributes is None else {"width": attributes.shape[1]}),
        notes=tuple(notes),
    )
    return finish(dataset, like)


def _as_searched(options: Reading, like: Like | None, arrays: Mapping[str, Any]) -> Reading:
    """Options that are left out name the arrays that the searched graph was read from, where this one has them."""
    earlier = like.read if like else {}
    same = {option: earlier[option] for option in ("id", "weight") if earlier.get(option) in arrays}
    if earlier.get("weight") is False:
        same["weight"] = False
    if like and like.needs_attributes and any(key in arrays for key in earlier.get("columns", ())):
        same["columns"] = earlier["columns"]
    return options.model_copy(update={option: v for option, v in same.items() if getattr(options, option) is None})


def _stored_csr(arrays: Mapping[str, Any], prefix: str, name: str) -> sparse.csr_array:
    try:
        data, indices, indptr, shape = (arrays[f"{prefix}_{part}"] for part in ("data", "indices", "indptr", "shape"))
        matrix = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
        matrix.check_format()
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"the {prefix}_ arrays of {name} are not a CSR matrix: {error}") from error
    return matrix


def _edges(edges: np.ndarray, by_column: bool, name: str) -> np.ndarray:
    """int64 [2, edges]. `by_column` settles how to read two edges."""
    if not edges.size:
        return np.empty((2, 0), np.int64)
    if edges.ndim != 2 or 2 not in edges.shape or edges.dtype.kind not in "iuf" or np.any(edges % 1):
        raise InputError(f"the edges of {name} must be pairs of node positions, not {edges.dtype} {list(edges.shape)}")
    return (edges if edges.shape[0] == 2 and (by_column or edges.shape[1] != 2) else edges.T).astype(np.int64)


def _weights(weights: np.ndarray | None, edges: int, name: str) -> np.ndarray | None:
    if weights is None:
        return None
    weights = _per_item(weights, edges, f"the weights of {name}")
    if weights.dtype.kind not in "biuf" or bad_weights(weights.astype(float)).any():
        raise InputError(f"the weights of {name} must be numbers from 0 up; `weight: false` ignores them")
    return weights


def _per_item(values: np.ndarray, items: int, what: str) -> np.ndarray:
    if values.shape not in ((items,), (items, 1)):
        raise InputError(f"{what} must have the shape [{items}], not {list(values.shape)}")
    values = values.reshape(items)
    return np.char.decode(values) if values.dtype.kind == "S" else values


def _attributes(parts: Sequence[Any], nodes: int, name: str, like: Like | None) -> Matrix | None:
    width = None if like is None else like.attributes_as("width").get("width", 0)
    if width == 0:
        return None
    parts = [part.reshape(-1, 1) if part.ndim == 1 else part for part in parts]
    for part in parts:
        if part.ndim != 2 or part.shape[0] != nodes or part.dtype.kind not in "biuf":
            raise InputError(f"the attributes of {name} must be numbers [{nodes}, columns], not {list(part.shape)}")
    if width not in (None, found := sum(part.shape[1] for part in parts)):
        raise InputError(f"{name} has {found} attribute columns, but the searched graph had {width}")
    if not parts:
        return None
    attributes = compact(parts[0] if len(parts) == 1 else sparse.hstack([sparse.csr_array(part) for part in parts]))
    if attributes is not None and not np.isfinite(attributes.data if sparse.issparse(attributes) else attributes).all():
        raise InputError(f"the attributes of {name} hold NaN or infinite values; fill them in first")
    return attributes


def _leaks(attributes: Matrix | None, labels: np.ndarray) -> list[int]:
    """Of a wide matrix only the outer columns are tried, since that is where a label gets joined on."""
    if attributes is None:
        return []
    sample, width = leak_sample(labels), attributes.shape[1]
    columns = [column for column in range(width) if not 50 <= column < width - 50]
    values = sparse.csc_array(attributes[:, columns][sample]).toarray().T
    return [c for c, entries in zip(columns, values, strict=True) if gives_away(entries, labels[sample], ordered=True)]


def _labels(values: np.ndarray, items: int, name: str) -> tuple[np.ndarray, list[str]]:
    if values.ndim == 2 and values.shape[1] > 1:
        if values.dtype.kind not in "biuf" or not np.isin(values, (0, 1)).all() or values.sum(axis=1).max() > 1:
            raise InputError(f"{name} has several labels for one item; only a single class for each can be learnt")
        values = np.where(values.any(axis=1), values.argmax(axis=1), np.nan)
    values = _per_item(values, items, f"the labels of {name}")
    # A negative label means none, unless the classes are -1 and 1.
    if values.dtype.kind in "if" and not np.isin(values[~np.isnan(values)], (-1, 1)).all():
        values = np.where(values < 0, np.nan, values)
    return categories(text(values))


def _masks(masks: list[np.ndarray | None], items: int, name: str) -> np.ndarray | None:
    if masks[0] is None or masks[2] is None:
        return None
    shaped = [np.zeros(items, bool) if mask is None else mask.T if len(mask) == items else mask for mask in masks]
    splits = {len(mask) for mask in shaped if mask.ndim == 2} - {1}
    if len(splits) > 1 or any(m.ndim > 2 or m.shape[-1] != items or not np.isin(m, (0, 1)).all() for m in shaped):
        raise InputError(f"the masks of {name} must be true or false for each of its {items:,} items, in each split")
    return roles(*shaped)


def _ids(values: np.ndarray, items: int, name: str) -> tuple[str, ...]:
    ids = tuple(text(_per_item(values, items, f"the ids of {name}")).to_pylist())
    if len(set(ids)) < items:
        raise InputError(f"the ids of {name} are not all different")
    return ids
