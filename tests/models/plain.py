"""The stacked models written plainly, one repeat at a time, on PyG's layers or dense algebra where PyG has none."""

import numpy as np
import torch
from scipy import sparse
from torch.func import functional_call
from torch.nn import functional
from torch_geometric import nn as pyg


class Plain:
    """Holds one repeat's weights under our names, and computes every node of the graphs that it is given."""

    def __init__(self, model, graph, state, repeat):
        self.model, self.graph, self.training = model, graph, True
        self.state = {name: value[repeat].detach().cpu().clone().squeeze(0) for name, value in state.items()}
        self.parameters = {
            name: value.requires_grad_()
            for name, value in self.state.items()
            if not name.endswith(("mean", "variance"))
        }

    def __call__(self, items, features=None):
        graph, model = self.graph, self.model
        if features is None:
            features = torch.tensor(sparse.csr_array(graph.attributes).toarray())
        if graph.task == "node":
            self.sizes = graph.num_nodes
            x = self.embed(features, graph.adjacency)[items]
        else:
            members = [np.arange(graph.graph_ptr[item], graph.graph_ptr[item + 1]) for item in items]
            nodes, batch = np.concatenate(members), np.repeat(np.arange(len(items)), [len(own) for own in members])
            pool = {"sum": pyg.global_add_pool, "mean": pyg.global_mean_pool, "max": pyg.global_max_pool}[model.pool]
            self.sizes = torch.tensor(np.bincount(batch)[batch])
            x = self.embed(features[nodes], graph.adjacency[nodes][:, nodes])
            # Shifted, because torch's gradient of a maximum that is exactly 0 counts the empty start value as a tie.
            x = pool(x + 1, torch.tensor(batch)) - 1 if model.pool == "max" else pool(x, torch.tensor(batch))
        if "head.hidden.weight" in self.state:
            return self.linear("head.scores", self.linear("head.hidden", x).relu())
        return self.linear("scores", x) if "scores.weight" in self.state else x

    def linear(self, name, x):
        return x @ self.state[f"{name}.weight"] + self.state.get(f"{name}.bias", 0)

    def normalise(self, depth, x):
        if not self.model.batch_norm:
            return x
        mean, variance, gain, bias = (
            self.state[f"finishes.{depth}.norm.{n}"] for n in ("mean", "variance", "gain", "bias")
        )
        return functional.batch_norm(x, mean, variance, gain, bias, training=self.training)

    def embed(self, x, adjacency):
        model, entries = self.model, adjacency.tocoo()
        self.edges, self.weights = torch.tensor(np.stack([entries.col, entries.row])).long(), torch.tensor(entries.data)
        self.dense = torch.tensor(adjacency.toarray())
        if getattr(model, "skip", "none") != "none":
            x = self.first = self.linear("embed", x)
        for depth in range(model.layers):
            y = getattr(self, model.name)(depth, x)
            hidden = model.name == "gin" or depth < model.hidden_layers(self.graph.task)
            if hidden and model.name != "gin":
                y = self.normalise(depth, y)
            if hidden and getattr(model, "activation", "relu") == "relu":
                y = y.relu()
            x = x + y if hidden and model.residual and depth else y
        return x

    def mlp(self, depth, x):
        return self.linear(f"layers.{depth}", x)

    def sage(self, depth, x):
        weight, root = self.state[f"layers.{depth}.weight"], self.state[f"layers.{depth}.root"]
        if (self.weights == 1).all():
            layer = pyg.SAGEConv(*weight.shape, aggr=self.model.aggr, bias=False)
            y = functional_call(layer, {"lin_l.weight": weight.T, "lin_r.weight": root.T}, (x, self.edges))
        else:
            degree = self.dense.sum(1, keepdim=True).clamp(min=1e-9) if self.model.aggr == "mean" else 1
            y = self.dense / degree @ x @ weight + x @ root
        return y + self.state.get(f"layers.{depth}.bias", 0)

    def gcn(self, depth, x):
        model, name = self.model, f"layers.{depth}"
        if model.norm == "sym" and model.skip == "none":
            weight = self.state[f"{name}.weight"]
            layer = pyg.GCNConv(*weight.shape, add_self_loops=model.self_loops, bias=False)
            y = functional_call(layer, {"lin.weight": weight.T}, (x, self.edges, self.weights))
            return y + self.state.get(f"{name}.bias", 0)
        a = self.dense + model.self_loops * torch.eye(len(x))
        rows, columns = (torch.diag((1 / a.sum(axis)).nan_to_num(posinf=0)) for axis in (1, 0))
        s = {"row": rows @ a, "col": a @ columns, "sym": rows.sqrt() @ a @ rows.sqrt(), "adj": a / self.sizes}[
            model.norm
        ]
        if model.skip == "alpha":
            return self.linear(name, (1 - model.alpha) * s @ x + model.alpha * self.first)
        return self.linear(name, s @ (x + self.first if model.skip == "pc" and depth else x))

    def gin(self, depth, x):
        def perceptron(total):
            return self.linear(f"outputs.{depth}", self.normalise(depth, self.linear(f"sums.{depth}", total)).relu())

        return pyg.GINConv(perceptron)(x, self.edges) if (self.weights == 1).all() else perceptron(x + self.dense @ x)
