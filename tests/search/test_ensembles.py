"""`evaluate.ensemble`, against members that are trained on their own, averaged by hand and scored by scikit-learn."""

import json
import shutil
from dataclasses import replace
from datetime import date
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import gnnsearch
from benchmarks.serial import search_serially
from gnnsearch.analysis.tables import summary_table, winners_table
from gnnsearch.data.graph import TEST, VAL
from gnnsearch.errors import InputError
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.export import Exporter
from gnnsearch.search.folder import SweepFolder
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.training import averaging
from gnnsearch.workflows.concluding import conclude
from gnnsearch.workflows.night import Night
from gnnsearch.workflows.nights import Nights
from gnnsearch.workflows.predicting import load_winner
from tests.workflows import commands

SWEEP = {
    "dataset": {"dcsbm": {"nodes": 120, "classes": 2, "p": 0.1, "q": 0.05}},
    "features": {"eigen": {"k": 4}, "degree_buckets": None},
    "model": {"sage": {"hidden": 8}, "gcn": {"hidden": 8}, "gntk": None},
    "train": {"epochs": 4, "lr": 0.1},
    "evaluate": {"split": "random", "repeats": 3, "ensemble": 3},
    "search": {"method": "grid"},
}
ORACLES = {
    "accuracy": lambda truth, shares: metrics.accuracy_score(truth, shares.argmax(1)),
    "macro_f1": lambda truth, shares: metrics.f1_score(truth, shares.argmax(1), average="macro"),
    "roc_auc": lambda truth, shares: metrics.roc_auc_score(truth, shares[:, 1]),
}


def remembering():
    """Stands in for the worker, and trains each configuration once however many searches ask for it."""
    reports = {}

    def run(worker, order):
        key = json.dumps([order.configuration, order.repeat])
        if key not in reports:
            *_, reports[key] = worker.run(replace(order, bar=-1), DiskStore())
        report = reports[key]
        yield report if np.mean(report.val) >= order.bar - 1e-12 else replace(report, bundle=None)

    return run


@pytest.fixture(scope="module")
def search():
    return partial(search_serially, SWEEP, run=remembering())


def trained_alone(folder, evaluate):
    """Each configuration's key and probabilities, from a sweep that gives each a cell and averages nothing."""
    changes = {"compare": ["features", "model"], "evaluate": evaluate | {"ensemble": 1, "nested": False}}
    record = search_serially(SWEEP, folder, changes)
    return {trial.key: load_winner(record.folder, trial.cell).probabilities() for trial in record.trials}


def stored(record):
    """The test and validation scores, the members by key, and the predictions."""
    keys = {trial.number: trial.key for trial in record.trials}
    table = winners_table(record)
    members = [[keys[number] for number in json.loads(row)] for row in table.members]
    return table.test.tolist(), table.val.tolist(), members, gnnsearch.predict(record.folder).to_dict()


@pytest.mark.parametrize(
    ("split", "metric", "nested"),
    [("holdout", "roc_auc", False), ("random", "macro_f1", False), ("kfold", "accuracy", True)],
)
def test_scores_and_predictions_are_those_of_the_best_trials_averaged_by_hand(tmp_path, split, metric, nested):
    evaluate = {"split": split, "repeats": 3, "metric": metric, "nested": nested, "ensemble": 3}
    record = search_serially(SWEEP, tmp_path / "together", {"evaluate": evaluate})
    alone, (data,) = trained_alone(tmp_path / "alone", evaluate), record.datasets.values()

    def scored(keys, repeat, role):
        items = data.splits[repeat] == role
        return ORACLES[metric](data.labels[items], np.mean([alone[key][repeat, items] for key in keys], axis=0))

    def best_on(repeats):
        return sorted(alone, key=lambda k: (round(sum(scored([k], r, VAL) for r in repeats), 9), k))[:-4:-1]

    overall = best_on(range(3))
    chosen = [overall if split == "holdout" else best_on([repeat]) for repeat in range(3)]
    assert split == "holdout" or any(set(keys) != set(overall) for keys in chosen)
    test, val, members, _ = stored(record)
    assert members == chosen
    assert test == pytest.approx([scored(keys, repeat, TEST) for repeat, keys in enumerate(chosen)])
    assert val == pytest.approx([scored(keys, repeat, VAL) for repeat, keys in enumerate(chosen)])
    (row,) = summary_table(record).itertuples()
    assert row.val_mean == pytest.approx(np.mean(val if nested else [scored(overall, r, VAL) for r in range(3)]))
    assert row.test_low < row.test_mean == pytest.approx(np.mean(test))

    winner = load_winner(shutil.move(record.folder / "best", tmp_path / "elsewhere"))
    assert winner.trials == json.loads(row.members)
    assert {file.name for file in winner.folder.iterdir()} == {
        "model.json",
        *(f"trial-{number}.safetensors" for number in winner.trials),
    }
    if nested:
        trials = sorted(record.trials, key=lambda t: (t.val, t.key, -t.repeat))[:-4:-1]
        expected = np.mean([alone[t.key][[t.repeat]] for t in trials], axis=0)
    else:
        expected = np.mean([alone[key] for key in overall], axis=0)
        assert np.mean(winner.about["val"]) == pytest.approx(row.val_mean)
    np.testing.assert_allclose(winner.probabilities(), expected, atol=1e-6)
    if split == "holdout":
        held = [record.held_out(record.trials[number]).probabilities for number in winner.trials]
        assert np.array_equal(winner.probabilities()[data.splits == TEST], averaging.averaged(held))


