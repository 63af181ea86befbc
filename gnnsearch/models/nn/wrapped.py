"""Runs a PyTorch Geometric module as a network."""

import inspect
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from gnnsearch.errors import GnnsearchError
from gnnsearch.models.nn.foreign import Foreign
from gnnsearch.models.nn.inputs import Input
from gnnsearch.models.nn.network import Frame, Network
from gnnsearch.models.nn.rows import Entries
from gnnsearch.models.nn.sparse import on_device
from gnnsearch.models.nn.view import View


class Wrapped(Network):
    def __init__(self, frame: Frame, module: nn.Module) -> None:
        super().__init__(frame)
        if not isinstance(module, nn.Module):
            raise GnnsearchError(f"a model's `build` must return a torch.nn.Module, not {type(module).__name__}")
        self.own, self.classes = Foreign(module, frame.repeats), frame.classes
        self._accepted = inspect.signature(module.forward).parameters
        self._weighted = bool((frame.graph.adjacency.data != 1).any())
        self._edges: WeakKeyDictionary[View, dict[str, Tensor]] = WeakKeyDictionary()

    def forward(self, view: View) -> Tensor:
        x = self.inputs(view)
        if view not in self._edges:
            self._edges[view] = self._structure(view)
        features = (x.dense() if isinstance(x, Input) else x)[0].clone()  # The module may write to its input.
        logits, pooled = self._call(features, self._edges[view], view), view.layout.graph.task == "graph"
        if isinstance(logits, Tensor) and logits.shape == (len(features), self.classes):
            return view.readout(logits[None], "mean")
        if isinstance(logits, Tensor) and pooled and logits.shape == (view.items.length, self.classes):
            return logits[None]
        found = f"shape {list(logits.shape)}" if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        raise GnnsearchError(
            f"{type(self.own.module).__name__} returned {found}, "
            f"not {self.classes} logits for each node{' or graph' if pooled else ''}"
        )

    def _call(self, x: Tensor, structure: dict[str, Tensor], view: View) -> object:
        """Passes what the module's `forward` names."""
        module, accepted, graph_task = self.own.module, self._accepted, view.layout.graph.task == "graph"
        if len(accepted) == 1 and {"data", "batch", "graph"} & accepted.keys():
            from torch_geometric.data import Data

            return module(Data(x=x, num_graphs=view.items.length if graph_task else 1, **structure))
        if len(accepted) == 1 and all(own.kind != own.VAR_POSITIONAL for own in accepted.values()):
            return module(x)
        named = {
            name: structure[name]
            for name, informative in (("edge_weight", self._weighted), ("batch", graph_task))
            if name in accepted and (informative or accepted[name].default is inspect.Parameter.empty)
        }
        return module(x, structure["edge_index"], **named)

    def _structure(self, view: View) -> dict[str, Tensor]:
        graph, nodes = view.layout.graph, view.levels[0]
        edges = Entries.of(graph.adjacency, nodes)
        targets = np.repeat(np.arange(nodes.length), np.diff(edges.pointers))
        ptr, graphs = graph.graph_ptr, view.items.ids[0]
        sizes = [graph.num_nodes] if ptr is None else ptr[graphs + 1] - ptr[graphs]
        arrays = {
            "edge_index": np.stack([nodes.places(edges.keys), targets]),
            "edge_weight": edges.values,
            "batch": np.repeat(np.arange(len(sizes)), sizes),
        }
        return {name: on_device(array, view.layout.device) for name, array in arrays.items()}

    @torch.no_grad()
    def materialise(self, view: View) -> None:
        """Gives lazy layers, such as `GCNConv(-1, 16)`, their shapes."""
        if any(map(nn.parameter.is_lazy, self.own.parameters())):
            self.eval()(view)
