"""The batches that repeats train on and are scored on."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from gnnsearch.data.graph import UNLABELLED
from gnnsearch.models.nn.layout import Layout
from gnnsearch.models.nn.network import Batch
from gnnsearch.models.nn.sparse import on_device
from gnnsearch.models.nn.view import View

NODES_AT_ONCE = 20_000
"""Graphs are scored in pieces of about this many nodes a repeat."""
AHEAD_NODES = 2**24
"""Limits the batches that are built in advance, each of which may index every node of every repeat."""


def labelled(view: View, labels: np.ndarray) -> Batch:
    return Batch(view, on_device(np.where(view.items.real, labels[view.items.ids], UNLABELLED), view.layout.device))


def scoring_views(layout: Layout, choices: Sequence[np.ndarray]) -> Iterator[View]:
    """Views whose items, one after the other, are the choices."""
    graph, longest = layout.graph, max(1, *map(len, choices))
    size = longest if graph.graph_ptr is None else -(-NODES_AT_ONCE * (len(graph.graph_ptr) - 1) // graph.num_nodes)
    for first in range(0, longest, size):
        yield layout.view([choice[first : first + size] for choice in choices], training=False)


def batch_ends(graphs: int, batch_size: int, layout: Layout) -> list[int]:
    """Where each mini-batch of an epoch ends."""
    ends = list(range(batch_size, graphs, batch_size))
    if ends and batch_size > 1 and graphs - ends[-1] == 1 and not layout.reach.fused:
        ends.pop()  # torch's own batch norm, which a user's module may apply to pooled rows, refuses a single row.
    return [*ends, graphs]


def mini_batches(
    layout: Layout,
    choices: Sequence[np.ndarray],
    generators: Sequence[np.random.Generator],
    batch_size: int,
    labels: np.ndarray,
) -> Iterator[Batch]:
    """One epoch of a graph task, in each repeat's own order. The repeats must have equally many batches.

    A training step pushes the code and the tables that build a batch out of the processor's cache. So batches are
    built several at a time, with all the parts that the first one's step asked for.
    """
    epochs = [
        np.split(generator.permutation(choice), batch_ends(len(choice), batch_size, layout)[:-1])
        for choice, generator in zip(choices, generators, strict=True)
    ]
    views = (layout.view([np.sort(graphs) for graphs in step], training=True) for step in zip(*epochs, strict=True))
    first = next(views)
    yield labelled(first, labels)
    ahead = min(16, -(-AHEAD_NODES // (len(choices) * layout.graph.num_nodes)))
    while batches := [labelled(view.prepared_like(first), labels) for view in islice(views, ahead)]:
        yield from batches