@pytest.mark.parametrize("metric", ORACLES)
def test_scoring_an_average_agrees_with_scikit_learn_on_ties_and_absent_classes(metric):
    rng, classes = np.random.default_rng(0), 2 if metric == "roc_auc" else 5
    shares = rng.dirichlet(np.ones(classes), 6)[rng.integers(6, size=40)].astype(np.float32)
    truth = rng.integers(min(classes, 3), size=40)
    assert averaging.score(shares, truth, metric) == pytest.approx(ORACLES[metric](truth, shares))


def test_neither_the_order_of_trials_nor_extending_the_budget_changes_the_result(search, tmp_path):
    whole = search(tmp_path / "whole")
    backwards = [{name: trial.params[name] for name in ("features", "model")} for trial in whole.trials[::-1]]
    assert stored(search(tmp_path / "backwards", {"search.start": backwards})) == stored(whole)
    search(tmp_path / "extended", {"search.trials": 2})
    assert stored(search(tmp_path / "extended")) == stored(whole)


@pytest.mark.parametrize("step", ["stage", "publish"])
def test_best_stays_whole_when_the_process_dies_around_the_journal(search, tmp_path, monkeypatch, step):
    """It dies just after staging a fourth leader, or just before publishing it."""
    whole, real = search(tmp_path / "whole"), getattr(Exporter, step)
    before = gnnsearch.predict(search(tmp_path / "cut", most=3).folder)

    def dying(exporter, first, *rest):
        if step == "stage" or all(trial.number < 3 for trial in first):
            real(exporter, first, *rest)
        if step == "stage" or any(trial.number >= 3 for trial in first):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Exporter, step, dying)
        search(tmp_path / "cut")
    assert gnnsearch.predict(tmp_path / "cut" / whole.name).equals(before)
    resumed = search(tmp_path / "cut")
    assert stored(resumed) == stored(whole)
    assert len(list(resumed.folder.glob("best/*/trial-*"))) == 3


def test_an_ensemble_that_lost_members_is_not_published(search, tmp_path):
    folder = search(tmp_path, most=3).folder
    shutil.rmtree(folder / "best")
    search(tmp_path, most=1)
    with pytest.raises(InputError, match="no winner"):
        gnnsearch.predict(folder)


def test_every_output_says_what_was_averaged_and_withholds_as_asked(search, tmp_path):
    record = search(tmp_path, {"evaluate.test": False})
    shutil.move(record.folder / "held_out", tmp_path / "aside")
    outcome, members = conclude(record), load_winner(record.folder).trials
    assert "the average of the 3 best trials scores" in outcome.tags["mlflow.note.content"]
    assert outcome.tags["ensemble"] == "the average of trials {}, {} and {}".format(*members)
    assert outcome.winners == {str(n): {"ensemble_val_mean": outcome.metrics["best_val_mean"]} for n in members}
    for page in ("report.html", "results.md", "results.tex"):
        assert "average prediction of its 3 best trials." in (record.folder / page).read_text(encoding="utf-8")
    assert pd.read_csv(record.folder / "winners.csv").test.isna().all()
    shutil.move(tmp_path / "aside", record.folder / "held_out")
    SweepFolder(record.folder).reveal()
    assert summary_table(SweepFolder(record.folder).read()).test_mean.notna().all()


