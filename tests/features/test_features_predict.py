"""The features that are fitted to attributes, from a sweep to predictions."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.serial import search_serially
from gnnsearch.data.graph import VAL
from gnnsearch.search.record import best
from gnnsearch.training.metrics import score
from gnnsearch.workflows.predicting import load_winner
from tests.training.toys import dataset_for


@pytest.mark.parametrize("task", ["node", "graph"])
def test_a_winner_reproduces_its_score_without_the_cache(task, tmp_path, monkeypatch):
    parts = {"pca": {"dim": [2, 3]}, "subtrees": None, "graphmae": {"dim": 8, "epochs": 3}}
    sweep = {"dataset": dataset_for(task), "features": {"concat": parts}, "model": "mlp", "train": {"epochs": 5}}
    record = search_serially(sweep | {"evaluate": {"repeats": 2}, "search": {"method": "grid"}}, tmp_path)
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "empty"))
    winner = load_winner(record.folder)
    problem = winner.problem
    found = score(winner.probabilities(), problem.dataset.labels, problem.splits, VAL, problem.metric)
    assert found.tolist() == best(record.trials).val
    assert not list((tmp_path / "empty").rglob("graphmae-" + "?" * 32 + ".*")), "it was pretrained again"


@pytest.mark.parametrize("feature", [{"pca": None}, {"subtrees": None}, {"graphmae": {"dim": 8, "epochs": 3}}], ids=str)
def test_a_winner_predicts_the_same_on_its_graph_renumbered(feature, tmp_path):
    old = dataset_for("node")
    graph = replace(old.graph, adjacency=old.graph.adjacency[::-1][:, ::-1], attributes=old.graph.attributes[::-1])
    sweep = {"dataset": old, "features": feature, "model": "gcn", "train": {"epochs": 5}, "evaluate": {"repeats": 2}}
    winner = load_winner(search_serially(sweep | {"search": {"method": "grid"}}, tmp_path).folder)
    found = winner.probabilities(replace(old, graph=graph))
    np.testing.assert_allclose(found[:, ::-1], winner.probabilities(), atol=1e-4)
