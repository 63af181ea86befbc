"""The consistency model against a plain loop around PyG's APPNP."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch_geometric.nn import APPNP

from gnnsearch.data.graph import TRAIN, VAL
from gnnsearch.models.consistency import Consistency
from tests.models.test_baselines_equal_pyg import STILL, mlp, noisy_and_still
from tests.models.test_stacks_equal_pyg import build
from tests.training.toys import DEVICES, attributes_of, node_dataset, problem_on, train


@pytest.mark.parametrize("device", DEVICES)
def test_training_follows_a_plain_loop(device):
    dataset, model = node_dataset(), Consistency(node_dropout=0, strength=30, temperature=0.3, **STILL)
    problem = problem_on(dataset, repeats=1)
    _, network = build(problem, model, attributes_of(dataset))
    weights = {name: value[0].clone().requires_grad_() for name, value in network.state().items()}
    optimiser = torch.optim.Adam(weights.values(), lr=0.05, weight_decay=5e-4)
    x, y = torch.tensor(dataset.graph.attributes), torch.tensor(dataset.labels)
    edges = torch.tensor(np.array(dataset.graph.adjacency.nonzero())).long()
    known, val = (problem.splits[0] == role for role in (TRAIN, VAL))
    target, losses = torch.full((len(y), 3), 1 / 3), []
    for epoch in range(1, 13):
        logits = APPNP(10, 0.1)(mlp(weights, x), edges)
        disagreement = (logits.softmax(1) - target).square().sum(1).mean()
        optimiser.zero_grad()
        (functional.cross_entropy(logits[known], y[known]) + 30 * epoch / 100 * disagreement).backward()
        optimiser.step()
        logits = APPNP(10, 0.1)(mlp(weights, x), edges).detach()
        sharpened = logits.softmax(1) ** (1 / 0.3)
        target = sharpened / sharpened.sum(1, keepdim=True)
        losses.append(functional.cross_entropy(logits[val], y[val]).item())
    _, progress = train(problem, model, epochs=12, lr=0.05, device=device)
    np.testing.assert_allclose(progress.curves["val_loss"], losses, rtol=1e-3)


def test_node_dropout_takes_whole_nodes_and_is_unbiased():
    draws, expected, real = noisy_and_still(Consistency(alpha=1, node_dropout=0.25, **STILL), 40)
    ratios = (draws / expected)[:, real]
    dropped = (ratios == 0).all(2)
    assert ratios[~dropped] == pytest.approx(4 / 3, rel=1e-4)
    assert dropped.float().mean() == pytest.approx(0.25, abs=0.03)
