"""Users' own PyG modules."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data

from gnnsearch.data.graph import VAL
from gnnsearch.errors import GnnsearchError
from gnnsearch.models.custom import TorchModel
from gnnsearch.training.metrics import score
from gnnsearch.training.predict import predict
from tests.training.toys import attributes_of, dataset_for, graph_dataset, node_dataset, problem_on, train


class Pooling(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.conv, self.norm, self.scores = pyg.GraphConv(-1, 8), nn.BatchNorm1d(8), nn.Linear(8, classes)
        self.unused = nn.Linear(2, 2)

    def forward(self, x, edge_index, batch, edge_weight=None):
        return self.scores(self.norm(pyg.global_add_pool(self.conv(x, edge_index, edge_weight).relu(), batch)))


class Own(TorchModel):
    kind: str = "gcn"

    def build(self, in_channels, out_channels):
        if self.kind == "pooling":
            return Pooling(out_channels)
        if self.kind == "wrong":
            return pyg.GCNConv(in_channels, out_channels + 1)
        return pyg.GCN(in_channels, 8, 2, out_channels, dropout=0.5, norm="batch_norm")


def as_data(graph, nodes):
    entries = graph.adjacency[nodes][:, nodes].tocoo()
    x = graph.attributes[nodes]
    return Data(
        x=torch.tensor(x if isinstance(x, np.ndarray) else x.toarray()),
        edge_index=torch.tensor(np.stack([entries.col, entries.row])).long(),
        edge_weight=torch.tensor(entries.data),
    )


@pytest.mark.parametrize(
    ("dataset", "kind"),
    [
        (node_dataset(columns="sparse", weighted=True, directed=True), "gcn"),
        (graph_dataset(weighted=True, directed=True), "pooling"),
        (graph_dataset(), "gcn"),
    ],
)
def test_stored_weights_are_the_modules_own_and_reproduce_the_score(dataset, kind):
    problem, model, graph, classes = problem_on(dataset), Own(kind=kind), dataset.graph, len(dataset.classes)
    training, progress = train(problem, model, epochs=3)  # The second repeat's 17 graphs leave one over.
    ours = predict(graph, attributes_of(dataset), model, training.weights(), classes=classes, seeds=problem.seeds)
    np.testing.assert_array_equal(score(ours, dataset.labels, problem.splits, VAL, "accuracy"), progress.val)

    module = model.build(graph.attributes.shape[1], classes).eval()
    module.load_state_dict({n.removeprefix("own.module."): torch.tensor(w[1]) for n, w in training.weights().items()})
    ptr = [0, graph.num_nodes] if graph.graph_ptr is None else graph.graph_ptr
    data = Batch.from_data_list([as_data(graph, np.arange(ptr[g], ptr[g + 1])) for g in range(len(ptr) - 1)])
    logits = module(data.x, data.edge_index, edge_weight=data.edge_weight, batch=data.batch)
    if graph.task == "graph" and kind == "gcn":
        logits = pyg.global_mean_pool(logits, data.batch)
    np.testing.assert_allclose(ours[1], logits.softmax(1).detach(), atol=1e-5)


@pytest.mark.parametrize("task", ["node", "graph"])
def test_a_repeat_depends_on_its_own_seed_and_leaves_torchs_generator_alone(task):
    problem, state = problem_on(dataset_for(task), repeats=2), torch.get_rng_state()
    both = train(problem, Own(), epochs=2)[0].weights()
    assert torch.equal(torch.get_rng_state(), state)
    second = replace(problem, splits=problem.splits[1:], seeds=problem.seeds[1:])
    np.testing.assert_equal(train(second, Own(), epochs=2)[0].weights(), {name: w[1:] for name, w in both.items()})
    reseeded = train(replace(second, seeds=(99,)), Own(), epochs=2)[0].weights()
    assert not np.array_equal(reseeded["own.module.convs.0.lin.weight"], both["own.module.convs.0.lin.weight"][1:])


def test_an_output_of_the_wrong_shape_is_named():
    with pytest.raises(GnnsearchError, match=r"GCNConv returned shape \[150, 4\], not 3 logits for each node"):
        train(problem_on(node_dataset()), Own(kind="wrong"))


class ByArguments(nn.Module):
    def __init__(self, columns, classes):
        super().__init__()
        self.conv = pyg.GraphConv(columns, classes)

    def forward(self, x, edge_index, edge_weight, batch):
        y = self.conv(x, edge_index, edge_weight)
        return y - pyg.global_max_pool(y, batch)[batch]


class ByData(ByArguments):
    def forward(self, data):
        return super().forward(data.x, data.edge_index, data.edge_weight, data.batch).log_softmax(1)


def wrapping(module):
    class Wrapping(TorchModel):
        def build(self, in_channels, out_channels):
            return module(in_channels, out_channels)

    return Wrapping()


@pytest.mark.parametrize("task", ["node", "graph"])
def test_forward_may_take_data_or_arguments_or_the_features_alone(task):
    problem = problem_on(dataset_for(task), repeats=1)
    by_data, by_arguments, alone = (
        train(problem, wrapping(module), epochs=3)[1].curves["train_loss"]
        for module in (ByData, ByArguments, nn.Linear)
    )
    np.testing.assert_allclose(by_data, by_arguments, rtol=1e-4)
    assert alone[-1] < alone[0]
