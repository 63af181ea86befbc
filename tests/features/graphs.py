"""Graphs and helpers for the tests of features."""

import networkx as nx
import numpy as np
from scipy import sparse

from gnnsearch.data.graph import Dataset, Graph
from gnnsearch.features.base import Context
from gnnsearch.features.inputs import build_inputs


class MemoryStore:
    """A store that also lists what it had to compute."""

    def __init__(self):
        self.entries, self.computed, self.reports = {}, [], []

    def fetch(self, stage, compute):
        if stage.key not in self.entries:
            self.computed.append(stage.name)
            self.entries[stage.key] = compute()
            for array in self.entries[stage.key].values():
                array.flags.writeable = False  # As it is in Ray's object store.
        return self.entries[stage.key]

    def progress(self, stage, done, total):
        self.reports.append((stage.name, done, total))


def fresh(**options):
    return Context(store=MemoryStore(), **options)


def graph_of(network, attributes=None):
    adjacency = sparse.csr_array(nx.to_scipy_sparse_array(network, sorted(network), dtype=np.float32).T)
    adjacency.sort_indices()
    if attributes is None:
        attributes = np.random.default_rng(0).random((len(network), 3), np.float32)
    return Graph(adjacency, attributes, directed=network.is_directed())


def collection(networks):
    union = graph_of(nx.disjoint_union_all(networks))
    return Graph(union.adjacency, union.attributes, np.cumsum([0, *map(len, networks)]), union.directed)


def weighted(network, seed=0):
    network, rng = network.copy(), np.random.default_rng(seed)
    nx.set_edge_attributes(network, {edge: rng.uniform(0.1, 5) for edge in network.edges}, "weight")
    return network


def irregular(nodes=30, seed=0):
    """Connected, with triangles and uneven degrees."""
    return nx.powerlaw_cluster_graph(nodes, 2, 0.5, seed=seed)


def outline_of(graph):
    items = graph.num_nodes if graph.graph_ptr is None else len(graph.graph_ptr) - 1
    return Dataset(name="test", graph=graph, labels=np.zeros(items, np.int64), classes=("a", "b")).outline


def dense(block):
    return block.values.toarray() if sparse.issparse(block.values) else block.values


def columns(feature, graph, context=None, fitted=None):
    (block,) = build_inputs([feature], graph, context or fresh(), fitted).blocks
    return dense(block)
