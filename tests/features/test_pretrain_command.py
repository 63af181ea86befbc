import networkx as nx
import pytest
from typer.testing import CliRunner

from benchmarks.serial import search_serially
from gnnsearch.cli import app
from gnnsearch.errors import InputError
from gnnsearch.features.autoencoder.checkpoint import read_checkpoint
from tests.features.graphs import irregular

pytestmark = pytest.mark.usefixtures("small_corpus")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Keeps encoders of the small corpus out of the cache that other tests share."""
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def pretrain(*arguments):
    return CliRunner().invoke(app, ["pretrain", "--set", "epochs=1", *arguments], catch_exceptions=False).output


def test_it_saves_the_options_given_and_may_replace_its_own_file(tmp_path):
    for dim in (5, 6):
        printed = pretrain("--output", "new/encoder", "--set", f"dim={dim}", "--set", "hops=[1, 64]")
        settings, _ = read_checkpoint(tmp_path / "new/encoder")
        assert (settings.dim, settings.hops, settings.corpus) == (dim, (1, 64), "generated")
    assert "balanced accuracy" in printed
    assert "hop 64: nothing to tell apart" in printed


def test_it_leaves_any_other_file_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="give another --output"):
        pretrain("--output", "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--set", "masks=none"], "Did you mean 'mask'"),
        (["--set", "corpus=transductive"], "needs a dataset"),
        (["--dataset", "karate", "--set", "corpus=trees"], "either a graph or"),
    ],
)
def test_bad_options_are_named(arguments, words):
    with pytest.raises(InputError, match=words):
        pretrain("--output", "encoder", *arguments)


def test_an_edge_list_needs_no_labels(tmp_path):
    nx.write_edgelist(irregular(), tmp_path / "edges.txt", data=False)
    pretrain("--output", "encoder", "--edges", "edges.txt")
    assert read_checkpoint(tmp_path / "encoder")[0].corpus == "transductive"


def test_a_sweep_trains_on_the_saved_encoder_and_shows_that_it_is_transductive(tmp_path):
    pretrain("--output", "encoder", "--dataset", "karate")
    sweep = {
        "dataset": "karate",
        "features": {"wavelet": {"checkpoint": "encoder", "encoder": ["frozen", "finetuned"]}},
        "train": {"epochs": 3},
        "evaluate": {"repeats": 2},
        "search": {"method": "grid"},
    }
    trials = search_serially(sweep, tmp_path).trials
    assert [(trial.status, trial.params["features.corpus"]) for trial in trials] == [("completed", "transductive")] * 2
