"""Inference about the nodes' classes when neighbours follow a transition matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from torch import Tensor

from gnnsearch.models.convolution import Convolution
from gnnsearch.models.nn.diffusion import by_class, by_node
from gnnsearch.models.nn.view import View

WITNESSES = 10
"""The most neighbours that count as independent evidence."""


@dataclass(frozen=True)
class Capped(Convolution):
    """The plain adjacency, but for the edges of hubs, which are scaled down until its norm is at most WITNESSES.

    Otherwise a hub hears its own belief back from every neighbour, and any transition matrix but a uniform one makes
    the iteration run away.
    """

    def matrix(self, adjacency: sparse.csr_array, graph_ptr: np.ndarray | None = None) -> sparse.csr_array:
        incoming, outgoing = (
            sparse.diags_array(np.sqrt(WITNESSES / np.maximum(adjacency.sum(axis), WITNESSES))) for axis in (1, 0)
        )
        return sparse.csr_array(incoming @ adjacency @ outgoing)


def centred(scores: Tensor) -> Tensor:
    """Less each class's mean over the nodes."""
    return scores - scores.mean(-1, keepdim=True)


def mean_field(scores: Tensor, transition: Tensor, view: View, steps: int) -> Tensor:
    """Adds to each node's [repeats, classes, nodes] scores what its neighbours' beliefs say of its class.

    transition[r, a, c] is the probability that a neighbour of a node of class a has class c. Centring the messages
    stops all nodes from drifting into one class, and damping stops a matrix of the wrong sign from passing after an
    even number of steps.
    """
    matrix = view.layout.adjacency(Capped())
    beliefs = scores = scores.contiguous()
    for _ in range(steps):
        messages = centred(transition.bmm(beliefs.softmax(1)).log())
        beliefs = beliefs.lerp(scores + by_class(matrix(by_node(messages)), len(scores)), 0.5)
    return beliefs
