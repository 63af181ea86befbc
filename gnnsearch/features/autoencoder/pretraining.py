"""Trains the autoencoder on structure alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from gnnsearch.arrays import Arrays, nest
from gnnsearch.data.graph import Graph
from gnnsearch.features.autoencoder.corpus import generated, pieces
from gnnsearch.features.autoencoder.layers import Padding
from gnnsearch.features.autoencoder.masks import draw_mask, targets
from gnnsearch.features.autoencoder.network import Autoencoder, load_weights, weights_of
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.autoencoder.tensor import hop_distances, wavelet_tensor
from gnnsearch.features.threads import one_thread

TRAINING_GRAPHS, VALIDATION_GRAPHS = 2000, 200
BATCH_SIZE = 8
LEARNING_RATE = 5e-3


class Batch:
    """Graphs padded to one size, with their targets for the pairs u < v."""

    def __init__(self, wavelets: np.ndarray, distances: np.ndarray, sizes: np.ndarray, settings: Pretraining) -> None:
        width = wavelets.shape[1]
        self.wavelets = torch.from_numpy(wavelets)
        self.padding = Padding(torch.from_numpy(sizes), width)
        self._upper = np.flatnonzero(~np.tri(width, dtype=bool))
        self.ones, self.zeros = targets(
            distances.reshape(len(sizes), -1)[:, self._upper], settings.hops, settings.target
        )

    def logits(self, network: Autoencoder) -> Tensor:
        """[graphs, hops, pairs]."""
        return network(self.wavelets, self.padding).flatten(1, 2).index_select(1, torch.from_numpy(self._upper)).mT


class Corpus:
    """Graphs with their wavelets and distances, computed once."""

    def __init__(self, graphs: Sequence[np.ndarray], settings: Pretraining) -> None:
        self.settings = settings
        self.sizes = np.array([len(graph) for graph in graphs])
        shape = (len(graphs), self.sizes.max(), self.sizes.max())
        self.wavelets = np.zeros((*shape, len(settings.scales)), np.float32)
        self.distances = np.zeros(shape, np.int16)
        for size in np.unique(self.sizes):
            alike = np.flatnonzero(self.sizes == size)
            stack = np.stack([graphs[index] for index in alike.tolist()])
            self.wavelets[alike, :size, :size] = wavelet_tensor(stack, settings.scales, settings.laplacian)
            self.distances[alike, :size, :size] = hop_distances(stack)

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """Every graph once, in a random order of batches whose graphs are of similar size."""
        order = np.argsort(self.sizes + rng.random(len(self.sizes)))
        for first in rng.permutation(np.arange(0, len(order), BATCH_SIZE)):
            chosen = order[first : first + BATCH_SIZE]
            part = np.s_[chosen, : self.sizes[chosen].max(), : self.sizes[chosen].max()]
            yield Batch(self.wavelets[part], self.distances[part], self.sizes[chosen], self.settings)


def hop_losses(logits: Tensor, ones: np.ndarray, chosen: np.ndarray) -> Tensor:
    """[graphs, hops]: the mean cross-entropy over the chosen pairs, or 0 where there are none."""
    weights = chosen / chosen.sum(axis=-1, keepdims=True).clip(1).astype(np.float32)
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, torch.from_numpy(ones).to(logits.dtype), torch.from_numpy(weights), reduction="none"
    )
    return losses.sum(dim=-1)


@torch.no_grad()
def evaluate(network: Autoencoder, corpus: Corpus) -> dict[str, float]:
    """`val_loss` under a fixed mask, and `loss_hop_H` and `accuracy_hop_H` for the hop lengths that have them.

    Accuracy is balanced and takes all pairs, whatever the mask; it is a mean over the graphs with both kinds of pair.
    """
    settings, rng = corpus.settings, np.random.default_rng(0)
    found = []
    for batch in corpus.batches(rng):
        logits = batch.logits(network)
        chosen = draw_mask(batch.ones, batch.zeros, settings.mask, settings.mask_cap, rng)
        loss = np.where(chosen.any(axis=-1), hop_losses(logits, batch.ones, chosen).numpy(), np.nan)
        near = logits.numpy() > 0
        with np.errstate(invalid="ignore"):
            recalls = [
                (kind & said).sum(-1) / kind.sum(-1) for kind, said in [(batch.ones, near), (batch.zeros, ~near)]
            ]
        found.append(np.stack([loss, np.mean(recalls, axis=0)]))
    losses, accuracies = np.concatenate(found, axis=1)
    scores = {"val_loss": float(np.nansum(losses) / len(losses))}
    for name, table in [("loss", losses), ("accuracy", accuracies)]:
        for hop, column in zip(settings.hops, table.T, strict=True):
            if not np.isnan(column).all():
                scores[f"{name}_hop_{hop}"] = float(np.nanmean(column))
    return scores


def train(
    training: Corpus, validation: Corpus, seed: int, progress: Callable[[int, int], None]
) -> tuple[Autoencoder, Arrays]:
    """The network at its epoch of lowest validation loss, and the curves."""
    settings, rng = training.settings, np.random.default_rng([seed, 1])
    network = Autoencoder(len(settings.scales), settings.dim, len(settings.hops), seed)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    steps = settings.epochs * -(-len(training.sizes) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1, 2 - 2 * step / steps))
    history: dict[str, list[float]] = defaultdict(list)
    best = weights_of(network)
    for epoch in range(settings.epochs):
        progress(epoch, settings.epochs)
        total = 0.0
        for batch in training.batches(rng):
            chosen = draw_mask(batch.ones, batch.zeros, settings.mask, settings.mask_cap, rng)
            loss = hop_losses(batch.logits(network), batch.ones, chosen).sum(dim=1).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            total += loss.item() * len(chosen)
        for name, value in {"train_loss": total / len(training.sizes), **evaluate(network, validation)}.items():
            history[name].append(value)
        if np.argmin(history["val_loss"]) == epoch:
            best = weights_of(network)
    progress(settings.epochs, settings.epochs)
    load_weights(network, best)
    return network, {name: np.array(curve) for name, curve in history.items()}


def pretrained(settings: Pretraining, graph: Graph | None, seed: int, progress: Callable[[int, int], None]) -> Arrays:
    """`encoder/...` and `decoder/...` weights and `history/...` curves. The corpus is from `graph` if one is given."""
    rng, counts = np.random.default_rng([seed, 0]), (TRAINING_GRAPHS, VALIDATION_GRAPHS)
    graphs = (
        [generated(settings.corpus, count, rng) for count in counts] if graph is None else pieces(graph, counts, rng)
    )
    with one_thread(torch=True), torch.enable_grad():
        network, history = train(Corpus(graphs[0], settings), Corpus(graphs[1], settings), seed, progress)
    halves = nest("encoder", weights_of(network.encoder)) | nest("decoder", weights_of(network.decoder))
    return halves | nest("history", history)
