import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

from gnnsearch.arrays import write_arrays
from gnnsearch.data.sources import Benchmark
from gnnsearch.errors import InputError
from gnnsearch.features.autoencoder import checkpoint, encoding
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.inputs import build_inputs
from gnnsearch.features.wavelet import Wavelet, pretrain, save_encoder
from tests.features.graphs import collection, columns, fresh, graph_of, irregular, outline_of

pytestmark = pytest.mark.usefixtures("small_corpus")

GRAPH = collection([irregular(14), nx.empty_graph(1), irregular(8), nx.empty_graph(3), irregular(14, 1)])


def module(context=None):
    (block,) = build_inputs([Wavelet(epochs=1, encoder="finetuned")], GRAPH, context or fresh()).blocks
    return block.make


@pytest.fixture
def saved(tmp_path):
    save_encoder(tmp_path / "encoder.safetensors", Pretraining(epochs=1, dim=7, scales=(1, 3)), fresh())
    return tmp_path / "encoder.safetensors"


def test_an_encoder_is_pretrained_once_for_all_datasets_and_uses():
    context = fresh()
    for mask in ("balanced", "random", "none"):
        for graph in (GRAPH, graph_of(irregular())):
            for encoder in ("frozen", "finetuned", "untrained"):
                build_inputs([Wavelet(epochs=1, mask=mask, encoder=encoder)], graph, context)
    assert context.store.computed.count("pretrain") == 3


def test_a_transductive_corpus_belongs_to_its_dataset():
    context, feature = fresh(), Wavelet(epochs=1, corpus="transductive")
    for graph in (GRAPH, graph_of(irregular()), GRAPH):
        columns(feature, graph, context)
    assert context.store.computed.count("pretrain") == 2
    with pytest.raises(InputError, match="needs a dataset"):
        pretrain(Pretraining(corpus="transductive"), context)


def test_pretraining_reports_progress_and_curves_by_hop():
    context = fresh()
    arrays = pretrain(Pretraining(epochs=2, hops=(2, 1, 64)), context)
    assert context.store.reports == [("pretrain", done, 2) for done in range(3)]
    curves = {name.removeprefix("history/"): curve for name, curve in arrays.items() if name.startswith("history/")}
    assert set(curves) == {"train_loss", "val_loss", "loss_hop_1", "loss_hop_2", "accuracy_hop_1", "accuracy_hop_2"}
    assert all(curve.shape == (2,) and np.isfinite(curve).all() for curve in curves.values())


@pytest.mark.parametrize("pairs_per_pass", [1, 2**14])
def test_fine_tuning_starts_from_the_frozen_encoding_in_any_batch(pairs_per_pass, monkeypatch):
    monkeypatch.setattr(encoding, "PAIRS_PER_PASS", pairs_per_pass)
    context, order = fresh(), [4, 1, 0, 3, 4, 2]
    frozen = np.split(columns(Wavelet(epochs=1), GRAPH, context), GRAPH.graph_ptr[1:-1])
    tuned = module(context)()
    np.testing.assert_allclose(tuned(torch.tensor(order)).detach(), np.vstack([frozen[i] for i in order]), atol=1e-4)
    assert tuned(torch.tensor([], dtype=torch.int64)).shape == (0, 20)


def test_recomputing_activations_gives_the_same_gradients(monkeypatch):
    make, gradients = module(), []
    for kept in (0, 2**30):
        monkeypatch.setattr(encoding, "PAIRS_KEPT", kept)
        tuned = make()
        tuned(torch.arange(5)).square().mean().backward()
        gradients.append([parameter.grad for parameter in tuned.parameters()])
    assert all(gradient.any() for gradient in gradients[0])
    torch.testing.assert_close(*gradients)


def test_each_repeat_has_its_own_weights_and_nothing_else_in_its_state():
    make = module()
    first, second = make(), make()
    torch.nn.init.zeros_(next(first.parameters()))
    assert next(second.parameters()).any()
    assert set(first.state_dict()) == set(dict(first.named_parameters()))


def test_a_checkpoint_is_the_encoder_that_a_sweep_would_pretrain(saved):
    context = fresh()
    values = columns(Wavelet(checkpoint=saved).adapted(outline_of(GRAPH)), GRAPH, context)
    assert "pretrain" not in context.store.computed
    np.testing.assert_array_equal(values, columns(Wavelet(epochs=1, dim=7, scales=(1, 3)), GRAPH))


def test_a_winner_needs_no_checkpoint_file(saved):
    feature = Wavelet(checkpoint=saved)
    expected, fitted = columns(feature, GRAPH), build_inputs([feature], GRAPH, fresh()).fitted
    saved.unlink()
    np.testing.assert_array_equal(columns(feature, GRAPH, fitted=fitted), expected)


def test_a_replaced_checkpoint_is_not_taken_from_the_cache(saved):
    context = fresh()
    before = columns(Wavelet(checkpoint=saved), GRAPH, context)
    save_encoder(saved, Pretraining(epochs=1, dim=7, scales=(1, 3)), replace(context, seed=1))
    assert not np.allclose(columns(Wavelet(checkpoint=saved), GRAPH, context), before)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (Path.unlink, "cannot read the checkpoint"),
        (lambda path: path.write_text("weights"), "not a wavelet checkpoint"),
        (lambda path: torch.save({"weight": torch.ones(2)}, path), "not a wavelet checkpoint"),
        (lambda path: write_arrays(path, {"weight": np.ones(2)}), "not a wavelet checkpoint"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000] + b"????" + path.read_bytes()[20_004:]), "damaged"),
    ],
    ids=["missing", "text", "pickle", "other arrays", "changed"],
)
def test_a_bad_checkpoint_is_refused_before_the_sweep(saved, spoil, words):
    spoil(saved)
    with pytest.raises(InputError, match=words):
        Wavelet(checkpoint=saved).adapted(outline_of(GRAPH))


def test_a_checkpoint_of_another_format_is_refused(saved, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT", 2)
    with pytest.raises(InputError, match=r"has format 1.*reads format 2"):
        Wavelet(checkpoint=saved).adapted(outline_of(GRAPH))


def test_a_graph_too_large_is_refused_with_its_size_and_the_alternatives():
    outline = replace(outline_of(graph_of(irregular())), nodes=200_000, largest_graph=200_000)
    with pytest.raises(InputError, match=r"200,000 × 200,000.*16,689\.3 GiB.*eigen, netmf or deepwalk"):
        Wavelet().adapted(outline)
    proteins = Benchmark(name="proteins").outline()
    assert Wavelet(encoder="finetuned").adapted(proteins).encoder == "finetuned"


@pytest.mark.slow
def test_default_pretraining_tells_every_hop_on_unseen_graphs():
    script = Path(__file__).parents[2] / "benchmarks" / "pretraining.py"
    table = subprocess.run([sys.executable, script, "--masks", "balanced"], capture_output=True, text=True, check=True)
    accuracies = [float(cell.strip(" %")) for cell in table.stdout.splitlines()[-1].split("|")[3:-1]]
    assert len(accuracies) == 4
    assert min(accuracies) >= 85
