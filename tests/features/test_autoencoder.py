import networkx as nx
import numpy as np
import pytest
import torch
from scipy.linalg import expm

from gnnsearch.features.autoencoder.corpus import FAMILIES, LARGEST_PIECE, generated, pieces
from gnnsearch.features.autoencoder.layers import NodesToPairs, Padding, PairsToNodes, PairsToPairs
from gnnsearch.features.autoencoder.masks import draw_mask
from gnnsearch.features.autoencoder.network import Autoencoder
from gnnsearch.features.autoencoder.pretraining import Corpus, evaluate, hop_losses, train
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.autoencoder.tensor import hop_distances, wavelet_tensor
from tests.features.graphs import collection, graph_of, irregular, weighted

SCALES = (2.0, 4.0, 8.0, 16.0)


def tensor_of(network, laplacian="combinatorial"):
    return wavelet_tensor(nx.to_numpy_array(network)[None], SCALES, laplacian)[0]


def batch_of(networks, **settings):
    corpus = Corpus([nx.to_numpy_array(one, sorted(one)) for one in networks], Pretraining(**settings))
    return next(corpus.batches(np.random.default_rng(0)))


def mask_of(batch, mask="balanced", cap=100, seed=0):
    return draw_mask(batch.ones, batch.zeros, mask, cap, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def network():
    """With biases that are not zero, so that padding would show."""
    result, generator = Autoencoder(4, 20, 5, seed=0).requires_grad_(False), torch.Generator().manual_seed(1)
    for name, parameter in result.named_parameters():
        if name.endswith("bias"):
            parameter.normal_(0, 0.2, generator=generator)
    return result


def test_wavelets_are_heat_kernels():
    graph = weighted(nx.disjoint_union(irregular(12), nx.empty_graph(1)))
    tensor, laplacian = tensor_of(graph), nx.laplacian_matrix(graph).toarray()
    normalised = nx.normalized_laplacian_matrix(graph).toarray()
    for channel, scale in enumerate(SCALES):
        expected = expm(-scale * laplacian / np.linalg.eigvalsh(laplacian)[-1])
        np.testing.assert_allclose(tensor[..., channel], expected, atol=1e-6)
        np.testing.assert_allclose(tensor_of(graph, "normalized")[..., channel], expm(-scale * normalised), atol=1e-6)
    assert tensor.min() >= 0
    np.testing.assert_allclose(tensor, tensor.transpose(1, 0, 2), atol=1e-7)
    np.testing.assert_allclose(tensor.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(tensor[..., 1], tensor[..., 0] @ tensor[..., 0], atol=1e-6)


def test_wavelets_of_complete_and_edgeless_graphs():
    np.testing.assert_allclose(tensor_of(nx.complete_graph(5))[..., 0], 0.2 + np.exp(-2) * (np.eye(5) - 0.2), rtol=1e-6)
    np.testing.assert_allclose(tensor_of(nx.empty_graph(3))[..., 2], np.eye(3))


def test_distances_equal_networkx():
    graph = nx.disjoint_union(weighted(irregular(12)), nx.path_graph(9))
    expected = np.nan_to_num(nx.floyd_warshall_numpy(graph, weight=None), posinf=0)
    np.testing.assert_array_equal(hop_distances(nx.to_numpy_array(graph)[None])[0], expected)


@pytest.mark.parametrize(
    ("kind", "shape", "operations"), [(PairsToPairs, (4, 4), 15), (PairsToNodes, (4, 4), 5), (NodesToPairs, (4,), 5)]
)
def test_a_layers_operations_are_linearly_independent(kind, shape, operations):
    layer, size = kind(1, 1, torch.Generator()).requires_grad_(False), int(np.prod(shape))
    basis, padding = torch.eye(size).view(size, *shape, 1), Padding(torch.full((size,), 4), 4)
    weights = [parameter.zero_() for name, parameter in layer.named_parameters() if name.endswith("weight")]
    matrices = []
    for weight in weights:
        for place in np.ndindex(weight.shape):
            weight[place] = 1
            matrices.append(layer(basis, padding).flatten())
            weight[place] = 0
    assert len(matrices) == torch.linalg.matrix_rank(torch.stack(matrices)) == operations


def outputs(network, networks):
    batch = batch_of(networks)
    return network.encoder(batch.wavelets, batch.padding), network(batch.wavelets, batch.padding)


def test_relabelling_permutes_the_encoding_and_the_logits(network):
    graph, order = irregular(12), np.random.default_rng(0).permutation(12)
    encoding, logits = outputs(network, [graph])
    moved, moved_logits = outputs(network, [nx.relabel_nodes(graph, dict(enumerate(order)))])
    assert encoding.std(dim=1).min() > 1e-3
    torch.testing.assert_close(moved[:, order], encoding, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(moved_logits[:, order][:, :, order], logits, atol=1e-3, rtol=1e-3)


def test_a_graph_is_the_same_alone_and_in_a_padded_batch(network):
    encoding, logits = outputs(network, [irregular(9)])
    padded, padded_logits = outputs(network, [irregular(9), irregular(25)])
    torch.testing.assert_close(padded[0, :9], encoding[0], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(padded_logits[0, :9, :9], logits[0], atol=1e-3, rtol=1e-3)


def test_on_a_cycle_no_hop_can_beat_chance(network):
    batch = batch_of([nx.cycle_graph(12)])
    logits = batch.logits(network)
    assert logits.std(dim=-1).max() < 1e-3
    assert hop_losses(logits, batch.ones, mask_of(batch))[0, :3].min() > np.log(2) - 1e-3


@pytest.mark.parametrize(("target", "expected"), [("within", [4, 3, 0]), ("exactly", [4, 3, 1])])
def test_hops_beyond_the_diameter_drop_out(target, expected):
    batch = batch_of([nx.path_graph(5), nx.path_graph(9)], hops=(1, 2, 4), target=target)
    chosen = mask_of(batch)
    assert (chosen & batch.ones)[0].sum(axis=-1).tolist() == (chosen & batch.zeros)[0].sum(axis=-1).tolist() == expected


@pytest.mark.parametrize(
    ("mask", "cap", "expected"),
    [("balanced", 2, [4, 0]), ("balanced", None, [14, 0]), ("random", 2, [4, 4]), ("none", 2, [16, 16])],
)
def test_masks_take_pairs_of_one_component_up_to_the_cap(mask, cap, expected):
    batch = batch_of([nx.disjoint_union(nx.path_graph(5), nx.path_graph(4))], hops=(1, 8))
    chosen = mask_of(batch, mask, cap)
    assert chosen[0].sum(axis=-1).tolist() == expected
    assert not (chosen & ~batch.ones & ~batch.zeros).any()


def test_the_balanced_mask_is_uniform():
    batch = batch_of([nx.path_graph(5)], hops=(1,))
    shares = np.mean([mask_of(batch, cap=2, seed=seed) for seed in range(1500)], axis=0)
    np.testing.assert_allclose(shares, np.where(batch.ones, 2 / 4, 2 / 6), atol=0.05)


def test_the_loss_is_the_mean_over_the_chosen_pairs_only(network):
    batch = batch_of([irregular(15)])
    logits, chosen = batch.logits(network), mask_of(batch, cap=5)
    picked, truth = logits[0, 1][chosen[0, 1]].numpy(), batch.ones[0, 1][chosen[0, 1]]
    expected = np.logaddexp(0, np.where(truth, -picked, picked)).mean()
    assert hop_losses(logits, batch.ones, chosen)[0, 1].item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("graph", [nx.complete_graph(6), nx.empty_graph(1), nx.empty_graph(3)])
def test_a_graph_with_nothing_to_learn_gives_loss_zero(graph):
    corpus = Corpus([nx.to_numpy_array(graph)], Pretraining(epochs=2))
    trained, history = train(corpus, corpus, 0, lambda done, total: None)
    assert {name: curve.tolist() for name, curve in history.items()} == {"train_loss": [0, 0], "val_loss": [0, 0]}
    assert all(parameter.isfinite().all() for parameter in trained.parameters())


def test_it_overfits_graphs_without_symmetry_and_keeps_its_best_epoch():
    corpus = Corpus([nx.to_numpy_array(irregular(12))], Pretraining(epochs=300, hops=(1, 2)))
    trained, history = train(corpus, corpus, 0, lambda done, total: None)
    scores = evaluate(trained, corpus)
    assert min(scores["accuracy_hop_1"], scores["accuracy_hop_2"]) > 0.9
    assert scores["val_loss"] == history["val_loss"].min()


@pytest.mark.parametrize("family", FAMILIES)
def test_generated_graphs_are_simple_and_connected(family):
    for adjacency in generated(family, 20, np.random.default_rng(0)):
        assert 10 <= len(adjacency) <= 30
        assert not adjacency.diagonal().any()
        assert nx.is_connected(nx.from_numpy_array(adjacency))


def test_a_dataset_gives_small_graphs_whole_and_large_ones_in_connected_pieces():
    rng = np.random.default_rng(0)
    training, validation = pieces(collection([nx.path_graph(size) for size in range(1, 21)]), (40, 5), rng)
    seen, unseen = ({len(piece) for piece in part} for part in (training, validation))
    assert seen ^ unseen == set(range(1, 21))
    for piece in pieces(graph_of(irregular(300)), (5, 1), rng)[0]:
        assert len(piece) == LARGEST_PIECE
        assert nx.is_connected(nx.from_numpy_array(piece))
