"""HOPE-WavePE: a positional encoding from an autoencoder that is pretrained on structure alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal, Self

import numpy as np

from gnnsearch.arrays import Arrays, digest, from_json, nest, to_json, unnest
from gnnsearch.data.graph import Graph, Outline
from gnnsearch.errors import InputError
from gnnsearch.features.autoencoder.checkpoint import read_checkpoint, write_checkpoint
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.autoencoder.tensor import wavelet_tensor
from gnnsearch.features.base import FEATURES, SMOOTHING, Block, Context, Feature, Fixed, Learned, Stage
from gnnsearch.features.cache import cached
from gnnsearch.features.memory import require_memory
from gnnsearch.features.standard import fit_standard, standardised
from gnnsearch.features.topology import boundaries, dense_blocks, undirected

SETTINGS = frozenset(Pretraining.model_fields)
SHAPE = frozenset({"dim", "scales", "laplacian"})
# What the encoder's layers hold for each pair of nodes, without and with a gradient.
BYTES_PER_PAIR, BYTES_PER_PAIR_IN_TRAINING = 400, 900


@FEATURES.register("wavelet")
class Wavelet(Feature, Pretraining):
    """HOPE-WavePE: each node's latent vector in an autoencoder from heat kernels to distances between nodes."""

    encoder: Literal["frozen", "finetuned", "untrained"] = "frozen"
    """Pretrained and left as it is, pretrained and then trained with the model, or random and left as it is."""
    checkpoint: Path | None = None
    """An encoder from `gnnsearch pretrain`. Its own settings take the place of those given here."""

    def adapted(self, outline: Outline) -> Self:
        adapted = self
        if self.checkpoint is not None and self.encoder != "untrained":
            adapted = self.model_copy(update=dict(read_checkpoint(self.checkpoint)[0]))
        # The outline has no sizes of graphs; they have the fewest pairs if they are all of one size.
        pairs = outline.nodes**2 // (outline.items if outline.task == "graph" else 1)
        adapted._require_room(outline.largest_graph, pairs)
        return adapted

    def inactive(self, outline: Outline) -> set[str]:
        names = set(SMOOTHING) if self.encoder == "finetuned" else super().inactive(outline)
        if self.encoder == "untrained":
            return names | (SETTINGS - SHAPE) | {"checkpoint"}
        if self.checkpoint is not None:
            return names | (SETTINGS - {"corpus"})  # The tables must still say when it was transductive.
        return names | ({"mask_cap"} if self.mask == "none" else set())

    def fit(self, graph: Graph, context: Context) -> Arrays:
        self._require_room_for(graph)
        settings, arrays = self._encoder(graph, context)
        weights = unnest("encoder", arrays)
        statistics = fit_standard(_encoding(graph, settings, weights, context))
        return nest("encoder", weights) | statistics | {"shape": from_json(settings.model_dump(include=set(SHAPE)))}

    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Block:
        self._require_room_for(graph)
        settings, weights = Pretraining(**to_json(fitted["shape"])), unnest("encoder", fitted)
        if self.encoder != "finetuned":
            return Fixed(standardised(_encoding(graph, settings, weights, context), fitted))
        from gnnsearch.features.autoencoder.encoding import FineTuned, restored

        tensors = _tensors(graph, settings, context)
        centre, scale = fitted["centre"], fitted["scale"]
        return Learned(settings.dim, lambda: FineTuned(restored(settings, weights), tensors, centre, scale))

    def _encoder(self, graph: Graph, context: Context) -> tuple[Pretraining, Arrays]:
        settings = Pretraining(**self.model_dump(include=set(SETTINGS)))
        if self.encoder == "untrained":
            from gnnsearch.features.autoencoder.network import Autoencoder, weights_of

            network = Autoencoder(len(self.scales), self.dim, len(self.hops), context.seed)
            return settings, nest("encoder", weights_of(network.encoder))
        if self.checkpoint is not None:
            return read_checkpoint(self.checkpoint)
        return settings, pretrain(settings, context, graph)

    def _require_room_for(self, graph: Graph) -> None:
        sizes = np.diff(boundaries(graph))
        self._require_room(int(sizes.max()), int((sizes**2).sum()))

    def _require_room(self, largest: int, all_pairs: int) -> None:
        channels = 4 * len(self.scales)
        if self.encoder == "finetuned":
            size = largest**2 * (BYTES_PER_PAIR_IN_TRAINING + channels) + all_pairs * channels
        else:
            size = largest**2 * (BYTES_PER_PAIR + 3 * channels)
        frozen = "`encoder: frozen` needs less than half of that. " if self.encoder == "finetuned" else ""
        require_memory(
            size,
            f"wavelet works on all pairs of nodes: with a graph of {largest:,} nodes, its {largest:,} × {largest:,} × "
            f"{len(self.scales)} tensor and the encoder's layers",
            f"{frozen}For large graphs, use the features eigen, netmf or deepwalk (position), or structure (role).",
        )


