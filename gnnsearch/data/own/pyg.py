"""PyG's Data objects and datasets."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Batch, Data

from gnnsearch.data.base import Like
from gnnsearch.data.graph import Dataset
from gnnsearch.data.own.matrices import KEYS, from_arrays
from gnnsearch.data.user import Reading
from gnnsearch.errors import InputError


def from_pyg(graphs: Iterable[Any], options: Reading, name: str, like: Like | None) -> Dataset:
    """A single graph is a node task, unless it has one label in all; several graphs are a graph task."""
    graphs = list(graphs)
    if not graphs or not all(isinstance(graph, Data) for graph in graphs):
        raise InputError("a PyG dataset must hold at least one graph, and only Data objects; HeteroData is not read")
    arrays = _arrays(graphs[0])
    label = next((arrays[key] for key in (options.label, *KEYS["label"]) if key in arrays), None)
    whole = like.task == "graph" if like and like.task else label is not None and label.size == 1 < graphs[0].num_nodes
    if len(graphs) == 1 and not whole:
        return from_arrays(arrays, options, name, like)
    try:
        batch = Batch.from_data_list(graphs)
    except (KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"the graphs of {name} must all have the same fields, of matching shapes: {error}") from error
    graph_ptr = np.cumsum([0] + [graph.num_nodes or 0 for graph in graphs])
    if (empty := np.diff(graph_ptr) == 0).any():
        raise InputError(f"graph {empty.argmax()} of {name} has no nodes")
    return from_arrays(_arrays(batch), options, name, like, graph_ptr)


def _arrays(graph: Data) -> dict[str, Any]:
    arrays = {key: _array(value) for key, value in graph.to_dict().items()}
    return arrays | {"num_nodes": graph.num_nodes or 0}


def _array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        try:
            return np.asarray(value)
        except ValueError:  # Ragged lists, which nothing here reads.
            return np.empty(0)
    value = value.detach().cpu()
    value = value.float() if value.dtype in (torch.bfloat16, torch.float16) else value
    if value.layout == torch.strided:
        return value.numpy().copy()
    entries = value.to_sparse_coo().coalesce()
    return sparse.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), shape=tuple(value.shape))
