"""Class probabilities from stored weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph
from gnnsearch.errors import InputError
from gnnsearch.features.base import Block, Learned
from gnnsearch.models.base import ClosedForm, Model, Neural, Setting
from gnnsearch.models.nn.layout import Layout
from gnnsearch.models.nn.network import Frame, Network
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.training.batches import scoring_views
from gnnsearch.training.runtime import GlobalRandomness, fast_arithmetic


def predict(
    graph: Graph,
    blocks: Sequence[Block],
    model: Model,
    weights: Arrays,
    *,
    classes: int,
    seeds: Sequence[int],
    device: str = "cpu",
) -> np.ndarray:
    """float32 [repeats, items, classes] probabilities, on the graph that was searched or on a new one."""
    setting = Setting(graph=graph, blocks=blocks, classes=classes, seeds=seeds, device=device)
    if isinstance(model, ClosedForm):
        return model.probabilities(setting, weights)
    assert isinstance(model, Neural)
    return network_probabilities(setting, model, lay_out(setting, model), weights)


def lay_out(setting: Setting, model: Neural) -> Layout:
    reach = model.reach(setting.graph.task)
    if any(isinstance(block, Learned) for block in setting.blocks):
        reach = replace(reach, fused=False)
    return Layout(setting.graph, setting.blocks, reach, torch.device(setting.device))


@fast_arithmetic()
def network_probabilities(setting: Setting, model: Neural, layout: Layout, weights: Arrays) -> np.ndarray:
    """Runs each repeat alone on all items, so that not even its rounding depends on splits or on other repeats."""
    graph = setting.graph
    items = graph.num_nodes if graph.graph_ptr is None else len(graph.graph_ptr) - 1
    views = list(scoring_views(layout, [np.arange(items)]))
    probabilities = np.empty((len(setting.seeds), items, setting.classes), np.float32)
    for repeat, seed in enumerate(setting.seeds):
        frame = Frame(
            graph=graph, blocks=setting.blocks, classes=setting.classes, repeats=Repeats([seed], layout.device)
        )
        with GlobalRandomness(seed, layout.device).active(), torch.no_grad():
            network = model.network(frame).eval()
            network.materialise(views[0])
            _load(network, {name: value[repeat : repeat + 1] for name, value in weights.items()})
            logits = torch.cat([network(view)[0] for view in views])
            probabilities[repeat] = logits.T.softmax(0).T.cpu().numpy()
    return probabilities


def _load(network: Network, weights: Arrays) -> None:
    state = network.state()
    for name in sorted(state.keys() | weights.keys()):
        needed, stored = (tuple(side[name].shape[1:]) if name in side else "nothing" for side in (state, weights))
        if needed != stored:
            raise InputError(
                f"the stored weights do not fit this model, graph and features: {name} needs {needed}, "
                f"but holds {stored}"
            )
        state[name].copy_(torch.tensor(weights[name]))
    network.take_stock()
