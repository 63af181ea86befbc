"""From a user's files and objects to stored winners and predictions."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gnnsearch as package
from benchmarks.serial import search_serially
from gnnsearch.analysis.selection import cell_results, leaders
from gnnsearch.data.graph import TEST, VAL
from gnnsearch.errors import InputError
from gnnsearch.features.base import FEATURES
from gnnsearch.features.cache import DiskStore
from gnnsearch.models.base import MODELS
from gnnsearch.search.record import best
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.workflows.automatic import design_sweep, write_sweep
from gnnsearch.workflows.console import plain_console
from gnnsearch.workflows.predicting import load_winner, write_predictions
from tests.training.toys import dataset_for
from tests.workflows.commands import gnnsearch, table

ROOT = Path(__file__).parents[2]
QUICK = {"train": {"epochs": 5}, "evaluate": {"repeats": 2}, "search": {"method": "grid"}}
RELOAD = """
import json, sys
from pathlib import Path
from gnnsearch.data.graph import VAL
from gnnsearch.training.metrics import score
from gnnsearch.workflows.predicting import load_winner

scores = {}
for file in Path(sys.argv[1]).glob("*/model.json"):
    winner = load_winner(file.parent)
    problem = winner.problem
    val = score(winner.probabilities(), problem.dataset.labels, problem.splits, VAL, problem.metric)
    scores[winner.about["cell"]] = val.tolist()
print(json.dumps(scores))
"""


def write_graph(folder, seed=0, labelled=True):
    """Two communities with text ids. Age hints at them; every tenth node has no label."""
    graph = nx.planted_partition_graph(2, 40, 0.3, 0.01, seed=seed)
    ids = ["007", "7", "NA", "=1+1", *(f"user {number}" for number in range(4, 80))]
    teams = np.repeat(["=red", "blue"], 40)
    age = np.random.default_rng(seed).normal(np.repeat([30, 50], 40), 8).round(1)
    nodes = pd.DataFrame({"name": ids, "age": age, "team": np.where(np.arange(80) % 10 == 9, "", teams)})
    folder.mkdir(exist_ok=True)
    (nodes if labelled else nodes.drop(columns="team")).to_csv(folder / "nodes.csv", index=False)
    pd.DataFrame([(ids[u], ids[v]) for u, v in graph.edges], columns=["from", "to"]).to_csv(
        folder / "edges.csv", index=False
    )
    return {"edges": str(folder / "edges.csv"), "nodes": str(folder / "nodes.csv")}, ids, teams


def test_the_readme_leads_from_two_csv_files_to_predictions(tmp_path):
    _, ids, teams = write_graph(tmp_path)
    lines = re.findall(r"^gnnsearch ((?:auto --edges|predict) .*)$", (ROOT / "README.md").read_text(), re.MULTILINE)
    search, predict = (shlex.split(line, comments=True) for line in lines)
    said = gnnsearch(*search, "--set", "search.trials=3", cwd=tmp_path).stdout
    assert all(words in said for words in ("80 nodes", "age", "commonest class"))
    gnnsearch(*predict, cwd=tmp_path)
    written = table(tmp_path / "predictions.csv", dtype=str, keep_default_na=False).set_index("id")
    assert set(written.index) == {"'=1+1", *ids} - {"=1+1"}
    assert written.predicted[["007", "NA", "user 9", "user 79"]].tolist() == ["'=red"] * 3 + ["blue"]
    assert package.predict(tmp_path / "runs/people").set_index("id").predicted[ids].tolist() == teams.tolist()
    again = gnnsearch("run", "runs/people.yaml", cwd=tmp_path).stdout
    assert "Resuming after 3 finished trials" in again


@pytest.mark.parametrize("task", ["node", "graph"])
def test_a_new_process_reproduces_every_models_validation_score_from_best_alone(task, tmp_path, monkeypatch):
    models = [name for name, cls in MODELS.items() if cls.__module__.startswith("gnnsearch.")]
    mixed = {"concat": {"original": None, "deepwalk": {"dim": 4}, "random": {"dim": 4}, "degree_buckets": None}}
    sweep = QUICK | {"dataset": dataset_for(task), "features": mixed, "model": models, "compare": "model"}
    record = search_serially(sweep, tmp_path)
    moved = shutil.move(record.folder / "best", tmp_path / "elsewhere")
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "empty"))
    scores = json.loads(subprocess.check_output([sys.executable, "-c", RELOAD, moved]))
    assert scores == {trial.cell: trial.val for trial in record.trials}
    assert len(scores) == len(models) or task == "graph"
    assert {file.suffix for file in moved.rglob("*.*")} == {".json", ".safetensors"}


def test_best_holds_the_winner_alone_and_agrees_with_its_test_results(tmp_path):
    sweep = QUICK | {"dataset": dataset_for("node"), "train": {"epochs": 5, "lr": [1e-4, 1e-2, 0.1, 1e-3]}}
    record = search_serially(sweep, tmp_path)
    winner, trial = load_winner(record.folder), best(record.trials)
    assert [file.name for file in record.folder.glob("best/*/trial-*")] == [f"trial-{trial.number}.safetensors"]
    predicted = winner.probabilities().argmax(axis=2)
    assert np.array_equal(predicted[winner.problem.splits == TEST], record.held_out(trial).predicted)
    right = predicted == winner.problem.dataset.labels
    assert [row[roles == VAL].mean() for row, roles in zip(right, winner.problem.splits, strict=True)] == trial.val


def test_features_that_carry_over_predict_on_a_new_graph_and_others_say_why_not(tmp_path):
    old, _, _ = write_graph(tmp_path / "old")
    new, ids, teams = write_graph(tmp_path / "new", seed=1, labelled=False)
    sweep = {"dataset": old | {"label": "team"}, "features": ["original", "eigen"], "compare": "features"}
    record = search_serially(QUICK | sweep | {"train": {"epochs": 30, "select": "loss"}}, tmp_path)
    original, eigen = (cell.name for cell in record.cells)
    assert np.mean(package.predict(record.folder, new, cell=original).set_index("id").predicted[ids] == teams) > 0.95
    frames = {
        kind: pd.read_csv(file, dtype={"name": str, "from": str, "to": str}, keep_default_na=False)
        for kind, file in new.items()
    }
    assert package.predict(record.folder, frames, cell=original).equals(
        package.predict(record.folder, new, cell=original)
    )
    with pytest.raises(InputError, match="uses eigen"):
        package.predict(record.folder, new, cell=eigen)
    assert package.predict(record.folder, old, cell=eigen).equals(package.predict(record.folder, cell=eigen))
    before = Path(old["nodes"]).read_bytes()
    with pytest.raises(InputError, match="left alone"):
        write_predictions(record.folder, Path(old["nodes"]), None, None, plain_console(quiet=True))
    assert Path(old["nodes"]).read_bytes() == before


@pytest.mark.parametrize(
    "name",
    [name for name, cls in FEATURES.items() if cls.__module__.startswith("gnnsearch.") and cls().transfers("node")],
)
def test_the_searched_graph_given_anew_gets_the_same_predictions(name, tmp_path):
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: "xyz"[node % 3] for node in graph}, "letter")
    options = {"wavelet": {"encoder": "untrained"}, "graphmae": {"dim": 4, "epochs": 2}}.get(name)
    sweep = {"dataset": {"graph": graph, "label": "club"}, "features": {name: options}, "model": "mlp"}
    folder = search_serially(QUICK | sweep, tmp_path).folder
    assert package.predict(folder, graph).equals(package.predict(folder))


def test_python_runs_the_manuals_plugins_on_a_networkx_graph(tmp_path):
    page = (ROOT / "docs/extending.md").read_text()
    (tmp_path / "sweep.yaml").write_text(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[-1])
    program = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    program += """
