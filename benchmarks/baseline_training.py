"""The baseline's models and training loops, in plain PyG. Each returns a validation curve for each repeat."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import APPNP, GCNConv, GINConv, SAGEConv, global_add_pool

from gnnsearch.data.graph import TRAIN, VAL


class NodeNet(nn.Module):
    def __init__(self, config, columns, classes):
        super().__init__()
        layer = {
            "gcn": lambda a, b: GCNConv(a, b, cached=True),
            "sage": lambda a, b: SAGEConv(a, b, aggr=config["aggr"]),
            "appnp": nn.Linear,
        }[config["model"]]
        depth = 2 if config["model"] == "appnp" else config["layers"]
        self.layers = nn.ModuleList(
            layer(a, b) for a, b in pairwise([columns, *[config["hidden"]] * (depth - 1), classes])
        )
        self.after = APPNP(config["layers"], config["alpha"], cached=True) if config["model"] == "appnp" else None
        self.dropout, self.input_dropout = config["dropout"], config.get("input_dropout", 0)

    def forward(self, x, adjacency):
        x = functional.dropout(x, self.input_dropout, self.training)
        for depth, layer in enumerate(self.layers):
            x = functional.dropout(x.relu(), self.dropout, self.training) if depth else x
            x = layer(x) if self.after else layer(x, adjacency)
        return self.after(x, adjacency) if self.after else x


class GraphNet(nn.Module):
    def __init__(self, config, columns, classes):
        super().__init__()
        width = config["hidden"]
        self.layers = nn.ModuleList(
            GINConv(nn.Sequential(nn.Linear(a, width), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, width)))
            for a in [columns, *[width] * (config["layers"] - 1)]
        )
        self.head = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(config["dropout"]), nn.Linear(width, classes)
        )

    def forward(self, batch):
        x = batch.x
        for layer in self.layers:
            x = layer(x, batch.edge_index).relu()
        return self.head(global_add_pool(x, batch.batch))


def train_nodes(config, dataset, x, splits):
    matrix, y = dataset.graph.adjacency, torch.tensor(dataset.labels, device=x.device)
    parts = (torch.tensor(matrix.indptr).long(), torch.tensor(matrix.indices).long(), torch.tensor(matrix.data))
    adjacency = torch.sparse_csr_tensor(*parts, matrix.shape, device=x.device)

    def repeat(seed, roles):
        model, optimiser = _start(NodeNet, config, x, dataset, seed)
        train, val = (torch.tensor(roles == role, device=x.device).nonzero()[:, 0] for role in (TRAIN, VAL))
        for _ in range(config["epochs"]):
            _step(optimiser, model.train()(x, adjacency)[train], y[train])
            with torch.no_grad():
                score = (model.eval()(x, adjacency)[val].argmax(1) == y[val]).float().mean()
            yield score

    return [torch.stack(list(repeat(seed, roles))).tolist() for seed, roles in enumerate(splits)]


def train_graphs(config, dataset, x, splits):
    graphs, host = [], x.cpu()
    for (start, end), label in zip(pairwise(dataset.graph.graph_ptr), dataset.labels, strict=True):
        edges = dataset.graph.adjacency[start:end, start:end].tocoo()
        edge_index = torch.stack([torch.tensor(edges.col), torch.tensor(edges.row)]).long()
        graphs.append(Data(x=host[start:end], edge_index=edge_index, y=torch.tensor([label])))

    def repeat(seed, roles):
        model, optimiser = _start(GraphNet, config, x, dataset, seed)
        train, val = ([g for g, r in zip(graphs, roles, strict=True) if r == role] for role in (TRAIN, VAL))
        loader = DataLoader(train, config["batch_size"], shuffle=True)
        held = Batch.from_data_list(val).to(x.device)
        for _ in range(config["epochs"]):
            model.train()
            for batch in loader:
                _step(optimiser, model(batch.to(x.device)), batch.y)
            with torch.no_grad():
                score = (model.eval()(held).argmax(1) == held.y).float().mean()
            yield score

    return [torch.stack(list(repeat(seed, roles))).tolist() for seed, roles in enumerate(splits)]


def _start(network, config, x, dataset, seed):
    torch.manual_seed(seed)
    model = network(config, x.shape[1], len(dataset.classes)).to(x.device)
    return model, torch.optim.Adam(model.parameters(), config["lr"], weight_decay=config["weight_decay"])


def _step(optimiser, logits, labels):
    optimiser.zero_grad()
    functional.cross_entropy(logits, labels).backward()
    optimiser.step()
