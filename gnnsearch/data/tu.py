"""The TU Dortmund format for collections of graphs."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnsearch.data.build import adjacency, compact, one_hot
from gnnsearch.data.graph import UNLABELLED, Dataset, Graph
from gnnsearch.errors import InputError

UNUSED_PARTS = ("edge_labels", "edge_attributes", "graph_attributes")


def read_tu(
    folder: Path, name: str, *, continuous: bool = True, directed: bool = False, like: dict[str, Any] | None = None
) -> Dataset:
    """Reads a folder's graphs, whose attributes are their nodes' continuous attributes and one-hot node labels.

    With `like`, the part of a searched schema that describes attributes, attributes are encoded as they were there.
    """
    prefix = _prefix(folder)
    graph_ids, membership = np.unique(_read(Path(f"{prefix}_graph_indicator.txt"), 1)[:, 0], return_inverse=True)
    nodes = len(membership)
    edges = _read(Path(f"{prefix}_A.txt"), 2) - 1
    if nodes == 0 or (edges.size and not 0 <= edges.min() <= edges.max() < nodes):
        raise InputError(f"{prefix}_A.txt must number its nodes from 1 to {nodes:,}, the lines of the graph indicator")
    if (crossing := membership[edges[:, 0]] != membership[edges[:, 1]]).any():
        raise InputError(f"{prefix}_A.txt joins nodes {edges[crossing.argmax()] + 1} of two different graphs")
    order = np.argsort(membership, kind="stable")
    sources, targets = np.argsort(order)[edges.T]
    attributes, schema = _attributes(prefix, nodes, continuous, like)
    graph = Graph(
        adjacency(sources, targets, nodes, directed=directed),
        compact(attributes[order]),
        np.concatenate([[0], np.cumsum(np.bincount(membership))]),
        directed,
    )
    path = Path(f"{prefix}_graph_labels.txt")
    classes, labels = np.array([]), np.full(len(graph_ids), UNLABELLED)
    if like is None or path.exists():
        classes, labels = np.unique(_read(path, 1, len(graph_ids))[:, 0], return_inverse=True)
    return Dataset(
        name=name,
        graph=graph,
        labels=labels,
        classes=tuple(map(str, classes)),
        ids=tuple(map(str, graph_ids)),
        schema=schema,
        notes=tuple(
            f"not used: {file.name}" for part in UNUSED_PARTS if (file := Path(f"{prefix}_{part}.txt")).exists()
        ),
    )


def _prefix(folder: Path) -> Path:
    found = sorted(folder.glob("[!.]*_A.txt")) or sorted(folder.glob("raw/[!.]*_A.txt"))
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise InputError(f"the folder {folder}, or its raw/, must hold one file named *_A.txt; found {names}")
    return found[0].with_name(found[0].name.removesuffix("_A.txt"))


def _read(path: Path, columns: int | None, rows: int | None = None, *, whole: bool = True) -> np.ndarray:
    try:
        lines = path.read_text(encoding="utf-8-sig").replace(",", " ").splitlines()
        with warnings.catch_warnings(action="ignore"):  # An empty file is a collection without edges.
            values = np.loadtxt(lines, ndmin=2, quotechar='"')
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} must hold only numbers, separated by commas: {error}") from error
    if not values.size:
        values = values.reshape(0, columns or 1)
    if columns not in (None, values.shape[1]):
        raise InputError(f"{path} must have {columns} numbers on each line, not {values.shape[1]}")
    if rows not in (None, len(values)):
        raise InputError(f"{path} has {len(values):,} lines where the graph indicator calls for {rows:,}")
    valid = (np.abs(values) < 2**53) & (values == values.round() if whole else True)
    if not valid.all():
        kind = "whole" if whole else "finite"
        raise InputError(f"{path}, line {valid.all(axis=1).argmin() + 1}: {values[~valid][0]} is not a {kind} number")
    return values.astype(np.int64 if whole else np.float32)


def _attributes(
    prefix: Path, nodes: int, continuous: bool, like: dict[str, Any] | None
) -> tuple[sparse.csr_array, dict[str, Any]]:
    numbers, kinds = Path(f"{prefix}_node_attributes.txt"), Path(f"{prefix}_node_labels.txt")
    blocks, schema = [sparse.csr_array((nodes, 0))], dict(like or {})
    if (continuous and numbers.exists()) if like is None else "width" in like:
        blocks.append(sparse.csr_array(_read(numbers, schema.get("width"), nodes, whole=False)))
        schema["width"] = blocks[-1].shape[1]
    if kinds.exists() if like is None else "node_labels" in like:
        columns = _read(kinds, len(schema.get("node_labels", ())) or None, nodes).T
        schema.setdefault("node_labels", [np.unique(column).tolist() for column in columns])
        for column, known in zip(columns, schema["node_labels"], strict=True):
            blocks.append(one_hot(np.where(np.isin(column, known), np.searchsorted(known, column), -1), len(known)))
    return sparse.hstack(blocks, format="csr"), schema