def pretrain(settings: Pretraining, context: Context, graph: Graph | None = None) -> Arrays:
    """The autoencoder's weights and its `history/...` curves. Only a transductive corpus looks at `graph`."""
    params = settings.model_dump(mode="json") | {"seed": context.seed, "version": 2}
    if settings.mask == "none":
        del params["mask_cap"]
    if settings.corpus != "transductive":
        graph = None
    elif graph is None:
        raise InputError("the corpus 'transductive' consists of a dataset's own graphs, so it needs a dataset")
    else:
        params["graph"] = graph.structure_digest
    stage = Stage("pretrain", params)

    def compute() -> Arrays:
        from gnnsearch.features.autoencoder.pretraining import pretrained

        return pretrained(settings, graph, context.seed, partial(context.store.progress, stage))

    return context.store.fetch(stage, compute)


def save_encoder(path: Path, settings: Pretraining, context: Context, graph: Graph | None = None) -> Arrays:
    """Pretrains an encoder, writes it for `wavelet: {checkpoint: path}`, and returns its curves by name."""
    arrays = pretrain(settings, context, graph)
    write_checkpoint(path, settings, context.seed, arrays)
    return unnest("history", arrays)


def _stacks(graph: Graph, settings: Pretraining) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The nodes and the wavelets of a few graphs of one size at a time."""
    starts = boundaries(graph)
    for nodes, adjacency in dense_blocks(undirected(graph), starts[:-1], np.diff(starts), entries=2**15):
        yield nodes, wavelet_tensor(adjacency, settings.scales, settings.laplacian)


def _encoding(graph: Graph, settings: Pretraining, weights: Arrays, context: Context) -> np.ndarray:
    def compute() -> Arrays:
        from gnnsearch.features.autoencoder.encoding import encode, restored

        out = np.empty((graph.num_nodes, settings.dim), np.float32)
        return {"values": encode(restored(settings, weights), _stacks(graph, settings), out)}

    shape = settings.model_dump(mode="json", include=set(SHAPE))
    return cached("wavelet", graph, context, compute, version=2, encoder=digest(weights), **shape)["values"]


def _tensors(graph: Graph, settings: Pretraining, context: Context) -> list[np.ndarray]:
    """Each graph's wavelets, [n, n, scales], as views of one stored array."""
    starts, channels = boundaries(graph), len(settings.scales)
    sizes = np.diff(starts)
    ends = np.cumsum(sizes**2)

    def compute() -> Arrays:
        pairs = np.empty((ends[-1], channels), np.float32)
        for nodes, wavelets in _stacks(graph, settings):
            for end, tensor in zip(ends[np.searchsorted(starts, nodes[:, 0], "right") - 1], wavelets, strict=True):
                pairs[end - len(tensor) ** 2 : end] = tensor.reshape(-1, channels)
        return {"pairs": pairs}

    shape = settings.model_dump(mode="json", include={"scales", "laplacian"})
    pairs = cached("wavelet-tensor", graph, context, compute, version=1, **shape)["pairs"]
    return [part.reshape(size, size, channels) for part, size in zip(np.split(pairs, ends[:-1]), sizes, strict=True)]
