"""A trained model with its inputs, as named arrays, and its predictions."""

from collections.abc import Sequence

import numpy as np

from gnnsearch.arrays import Arrays, nest, pack, unnest, unpack
from gnnsearch.data.graph import Graph, Task
from gnnsearch.features.base import Context, Feature, Fixed
from gnnsearch.features.inputs import Inputs, build_inputs
from gnnsearch.models.base import Model


def bundle(weights: Arrays, features: Sequence[Feature], inputs: Inputs, task: Task) -> Arrays:
    """Columns that belong to the searched graph are kept, since a solver elsewhere might give others."""
    arrays = nest("weights", weights) | nest("fitted", inputs.fitted)
    for index, (feature, block) in enumerate(zip(features, inputs.blocks, strict=True)):
        if isinstance(block, Fixed) and not feature.transfers(task):
            arrays |= pack(f"columns/{index}", block.values)
    return arrays


def probabilities(
    arrays: Arrays,
    graph: Graph,
    features: Sequence[Feature],
    model: Model,
    context: Context,
    *,
    classes: int,
    seeds: tuple[int, ...],
    threads: int,
) -> np.ndarray:
    """float32 [repeats, items, classes]. `graph` must be the searched one unless all the features transfer."""
    import torch

    from gnnsearch.training.predict import predict

    blocks = []
    for index, feature in enumerate(features):
        kept = unpack(f"columns/{index}", arrays)
        fitted = nest("0", unnest(f"fitted/{index}", arrays))
        blocks.append(build_inputs([feature], graph, context, fitted).blocks[0] if kept is None else Fixed(kept))
    weights, before = unnest("weights", arrays), torch.get_num_threads()
    torch.set_num_threads(threads)  # As many as in training, since their number changes the rounding.
    try:
        return predict(graph, blocks, model, weights, classes=classes, seeds=seeds, device=context.device)
    finally:
        torch.set_num_threads(before)