def test_fewer_finished_trials_are_averaged_and_noted(search, tmp_path):
    for finished in (1, 2):
        record = search(tmp_path, most=1)
        (row,) = summary_table(record).itertuples()
        assert (row.ensemble, row.note) == (finished, f"only {finished} of the 3 trials to average finished")
        assert len(load_winner(record.folder).trials) == finished


def test_predict_uses_the_cell_whose_average_is_best_on_validation(search, tmp_path):
    record = search(tmp_path, {"compare": "model"})
    summary = summary_table(record).set_index("cell")
    assert {cell: np.mean(load_winner(record.folder, cell).about["val"]) for cell in summary.index} == pytest.approx(
        summary.val_mean.to_dict()
    )
    assert load_winner(record.folder).about["cell"] == conclude(record).tags["winning_cell"]


def test_the_test_labels_choose_no_member(tmp_path):
    sweep = SWEEP | {"model": ["sage", "gcn"], "evaluate": {"repeats": 2, "ensemble": 2}}
    (problem,) = make_plan(load_sweep(sweep)).problems.values()
    flipped = np.where(problem.splits[0] == TEST, 1 - problem.dataset.labels, problem.dataset.labels)
    true, false = (
        stored(search_serially(sweep, tmp_path / str(i), {"dataset": replace(problem.dataset, labels=labels)}))
        for i, labels in enumerate((problem.dataset.labels, flipped))
    )
    assert true[1:] == false[1:]


def test_pinned_members_with_their_own_features_predict_on_a_new_graph(tmp_path):
    start = [{"features": "degree", "model": "gcn"}, {"features": "structure", "model": "sage", "train.lr": 0.05}]
    pinned = SWEEP | {"features": ["eigen", "degree", "structure"], "train": {"epochs": 4, "lr": [0.1, 0.05]}}
    new = nx.karate_club_graph()

    def searched(name, start):
        changes = {"search": {"start": start, "trials": len(start)}, "evaluate.ensemble": len(start)}
        return search_serially(pinned, tmp_path / name, changes).folder

    apart = [gnnsearch.predict(searched(str(i), [point]), new).iloc[:, 2:] for i, point in enumerate(start)]
    together = gnnsearch.predict(searched("both", start), new).iloc[:, 2:]
    np.testing.assert_allclose(together, sum(apart) / 2, atol=2e-6)
    with pytest.raises(InputError, match="uses eigen"):
        gnnsearch.predict(searched("bound", [*start, {"features": "eigen"}]), new)


@pytest.mark.slow
def test_mlflow_serves_the_ensemble_that_ray_trained(search, tmp_path):
    import mlflow.pyfunc

    file = commands.write_sweep(tmp_path / "several.yaml", SWEEP)
    assert "the average of the 3 best trials scores" in commands.gnnsearch("run", file, cwd=tmp_path).stdout
    record = SweepFolder(tmp_path / "runs/several").read()
    assert stored(record) == stored(search(tmp_path / "serial"))
    _, runs = commands.mlflow_runs(tmp_path / "runs", "several")
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    crowned = {int(run.data.tags["trial"]): run.data.metrics for run in runs if "winner" in run.data.tags}
    assert {number: (shown["val_mean"], shown["ensemble_test_mean"]) for number, shown in crowned.items()} == {
        number: (record.trials[number].val_mean, parent.data.metrics["best_test_mean"])
        for number in load_winner(record.folder).trials
    }
    expected = gnnsearch.predict(record.folder)
    shutil.rmtree(record.folder / "best")
    assert mlflow.pyfunc.load_model(f"{parent.info.artifact_uri}/model").predict(None).equals(expected)


def test_what_an_ensemble_cannot_do_is_refused(search, tmp_path):
    with pytest.raises(InputError, match="also_report reads one trial"):
        load_sweep(SWEEP, {"evaluate.also_report": "last_epoch"})
    with pytest.raises(InputError, match=r"evaluate\.ensemble.*champion is one configuration"):
        Night(load_sweep(SWEEP), Nights(tmp_path), date(2030, 3, 1))
    search(tmp_path, most=0)
    with pytest.raises(InputError, match=r"evaluate\.ensemble: 3 -> 2"):
        search(tmp_path, {"evaluate.ensemble": 2})
