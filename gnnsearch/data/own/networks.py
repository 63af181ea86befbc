"""NetworkX graphs, and the GraphML and GML files that NetworkX reads."""

import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
import pandas as pd

from gnnsearch.data.base import Like
from gnnsearch.data.graph import Dataset
from gnnsearch.data.own.delimited import read_bytes, read_text
from gnnsearch.data.own.table import Table, from_frame, listed, plain, text
from gnnsearch.data.own.tables import from_tables
from gnnsearch.data.user import Reading
from gnnsearch.errors import InputError

NODE = "(node)"
"""The column that holds the nodes themselves."""


def read_graphml(path: Path) -> nx.Graph:
    contents = read_bytes(path)
    try:
        graph = nx.read_graphml(io.BytesIO(contents.lstrip()), force_multigraph=True)
    except (nx.NetworkXError, ParseError, ValueError, KeyError) as error:
        raise InputError(f"cannot read {path} as GraphML: {error}") from error
    for _, values in graph.nodes(data=True):
        values.update(graph.graph.get("node_default", {}) | values)
    for *_, values in graph.edges(data=True):
        values.update(graph.graph.get("edge_default", {}) | values)
    return graph


def read_gml(path: Path, encoding: str, label: str | None) -> nx.Graph:
    """GML's `label` is the node's name by convention, unless it repeats or is what is to be predicted."""
    # Published files repeat edges without declaring a multigraph, which NetworkX would refuse.
    contents = re.sub(r"\bmultigraph\s+[01]\b", "", read_text(path, encoding), count=1)
    contents = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", contents, count=1)
    try:
        graph = nx.parse_gml(contents, label=None)
        names = nx.get_node_attributes(graph, "label")
        if plain(label or "") == "label" or len(set(names.values())) < len(graph):
            return graph
    except (nx.NetworkXError, ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"cannot read {path} as GML: {error}") from error
    for _, values in graph.nodes(data=True):
        del values["label"]
    return nx.relabel_nodes(graph, names)


def from_networkx(graph: nx.Graph, options: Reading, name: str, like: Like | None, title: str) -> Dataset:
    """`title` is what messages call the graph."""
    if not len(graph):
        raise InputError(f"{title} has no nodes")
    values = pd.DataFrame([values for _, values in graph.nodes(data=True)], index=range(len(graph)))
    nodes = from_frame(values, title)
    nodes = replace(nodes, columns={NODE: text([str(node) for node in graph])} | nodes.columns)
    key = nodes.column(options.id, "id") if options.id else nodes.find(like.read.get("id") if like else None) or NODE
    ids = nodes.columns[key]
    if repeated := [entry["values"] for entry in ids.value_counts().to_pylist() if entry["counts"] > 1]:
        raise InputError(f"{title} has several nodes with the id {listed(repeated, 3)}")
    if key != NODE:
        nodes = replace(nodes, columns={name: cells for name, cells in nodes.columns.items() if name != NODE})

    position = {node: index for index, node in enumerate(graph)}
    both_ways = options.is_directed(like) and not graph.is_directed()
    rows = list((graph.to_directed(as_view=True) if both_ways else graph).edges(data=True))
    data = pd.DataFrame([values for *_, values in rows], index=range(len(rows)))
    # An edge without a weight weighs 1, as everywhere in NetworkX.
    columns = {str(key): text(values.fillna(1)) for key, values in data.astype(object).items()}
    for end, column in enumerate(("source", "target")):
        columns[column] = ids.take(np.array([position[row[end]] for row in rows], np.int64))
    edges = Table(f"{title} (edges)", columns, np.arange(1, len(rows) + 1))
    if graph.is_directed() and not options.is_directed(like):
        edges.notes.append(f"{title} is directed, and its edges were mirrored; `directed: true` keeps their direction")
    reading = options.model_copy(update={"id": key, "source": "source", "target": "target"})
    return from_tables(edges, nodes, reading, name, like)
