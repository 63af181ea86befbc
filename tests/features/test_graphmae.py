"""Masked pretraining against PyG's layers and the loss as published."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.nn import GCNConv

from gnnsearch.data.graph import Graph
from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.features.graphmae import GraphMAE
from gnnsearch.features.inputs import build_inputs
from gnnsearch.features.masking.network import Decoder, Encoder
from gnnsearch.features.masking.signal import Signal
from gnnsearch.features.standard import fit_standard, standardised
from gnnsearch.features.topology import propagation
from tests.features.graphs import columns, fresh, graph_of, irregular, outline_of

WORDS = (np.random.default_rng(0).random((30, 12)) < 0.3).astype(np.float32)
QUICK = GraphMAE(dim=8, epochs=3)


def convolved(graph, rows, weight, bias):
    layer, edges = GCNConv(*weight.shape), torch.from_numpy(np.stack(graph.adjacency.nonzero())).long()
    return torch.func.functional_call(layer, {"lin.weight": weight.T, "bias": bias}, (rows, edges))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_cosines_and_gradients_equal_those_of_plain_layers(form):
    graph, generator, masked = graph_of(irregular()), torch.Generator().manual_seed(0), torch.arange(0, 30, 2)
    encoder, decoder = Encoder(12, 5, 2, generator), Decoder(12, 5, generator)
    for weight in (encoder.biases, encoder.token):
        torch.nn.init.normal_(weight, generator=generator)
    signal = Signal(propagation(graph), form(WORDS), fit_standard(form(WORDS)))
    found = decoder(signal, encoder(signal, masked), masked)

    rows = torch.from_numpy(standardised(WORDS, fit_standard(WORDS)))
    hidden = rows.index_put((masked,), encoder.token @ encoder.weights[0].pinverse())
    for weight, bias, slope in zip(encoder.weights, encoder.biases, encoder.slopes, strict=True):
        hidden = torch.prelu(convolved(graph, hidden, weight, bias), slope)
    rebuilt = convolved(graph, hidden.index_fill(0, masked, 0), decoder.weight.T, decoder.weight @ decoder.bias[0])
    expected = torch.cosine_similarity(rebuilt, rows)[masked]
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)
    weights = [*encoder.parameters(), *decoder.parameters()]
    gradients = (torch.autograd.grad(cosines.sum(), weights) for cosines in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_loss_falls_if_neighbours_have_like_attributes_and_not_otherwise(form):
    network, rng = nx.planted_partition_graph(3, 200, 0.04, 0, seed=0), np.random.default_rng(0)
    kinds, final = np.eye(3, dtype=np.float32).repeat(200, axis=0), []
    for values in (kinds, rng.permutation(kinds)):
        context = fresh()
        GraphMAE(dim=8, epochs=40, lr=0.03).fit(graph_of(network, form(values)), context)
        (stored,) = context.store.entries.values()
        final.append(stored["history/train_loss"][-5:].mean())
    assert final[0] < 0.1
    assert final[1] > 1  # It would fall too if a masked node's own attributes leaked through.


def test_pretrains_once_for_each_graph_attributes_and_seed_and_reports_progress():
    graph, context = graph_of(irregular(), WORDS), fresh()
    for feature in (QUICK, QUICK.model_copy(update={"smooth": 2, "unit_rows": True})):
        columns(feature, graph, context)
    assert context.store.reports == [("graphmae", done, 3) for done in range(4)]
    columns(QUICK, graph, replace(context, seed=1))
    columns(QUICK, graph_of(irregular(), WORDS[::-1]), context)
    columns(QUICK, graph_of(irregular(seed=1), WORDS), context)
    assert context.store.computed.count("graphmae") == 4


def test_a_new_graph_is_encoded_without_pretraining_however_its_attributes_are_stored():
    graph, context = graph_of(irregular(), WORDS), fresh()
    fitted = build_inputs([QUICK], graph, fresh()).fitted
    new = Graph(graph.adjacency[::-1][:, ::-1], sparse.csr_array(WORDS[::-1]))
    np.testing.assert_allclose(columns(QUICK, new, context, fitted)[::-1], columns(QUICK, graph), atol=1e-4)
    assert not context.store.reports
    with pytest.raises(InputError, match="12 attribute columns, but this graph has 3"):
        columns(QUICK, graph_of(irregular()), context, fitted)
    with pytest.raises(NotApplicableError, match="no node attributes"):
        QUICK.adapted(outline_of(Graph(graph.adjacency)))


def test_the_unit_of_the_attributes_does_not_matter():
    one, other = (columns(QUICK, graph_of(irregular(), WORDS * np.float32(unit))) for unit in (1, 2**-20))
    np.testing.assert_allclose(one, other, atol=1e-4)
