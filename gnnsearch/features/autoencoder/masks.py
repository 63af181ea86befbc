"""The targets of pretraining, and the masks that choose which pairs of nodes enter its loss."""

import numpy as np


def targets(distances: np.ndarray, hops: tuple[int, ...], target: str) -> tuple[np.ndarray, np.ndarray]:
    """The ones and the zeros, both bool [graphs, hops, pairs], of distances [graphs, pairs].

    A pair at distance 0, which is padding or spans two components, is neither.
    """
    apart, lengths = distances[:, None, :], np.array(hops)[:, None]
    near = apart <= lengths if target == "within" else apart == lengths
    return near & (apart > 0), ~near & (apart > 0)


def draw_mask(ones: np.ndarray, zeros: np.ndarray, mask: str, cap: int | None, rng: np.random.Generator) -> np.ndarray:
    """bool [graphs, hops, pairs]: the pairs in the loss."""
    if mask == "none":
        return ones | zeros
    pairs = ones.shape[-1]
    most = min(cap or pairs, pairs)
    order = rng.permutation(pairs)
    if mask == "random":
        return _first(ones | zeros, 2 * most, order)
    # A hop length that reaches the diameter has no zeros, and so drops out.
    count = np.minimum(ones.sum(axis=-1, keepdims=True), zeros.sum(axis=-1, keepdims=True)).clip(max=most)
    return _first(ones, count, order) | _first(zeros, count, order)


def _first(eligible: np.ndarray, count: int | np.ndarray, order: np.ndarray) -> np.ndarray:
    """The first `count` eligible pairs in a random order, which are a uniform sample without replacement."""
    shuffled = eligible[..., order]
    chosen = np.empty_like(eligible)
    chosen[..., order] = shuffled & (shuffled.cumsum(axis=-1) <= count)
    return chosen
