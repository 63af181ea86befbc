"""Choosing, stopping, recording and resuming, with real training and Optuna but no cluster."""

from dataclasses import replace

import numpy as np
import optuna
import pytest

from benchmarks.serial import search_serially
from gnnsearch.analysis.tables import summary_table, trials_table
from gnnsearch.data.graph import TEST
from gnnsearch.data.sources import DCSBM
from gnnsearch.errors import InputError
from gnnsearch.features.autoencoder.checkpoint import write_checkpoint
from gnnsearch.features.wavelet import Pretraining
from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.messages import Report
from gnnsearch.search.record import TrialRecord, best
from gnnsearch.search.stopping import Stopper
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep

GRAPH = {"dcsbm": {"nodes": 90, "classes": 3, "degree": 8}}
TWELVE = {
    "dataset": GRAPH,
    "features": {"eigen": {"k": [2, 4, 8]}, "degree_buckets": {"buckets": [2, 4]}, "shared": None},
    "model": {"sage": {"aggr": ["mean", "sum"], "hidden": 8}},
    "train": {"epochs": 16},
    "evaluate": {"repeats": 3},
}
ENDLESS = TWELVE | {"train": {"epochs": 16, "lr": {"min": 1e-3, "max": 0.3, "log": True}}}


def scores(record):
    return [(trial.key, trial.status, trial.val) for trial in record.trials]


@pytest.mark.parametrize("method", ["bayes", "random", "grid"])
def test_a_small_space_is_searched_exactly_once(tmp_path, method):
    record = search_serially(TWELVE, tmp_path, {"search": {"method": method, "trials": 50}})
    assert len(record.trials) == len({trial.key for trial in record.trials}) == 12
    assert all(("features.k" in trial.params) == (trial.params["features"] == "eigen") for trial in record.trials)


def test_a_range_without_effect_ends_the_search(tmp_path):
    sweep = TWELVE | {"features": "shared", "model": {"gcn": {"alpha": {"min": 0.1, "max": 0.9}}}}
    assert len(search_serially(sweep, tmp_path).trials) == 1


def test_one_seed_gives_one_table_and_another_seed_another(tmp_path):
    first, second, third = (
        trials_table(search_serially(ENDLESS, tmp_path / str(i), {"search": {"trials": 12, "seed": seed}}))
        for i, seed in enumerate((0, 0, 1))
    )
    assert first.drop(columns="seconds").equals(second.drop(columns="seconds"))
    assert set(first["train.lr"]).isdisjoint(third["train.lr"])


def test_a_larger_budget_extends(tmp_path):
    before = search_serially(ENDLESS, tmp_path, {"search.trials": 20})
    after = search_serially(ENDLESS, tmp_path, {"search.trials": 30, "resources.cpus": 2})
    assert after.trials[:20] == before.trials
    assert len({trial.key for trial in after.trials}) == len(after.trials) == 30
    assert search_serially(ENDLESS, tmp_path, {"search.trials": 5}).trials == after.trials


@pytest.mark.parametrize(("method", "scheduler"), [("grid", "asha"), ("grid", "median"), ("random", "asha")])
def test_a_search_that_is_cut_short_ends_as_an_undisturbed_one(tmp_path, method, scheduler):
    search = {"search": {"method": method, "scheduler": scheduler, "trials": 12}}
    whole = search_serially(TWELVE, tmp_path / "whole", search)
    journal = search_serially(TWELVE, tmp_path / "cut", search, most=7).folder / "journal.log"
    journal.write_bytes(journal.read_bytes() + b'{"op_code":4,"worker_id":"torn')
    assert scores(search_serially(TWELVE, tmp_path / "cut", search)) == scores(whole)
    assert {trial.status for trial in whole.trials} == {"completed", "pruned"}


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"train.epochs": 17}, "train.epochs: [16] -> [17]"),
        ({"model.sage.dropout": 0.1}, "model.sage.dropout: not given -> [0.1]"),
        ({"search.seed": 1}, "search.seed: 0 -> 1"),
        (
            {"dataset": replace(DCSBM(nodes=90, classes=3, degree=9).load(), name="dcsbm nodes=90 classes=3 degree=8")},
            "contents",
        ),
    ],
)
def test_any_other_change_is_refused_and_loses_nothing(tmp_path, change, key):
    folder = search_serially(TWELVE, tmp_path, most=1).folder
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with pytest.raises(InputError, match="warm_start") as error:
        search_serially(TWELVE, tmp_path, change)
    assert key in str(error.value)
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before


def test_a_weak_cell_is_not_pruned_against_a_strong_one(tmp_path):
    sweep = ENDLESS | {"compare": ["features"], "search": {"trials": 4}}
    together = search_serially(sweep, tmp_path / "together")
    alone = search_serially(sweep | {"features": "shared"}, tmp_path / "alone")
    assert [s for s, t in zip(scores(together), together.trials, strict=True) if t.cell.endswith("shared")] == scores(
        alone
    )


def test_a_trial_that_diverges_fails_alone_and_cannot_win(tmp_path):
    changes = {"features": "eigen", "train.lr": [1e30, 0.01], "model.aggr": "sum", "search.method": "grid"}
    failed, sound = search_serially(TWELVE, tmp_path, changes).trials
    assert (failed.status, sound.status) == ("failed", "completed")
    assert "train.lr" in failed.error
    assert best([failed, sound]) is sound


