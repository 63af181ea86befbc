"""Trains the encoder to rebuild hidden attributes from the neighbours', and encodes graphs with it."""

import math
from collections.abc import Callable

import numpy as np
import torch

from gnnsearch.arrays import Arrays, Matrix, nest, unnest
from gnnsearch.data.graph import Graph
from gnnsearch.features.autoencoder.network import load_weights, weights_of
from gnnsearch.features.masking.network import Decoder, Encoder
from gnnsearch.features.masking.settings import Masking
from gnnsearch.features.masking.signal import Signal
from gnnsearch.features.standard import fit_standard, moments, standardised
from gnnsearch.features.threads import one_thread
from gnnsearch.features.topology import propagation

ROW_LENGTH = 4
"""The root mean square length of the rows that go in and come out. It is that of a short bag of words, which the
usual learning rates and weight decays suit."""


def pretrained(
    settings: Masking, graph: Graph, values: Matrix, seed: int, progress: Callable[[int, int], None]
) -> Arrays:
    """Under `encoder/`, all that `encode` needs; and the curve `history/train_loss`."""
    generator, scaling = torch.Generator().manual_seed(seed), _scaling(values, settings.standardize)
    with one_thread(torch=True), torch.enable_grad():
        signal = Signal(propagation(graph), values, scaling)
        encoder = Encoder(signal.columns, settings.dim, settings.layers, generator)
        losses = _train(encoder, signal, settings, generator, progress)
        codes = encoder(signal).detach().numpy()
    parts = nest("input", scaling) | nest("layers", weights_of(encoder)) | nest("output", _scaling(codes, False))
    return nest("encoder", parts) | {"history/train_loss": np.array(losses)}


def encode(settings: Masking, graph: Graph, values: Matrix, arrays: Arrays) -> np.ndarray:
    """float32 [nodes, dim], with nothing masked."""
    encoder = Encoder(values.shape[1], settings.dim, settings.layers, torch.Generator())
    load_weights(encoder, unnest("layers", arrays))
    with one_thread(torch=True), torch.no_grad():
        codes = encoder(Signal(propagation(graph), values, unnest("input", arrays)))
    return standardised(codes.numpy(), unnest("output", arrays))


def _train(
    encoder: Encoder,
    signal: Signal,
    settings: Masking,
    generator: torch.Generator,
    progress: Callable[[int, int], None],
) -> list[float]:
    decoder = Decoder(signal.columns, settings.dim, generator)
    weights = [*encoder.parameters(), *decoder.parameters()]
    optimiser = torch.optim.Adam(weights, settings.lr, weight_decay=settings.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    losses = []
    for epoch in range(settings.epochs):
        progress(epoch, settings.epochs)
        masked = torch.randperm(signal.nodes, generator=generator)[: math.ceil(settings.mask_rate * signal.nodes)]
        codes = encoder(signal.dropped(settings.input_dropout, generator), masked)
        loss = ((1 - decoder(signal, codes, masked)) ** settings.gamma).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    progress(settings.epochs, settings.epochs)
    return losses


def _scaling(values: Matrix, standardize: bool) -> Arrays:
    """The `centre` and `scale` of each column that bring rows to ROW_LENGTH."""
    centre, spread = moments(values)
    scale = fit_standard(values)["scale"] if standardize else np.ones(len(centre))
    length = np.linalg.norm(spread * scale)
    return {"centre": centre.astype(np.float32), "scale": (scale * ROW_LENGTH / (length or 1)).astype(np.float32)}
