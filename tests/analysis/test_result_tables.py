"""Selection, and the tables that show it."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from sklearn.dummy import DummyClassifier
from sklearn.metrics import get_scorer

from gnnsearch.analysis.result import Result
from gnnsearch.analysis.selection import cell_results
from gnnsearch.analysis.spreadsheet import write_csv
from gnnsearch.analysis.tables import headline, summary_table, terminal_table, winners_table, write_tables
from gnnsearch.analysis.training_plots import confusion
from gnnsearch.data.graph import TEST, TRAIN
from tests.analysis import records


def printed(record):
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        console.print(terminal_table(record, cell_results(record)))
    return capture.get()


def rivals(split):
    """Trial 0 is best on average and always right; trial 1 is best on the second split and always wrong."""
    data = records.dataset(repeats=2, split=split)
    trials = [
        records.trial(0, val=[0.9, 0.6]),
        records.trial(1, val=[0.5, 0.7]),
        records.trial(2, val=[1, 1], status="pruned"),
        records.trial(3, val=[], status="failed", error="diverged"),
    ]
    held = [records.held_out(data, np.full((2, 300), right)) for right in (True, False)]
    return records.record(".", [data], [records.cell()], trials, held)


def test_one_test_set_is_scored_by_the_winner():
    record = rivals("public")
    assert winners_table(record)[["trial", "val", "test"]].to_numpy().tolist() == [[0, 0.9, 1], [0, 0.6, 1]]
    assert summary_table(record).loc[0, ["trials", "val_mean", "test_mean"]].tolist() == [4, 0.75, 1]


def test_several_test_sets_pick_a_trial_per_split():
    record = rivals("random")
    assert winners_table(record)[["trial", "val", "test"]].to_numpy().tolist() == [[0, 0.9, 1], [1, 0.7, 0]]
    assert summary_table(record).loc[0, ["val_mean", "test_mean", "test_std"]].tolist() == [0.75, 0.5, 0.5]
    assert np.trace(confusion(cell_results(record)[0])) == 60


def test_a_nested_cell_takes_each_split_from_its_own_search():
    data = records.dataset(repeats=3, split="kfold")
    runs = [(0, 0.6, False), (0, 0.7, True), (2, 0.9, True), (2, 0.8, False)]
    trials = [records.trial(n, val=[val], repeat=repeat) for n, (repeat, val, _) in enumerate(runs)]
    held = [records.held_out(data, np.full((3, 300), right), [repeat]) for repeat, _, right in runs]
    result = Result(records.record(".", [data], [records.cell(nested=True)], trials, held))
    assert result.winners[["repeat", "trial"]].to_numpy().tolist() == [[0, 1], [2, 2]]
    assert result.trials["repeat"].tolist() == [0, 0, 2, 2]
    row = result.summary.loc[0]
    assert (row.val_mean, row.test_mean, row.note) == (pytest.approx(0.8), 1, "only 2 of 3 splits finished")
    assert np.trace(confusion(cell_results(result.record)[0])) == 200


def test_validation_chooses_between_cells_even_when_the_test_disagrees():
    data, rng = records.dataset(items=2000), np.random.default_rng(0)
    record = records.duel(data, [records.correctness(data, accuracy, rng) for accuracy in (0.6, 0.9, 0.3)])
    assert [result.standing for result in cell_results(record)] == ["best", "better", "worse"]
    assert "cell 0 is best" in headline(cell_results(record))
    assert "loses on test to cell 1" in headline(cell_results(record))


def test_the_headline_warns_of_a_score_at_chance():
    data = records.dataset()
    record = records.duel(data, [records.correctness(data, 1 / 3, np.random.default_rng(0))])
    assert "not clearly above" in headline(cell_results(record))


def test_the_files_have_their_columns(tmp_path):
    record = records.eventful(tmp_path)
    write_tables(record, cell_results(record))
    trials, summary, winners = (pd.read_csv(tmp_path / f"{n}.csv", dtype=str) for n in ("trials", "summary", "winners"))
    options = "features features.k model model.aggr model.hidden train.epochs train.lr"
    assert " ".join(trials) == f"trial cell dataset status val_mean val_std epochs seconds error {options}"
    tests = "test_mean test_std test_low test_high majority mean_fold_max"
    assert " ".join(summary) == f"cell dataset metric trials val_mean {tests} note {options}"
    assert " ".join(winners) == "cell dataset repeat trial val test"
    assert trials["features.k"].dropna().str.isdigit().all()
    assert trials["features.k"][trials["features"] == "gcn"].isna().all()
    assert summary.loc[2, ["features", "note"]].tolist() == ["original", "n/a: toy has no attributes"]


def test_withheld_test_results_are_never_read(tmp_path):
    def refuse(trial):
        raise AssertionError("read a test result")

    record = replace(records.eventful(tmp_path), revealed=False, held_out=refuse)
    result = Result(record)
    assert result.summary.filter(regex="test_|majority|mean_fold_max").isna().all(axis=None)
    assert result.winners["test"].isna().all()
    records.reported(record)
    pages = [(tmp_path / name).read_text(encoding="utf-8") for name in ("report.html", "results.md", "results.tex")]
    for shown in (*pages, printed(record), headline(cell_results(record)), result._repr_html_()):
        assert "withheld" in shown
        assert "commonest class" not in shown


@pytest.mark.parametrize(("metric", "scorer"), [("accuracy", "accuracy"), ("macro_f1", "f1_macro")])
def test_the_majority_score_is_that_of_a_dummy_classifier(metric, scorer):
    data = records.dataset(split="random", metric=metric)
    expected = []
    for roles in data.splits:
        train, test = data.labels[roles == TRAIN], data.labels[roles == TEST]
        expected.append(get_scorer(scorer)(DummyClassifier().fit(train, train), test, test))
    record = records.duel(data, [np.ones((5, 300), dtype=bool)])
    assert summary_table(record).loc[0, "majority"] == pytest.approx(np.mean(expected))


def test_the_papers_figures_come_from_the_picked_curves():
    plain, names = rivals("random"), ["last_epoch", "max_mean_curve", "mean_fold_max"]
    curves = [np.array([[0.2, 0.9, 0.5], [0, 0, 0]]), np.array([[0, 0], [0.8, 0.3]])]
    record = replace(
        plain,
        sweep={"evaluate": {"also_report": names, "ensemble": 1}},
        held_out=lambda trial: replace(plain.held_out(trial), curves=curves[trial.number]),
    )
    assert summary_table(record).loc[0, names].tolist() == pytest.approx([0.4, 0.6, 0.85])
    assert "optimistic" in printed(record)


@pytest.mark.parametrize("kept", [(), ("failed",), ("pruned",)])
def test_a_sweep_without_a_finished_trial_still_has_its_files(tmp_path, kept):
    whole = records.eventful(tmp_path)
    record = replace(whole, trials=[trial for trial in whole.trials if trial.status in kept])
    write_tables(record, cell_results(record))
    assert "No trial finished on toy" in records.reported(record).read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "summary.csv")["note"].tolist()[:2] == ["no finished trial"] * 2


def test_the_terminal_keeps_markup_as_text_and_numbers_whole(tmp_path):
    record = records.eventful(tmp_path, names=("[bold]x[/bold]", "long_" * 20, "[/none]"), name="[red]:smile:")
    text = printed(record)
    assert max(map(len, text.splitlines())) <= 80
    assert all(name in text for name in ("[bold]x[/bold]", "[/none]", "[red]:smile:"))
    assert all(f"{100 * high:.1f}" in text for high in summary_table(record)["test_high"].dropna())


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_spreadsheets_get_text_as_text_and_numbers_as_numbers(tmp_path, dtype):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1"]
    harmless = ["-1", "-1e-3", "a=b", 'a "b", c', "a\r=1", "图"]
    frame = pd.DataFrame({"=name": pd.Series(formulas + harmless, dtype=dtype), "number": -0.5})
    write_csv(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *(f"'{text}" for text in formulas), *harmless]
    assert set(numbers[1:]) == {"-0.5"}
    assert frame["=name"][0] == "=1+1"