def test_shuffling_the_test_labels_changes_no_trial_and_no_winner(tmp_path):
    sweep = ENDLESS | {"search": {"trials": 14}}
    (problem,) = make_plan(load_sweep(sweep)).problems.values()
    labels, tested = problem.dataset.labels.copy(), problem.splits[0] == TEST
    labels[tested] = np.random.default_rng(0).permutation(labels[tested])
    true, shuffled = (
        search_serially(sweep, tmp_path / str(i), {"dataset": dataset})
        for i, dataset in enumerate((problem.dataset, replace(problem.dataset, labels=labels)))
    )
    assert scores(true) == scores(shuffled)
    assert summary_table(true).test_mean[0] > summary_table(shuffled).test_mean[0] + 0.2


def test_a_nested_search_has_a_budget_for_each_repeat_and_the_same_repeats(tmp_path):
    sweep = TWELVE | {"features": "eigen", "search": {"method": "grid"}, "evaluate": {"split": "kfold", "repeats": 3}}
    fused = search_serially(sweep, tmp_path / "fused")
    nested = search_serially(sweep, tmp_path / "nested", {"evaluate.nested": True})
    expected = {(trial.key, repeat): [val] for trial in fused.trials for repeat, val in enumerate(trial.val)}
    assert {(trial.key, trial.repeat): trial.val for trial in nested.trials} == expected
    assert summary_table(nested).test_mean[0] == summary_table(fused).test_mean[0]


def test_withheld_scores_appear_once_revealed(tmp_path):
    record = search_serially(TWELVE, tmp_path, {"evaluate.test": False, "search.trials": 2})
    assert summary_table(record).test_mean.isna().all()
    assert "test" not in (record.folder / "journal.log").read_text()
    SweepFolder(record.folder).reveal()
    assert summary_table(SweepFolder(record.folder).read()).test_mean.notna().all()


def test_optuna_reads_the_journal(tmp_path):
    record = search_serially(ENDLESS, tmp_path, {"search.trials": 8})
    backend = optuna.storages.journal.JournalFileBackend(str(record.folder / "journal.log"))
    study = optuna.load_study(study_name=None, storage=optuna.storages.JournalStorage(backend))
    assert study.best_value == best(record.trials).val_mean
    assert [t.state.name == "PRUNED" for t in study.trials] == [t.status == "pruned" for t in record.trials]


def test_bayes_closes_in_on_a_planted_optimum_sooner_than_random(tmp_path):
    def bowl(worker, order):
        distance = abs(np.log10(order.configuration["train"]["params"]["train.lr"]) + 2)
        yield Report(epoch=16, val=[1 - distance / 2] * 3)

    def late(method):
        search = {"search": {"method": method, "trials": 40}}
        return np.mean([t.val_mean for t in search_serially(ENDLESS, tmp_path / method, search, run=bowl).trials[20:]])

    assert late("bayes") > late("random") + 0.1


def test_starting_points_come_first_and_run_in_full(tmp_path):
    start = [{"features": "eigen", "train.lr": 0.1}, {"features": "shared", "model.aggr": "mean"}]
    first, second = search_serially(ENDLESS, tmp_path, {"search": {"trials": 2, "start": start}}).trials
    assert (first.params["train.lr"], second.params["features"]) == (0.1, "shared")
    assert second.val_mean < first.val_mean
    assert second.status == "completed"


def test_a_retried_trial_is_not_judged_twice_at_one_rung():
    stopper = Stopper("asha", 200)
    rung = stopper.rungs[0]
    assert [
        stopper.goes_on(*report) for report in [(0, rung, 0.5), (1, rung, 0.9), (0, rung, 0.5), (2, rung, 0.4)]
    ] == [True, True, True, False]


def test_a_sweep_from_a_newer_release_is_refused(tmp_path):
    folder = SweepFolder(search_serially(TWELVE, tmp_path, most=1).folder)
    folder.manifest.write_text(folder.manifest.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(InputError, match="newer"):
        folder.read()


def test_reordered_alternatives_are_refused_since_the_sampler_remembers_their_order(tmp_path):
    search_serially(ENDLESS | {"model": ["gcn", "sage"]}, tmp_path, most=0)
    with pytest.raises(InputError, match=r'model: \["gcn", "sage"\] -> \["sage", "gcn"\]'):
        search_serially(ENDLESS | {"model": ["sage", "gcn"]}, tmp_path)


def test_a_tie_between_the_repeats_of_a_nested_search_does_not_depend_on_which_ends_first():
    first, second = (
        TrialRecord(number=n, cell="c", key="k", status="completed", params={}, repeat=n, val=[1.0]) for n in (0, 1)
    )
    assert best([first, second]) is best([second, first]) is first


def test_a_moved_checkpoint_is_refused_since_finished_trials_would_run_again(tmp_path):
    write_checkpoint(tmp_path / "old", Pretraining(), 0, {"weights": np.zeros(1)})
    search_serially(TWELVE, tmp_path, {"features": {"wavelet": {"checkpoint": tmp_path / "old"}}}, most=0)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(InputError, match=r"features\.wavelet\.checkpoint: .*old.* -> .*new"):
        search_serially(TWELVE, tmp_path, {"features": {"wavelet": {"checkpoint": moved}}}, most=0)
