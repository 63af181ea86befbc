"""The `gntk` model's work: a regression for each distinct repeat, and class probabilities from its weights."""

from collections.abc import Iterator

import numpy as np

from gnnsearch.arrays import Arrays, digest, from_json, pack, to_json
from gnnsearch.data.graph import UNLABELLED
from gnnsearch.errors import InputError
from gnnsearch.features.base import Drawn, Fixed
from gnnsearch.models.base import Setting
from gnnsearch.models.gntk import Gntk
from gnnsearch.models.kernel.inputs import differs_by_seed, input_matrix
from gnnsearch.models.kernel.linear import LinearKernel
from gnnsearch.models.kernel.regression import LinearRegression, ReluRegression
from gnnsearch.models.kernel.relu import ReluKernel

LEAST_SPREAD = 1e-3


def solve(model: Gntk, setting: Setting, known: np.ndarray) -> Arrays:
    """`solutions` has one entry for each distinct repeat, and `chosen` says which is whose."""
    support = np.flatnonzero((known != UNLABELLED).any(axis=0))
    solutions: list[np.ndarray] = []
    chosen = np.empty(len(known), np.int64)
    for regression, repeats in _regressions(model, setting, support):
        solved: dict[bytes, int] = {}
        for repeat in repeats:
            labels = known[repeat]
            chosen[repeat] = solved.setdefault(labels.tobytes(), len(solutions))
            if chosen[repeat] == len(solutions):
                nodes = np.flatnonzero(labels != UNLABELLED)
                targets = (labels[nodes, None] == np.arange(setting.classes)).astype(np.float64)
                solutions.append(regression.fit(nodes, targets, model.ridge))
    digests = {"graph": digest(setting.graph.to_arrays()), "basis": _basis(model, setting)}
    weights = {"solutions": np.stack(solutions), "chosen": chosen, "support": support}
    return weights | {name: from_json(value) for name, value in digests.items()}


def probabilities(model: Gntk, setting: Setting, weights: Arrays) -> np.ndarray:
    _require_graph(model, setting, weights)
    chosen = weights["chosen"]
    result = np.empty((len(chosen), setting.graph.num_nodes, setting.classes), np.float32)
    for regression, repeats in _regressions(model, setting, weights["support"]):
        for solution in np.unique(chosen[repeats]):
            result[chosen == solution] = as_probabilities(regression.outputs(weights["solutions"][solution]))
    return result


def as_probabilities(outputs: np.ndarray) -> np.ndarray:
    """A softmax that maps a one-hot target to 99%. It keeps the order of classes, and is not calibrated."""
    below = outputs - outputs.max(axis=1, keepdims=True)
    below[below > -1e-9 * np.abs(outputs).max(axis=1, keepdims=True)] = 0  # Rounding does not decide a tie.
    # Far from every training node the outputs are tiny, and float32 would round their order away.
    spread = -below.min(axis=1, keepdims=True)
    below = np.divide(below, spread, out=below, where=spread > 0) * np.maximum(spread, LEAST_SPREAD)
    odds = np.exp(below * np.log(99 * max(1, outputs.shape[1] - 1)))
    return odds / odds.sum(axis=1, keepdims=True)


def _regressions(
    model: Gntk, setting: Setting, support: np.ndarray
) -> Iterator[tuple[LinearRegression | ReluRegression, list[int]]]:
    """Each kernel's regression, with the repeats that share it: all of them, unless features are drawn."""
    graph, repeats = setting.graph, list(range(len(setting.seeds)))
    for group in [[repeat] for repeat in repeats] if differs_by_seed(setting.blocks) else [repeats]:
        kernel = model.kernel(graph.adjacency, input_matrix(setting.blocks, graph.num_nodes, setting.seeds[group[0]]))
        if isinstance(kernel, LinearKernel):
            yield LinearRegression(kernel, model.layers), group
        else:
            assert isinstance(kernel, ReluKernel)
            yield ReluRegression(kernel, model.layers, support), group


def _basis(model: Gntk, setting: Setting) -> str:
    """A digest of what weights can be tied to: the edges and, with ReLU, the columns. Unused attributes are neither."""
    arrays = {"edges": from_json(setting.graph.structure_digest)}
    for position, block in enumerate(setting.blocks):
        if isinstance(block, Fixed) and not model.is_linear:
            arrays |= pack(str(position), block.values)
    return digest(arrays)


def _require_graph(model: Gntk, setting: Setting, weights: Arrays) -> None:
    if to_json(weights["graph"]) == digest(setting.graph.to_arrays()):  # Another machine may round its columns apart.
        return
    if "basis" in weights and to_json(weights["basis"]) == _basis(model, setting):
        return
    if any(isinstance(block, Drawn) for block in setting.blocks):
        raise InputError("this gntk cannot predict on a new graph: its features belong to the searched graph's nodes")
    if not model.is_linear:
        raise InputError(
            "gntk with activation relu cannot predict on a new graph: its weights belong to the searched graph's "
            "training nodes. Choose a winner with activation linear or another model, or search the new graph"
        )