import networkx, os, sys
before = dict(os.environ)
club = {"graph": networkx.karate_club_graph(), "label": "club"}
changes = {"plugins": [], "train.epochs": 10, "evaluate.repeats": 2, "search.trials": 4}
result = gnnsearch.run("sweep.yaml", set=changes, dataset=club, quiet=True)
assert "mlflow" not in sys.modules
assert os.environ == before, set(os.environ.items()) ^ set(before.items())
assert set(result.trials.status) <= {"completed", "pruned"}, result.trials.error.tolist()
print(len(result.summary), list(gnnsearch.predict(result.folder)))
"""
    (tmp_path / "script.py").write_text(program)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "1 ['id', 'predicted', 'p_Mr. Hi', 'p_Officer']\n")


def test_a_plugin_is_found_through_its_entry_point(tmp_path, monkeypatch):
    feature = re.findall(r"```python\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)[0]
    name = re.search(r'register\("(\w+)"\)', feature)[1]
    (tmp_path / "theirs.py").write_text(feature)
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text("[gnnsearch.plugins]\ntheirs = theirs\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert f"karate/{name}" in gnnsearch("check", "quickstart", "--set", f"features={name}", cwd=tmp_path).stdout


def two_degrees():
    """Classes follow degree, and edges ignore them."""
    graph = nx.expected_degree_graph([4] * 150 + [20] * 150, seed=0, selfloops=False)
    nx.set_node_attributes(graph, {node: "hub" if node >= 150 else "leaf" for node in graph}, "kind")
    return {"graph": graph, "label": "kind"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"dcsbm": {"nodes": 300, "classes": 3, "degree": 12}}, {"netmf", "eigen", "netmf+eigen", "random+eigen"}),
        (two_degrees(), {"structure", "structure+eigen", "structure+netmf"}),
    ],
    ids=["communities", "degrees"],
)
def test_auto_picks_the_kind_of_feature_that_the_classes_follow(entry, expected, tmp_path):
    sweep, _ = design_sweep(entry, "auto", 5, {"search.trials": 5, "evaluate.repeats": 3, "train.epochs": 60})
    assert best(search_serially(sweep.place.document.values, tmp_path).trials).params["features"] in expected


def test_auto_never_replaces_a_file_that_was_edited(tmp_path):
    file = write_sweep(design_sweep("karate", None, 1, {})[0], tmp_path)
    assert write_sweep(design_sweep("karate", None, 2, {})[0], tmp_path) == file
    assert load_sweep(file).search.start
    file.write_text(edited := file.read_text().replace("patience: 50", "patience: 5"))
    with pytest.raises(InputError, match="--name"):
        write_sweep(design_sweep("karate", None, 1, {})[0], tmp_path)
    assert file.read_text() == edited


@pytest.mark.parametrize("key", ["train.lr", "train.weight_decay", "model.dropout"])
def test_auto_keeps_its_starting_points_when_an_option_is_fixed(key):
    usual, fixed = (design_sweep("karate", None, 1, changes)[0] for changes in ({}, {key: 0.03}))
    assert list(fixed.search.start) == [{k: v for k, v in point.items() if k != key} for point in usual.search.start]
    assert make_plan(fixed).trials


@pytest.mark.parametrize(
    ("changes", "split"),
    [
        ({"evaluate.also_report": "last_epoch"}, "random"),
        ({"evaluate.fractions": [0.5, 0.25, 0.25]}, "random"),
        ({"evaluate.split": "holdout"}, "holdout"),
    ],
)
def test_auto_changes_the_kind_of_split_only_when_asked(changes, split):
    assert design_sweep("karate", None, 1, changes)[0].evaluate.split == split


def test_the_file_that_auto_writes_finds_data_given_by_relative_paths(tmp_path, monkeypatch):
    write_graph(tmp_path)
    monkeypatch.chdir(tmp_path)
    sweep, _ = design_sweep({"edges": "edges.csv", "label": "team"}, None, 1, {"dataset.nodes": "nodes.csv"})
    assert make_plan(load_sweep(write_sweep(sweep, Path("runs")))).identity == make_plan(sweep).identity


def test_the_searched_graph_in_another_order_is_still_the_searched_graph(tmp_path):
    files, _, _ = write_graph(tmp_path)
    sweep = QUICK | {"dataset": files | {"label": "team"}, "features": {"concat": ["original", "eigen"]}}
    folder = search_serially(sweep, tmp_path).folder
    header, *rows = Path(files["nodes"]).read_text().splitlines()
    Path(files["nodes"]).write_text("\n".join([header, *sorted(rows)]))
    assert package.predict(folder, files).equals(package.predict(folder))


@pytest.mark.parametrize("scores", [[[1, 0], [0.75, 0.75]], [[0.75, 0.75], [1, 0]], [[1, 1], [1, 1]]])
def test_predict_uses_the_cell_that_the_tables_call_best(scores, tmp_path):
    def scripted(worker, order):
        *_, report = worker.run(replace(order, bar=-1), DiskStore())
        yield replace(report, val=[scores[order.configuration["model"]["label"] == "sage"][order.repeat]])

    sweep = QUICK | {"dataset": "karate", "features": "degree", "model": ["gcn", "sage"], "compare": "model"}
    record = search_serially(sweep, tmp_path, {"evaluate.nested": True}, run=scripted)
    (leader,) = leaders(cell_results(record))
    assert leader.val == max(map(np.mean, scores))
    assert load_winner(record.folder).about["cell"] == leader.cell.name


def test_a_list_of_pyg_graphs_is_one_dataset(tmp_path):
    import torch
    from torch_geometric.data import Data

    edges = torch.tensor([[0, 1], [1, 2]])
    graphs = [Data(x=torch.eye(2)[[i % 2] * 3], edge_index=edges, y=torch.tensor([i % 2])) for i in range(20)]
    record = search_serially(QUICK | {"dataset": graphs, "train": {"epochs": 20, "select": "loss"}}, tmp_path)
    assert package.predict(record.folder, graphs[:4]).predicted.tolist() == ["0", "1", "0", "1"]
    assert list(load_sweep({"dataset": [{"graph": graphs, "name": "mine"}, "mutag"]}).datasets) == ["mine", "mutag"]
