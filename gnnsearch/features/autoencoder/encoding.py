"""Applies an encoder to a dataset: once if it is frozen, batch by batch if it is fine-tuned."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gnnsearch.arrays import Arrays
from gnnsearch.features.autoencoder.layers import Padding
from gnnsearch.features.autoencoder.network import Encoder, load_weights
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.threads import one_thread

# Pairs of nodes, padding included. One pass of the encoder takes about this many, and stays in the processor's cache.
PAIRS_PER_PASS = 2**14
# A batch with more keeps no activations and recomputes them for its gradient, since every repeat holds its own.
PAIRS_KEPT = 2**16


def restored(settings: Pretraining, weights: Arrays) -> Encoder:
    encoder = Encoder(len(settings.scales), settings.dim, torch.Generator())
    load_weights(encoder, weights)
    return encoder


@torch.no_grad()
def encode(encoder: Encoder, stacks: Iterator[tuple[np.ndarray, np.ndarray]], out: np.ndarray) -> np.ndarray:
    """Fills `out` [nodes, dim] from stacks of graphs of one size: their nodes [graphs, n] and their wavelets."""
    with one_thread(torch=True):
        for nodes, wavelets in stacks:
            count, size = nodes.shape
            out[nodes] = encoder(torch.from_numpy(wavelets), Padding(torch.full((count,), size), size)).numpy()
    return out


class FineTuned(nn.Module):
    """Maps indices of graphs to the standardised encodings of their nodes, in that order."""

    centre: Tensor
    scale: Tensor

    def __init__(self, encoder: Encoder, wavelets: list[np.ndarray], centre: np.ndarray, scale: np.ndarray) -> None:
        super().__init__()
        self.encoder = encoder
        self._wavelets = wavelets  # One list for all repeats.
        self.register_buffer("centre", torch.tensor(centre), persistent=False)
        self.register_buffer("scale", torch.tensor(scale), persistent=False)

    def forward(self, graphs: Tensor) -> Tensor:
        wavelets = [self._wavelets[index] for index in graphs.tolist()]
        if not wavelets:
            return self.centre.new_zeros(0, len(self.centre))
        sizes = np.array([len(tensor) for tensor in wavelets])
        recompute = torch.is_grad_enabled() and (sizes**2).sum() > PAIRS_KEPT
        run = partial(checkpoint, self._encode, use_reentrant=False) if recompute else self._encode
        rows: dict[int, Tensor] = {}
        for group in _passes(sizes):
            encodings = run([wavelets[index] for index in group]).unbind()
            rows |= {index: padded[: sizes[index]] for index, padded in zip(group, encodings, strict=True)}
        return (torch.cat([rows[index] for index in range(len(sizes))]) - self.centre) * self.scale

    def _encode(self, tensors: list[np.ndarray]) -> Tensor:
        sizes = [len(tensor) for tensor in tensors]
        padded = np.zeros((len(sizes), *tensors[-1].shape), np.float32)
        for place, tensor, size in zip(padded, tensors, sizes, strict=True):
            place[:size, :size] = tensor
        padding = Padding(torch.tensor(sizes, device=self.centre.device), sizes[-1])
        return self.encoder(torch.from_numpy(padded).to(self.centre), padding)


def _passes(sizes: np.ndarray) -> Iterator[list[int]]:
    """Indices of graphs by ascending size, in groups that pad to PAIRS_PER_PASS at most, or hold one graph."""
    group: list[int] = []
    for index in np.argsort(sizes, kind="stable").tolist():
        if group and (len(group) + 1) * sizes[index] ** 2 > PAIRS_PER_PASS:
            yield group
            group = []
        group.append(index)
    yield group
