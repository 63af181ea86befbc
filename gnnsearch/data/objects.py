"""Graphs that are already in memory."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from gnnsearch.data.base import Like
from gnnsearch.data.graph import Dataset
from gnnsearch.data.user import Reading
from gnnsearch.errors import InputError, unknown

KINDS = "a PyG Data object or dataset, a NetworkX graph, or {'edges': frame, 'nodes': frame}"


def from_object(
    graph: Any, *, like: Like | tuple[dict[str, Any], Sequence[str]] | None = None, **given: Any
) -> Dataset:
    """A dataset from a PyG Data object or dataset, a NetworkX graph, or data frames under `edges` and `nodes`.

    The options are those of `Reading`; they may also stand beside the frames, or beside an object under `graph`.
    `like` is the schema and classes of a searched dataset, for reading a new graph to predict on.
    """
    like = None if like is None else Like(*like)
    if isinstance(graph, Mapping):
        given = {key: value for key, value in graph.items() if key not in ("edges", "nodes", "graph")} | given
        graph = graph.get("graph", graph)
    options = _options(given)
    name = options.name or "graph"
    if isinstance(graph, Mapping):
        return _from_frames(graph, options, name, like)
    if _is(graph, "networkx", "Graph"):
        from gnnsearch.data.own.networks import from_networkx

        return from_networkx(graph, options, name, like, "the graph")
    single = _is(graph, "torch_geometric.data", "Data") and not _is(graph, "torch_geometric.data", "Batch")
    if single or _is(graph, "torch.utils.data", "Dataset") or _is(graph, "torch_geometric.data", "Batch"):
        graph = [graph] if single else [graph[index] for index in range(len(graph))]
    if is_graph_list(graph):
        from gnnsearch.data.own.pyg import from_pyg

        return from_pyg(graph, options, name, like)
    raise InputError(f"a graph must be {KINDS}, not this {type(graph).__name__}")


def is_graph_list(value: Any) -> bool:
    """Whether this is a list of PyG graphs, which together are one dataset."""
    graphs = value if isinstance(value, list | tuple) else ()
    return bool(graphs) and all(_is(graph, "torch_geometric.data", "Data") for graph in graphs)


def _is(value: Any, module: str, name: str) -> bool:
    """A library that has not been imported cannot have made the value, so it need not be imported to ask."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _options(given: dict[str, Any]) -> Reading:
    for key in given.keys() - Reading.model_fields.keys():
        raise InputError(unknown("option", key, Reading.model_fields))
    try:
        return Reading(**given)
    except ValidationError as error:
        raise InputError("; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())) from error


def _from_frames(frames: Mapping[str, Any], options: Reading, name: str, like: Like | None) -> Dataset:
    import pandas as pd

    from gnnsearch.data.own.table import from_frame, from_node_frame
    from gnnsearch.data.own.tables import from_tables

    edges, nodes = frames.get("edges"), frames.get("nodes")
    if not isinstance(edges, pd.DataFrame) or not isinstance(nodes, pd.DataFrame | None):
        raise InputError("`edges` and `nodes` must both be pandas data frames, or both be paths")
    table = None if nodes is None else from_node_frame(nodes, "the node frame", options.label)
    return from_tables(from_frame(edges, "the edge frame"), table, options, name, like)
