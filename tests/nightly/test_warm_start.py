from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from benchmarks.serial import search_serially
from gnnsearch.data.graph import TEST
from gnnsearch.data.sources import DCSBM
from gnnsearch.errors import InputError
from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.ledger import Ledger
from gnnsearch.search.messages import Report
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.workflows.console import plain_console
from gnnsearch.workflows.membership import plan_in
from gnnsearch.workflows.predicting import load_winner
from gnnsearch.workflows.progress import Display
from gnnsearch.workflows.sweeping import earlier_trials

SWEEP = {
    "dataset": "karate",
    "features": "degree",
    "model": {"gcn": {"dropout": {"min": 0, "max": 0.9}}},
    "search": {"method": "bayes", "trials": 20, "scheduler": "none"},
}


def searched(path, score=lambda params: 1 - abs(params["model.dropout"] - 0.7), **sections):
    """Trials whose scores are a known function of their options."""
    plan, folder = make_plan(load_sweep(SWEEP | sections)), SweepFolder(path)
    folder.begin(plan, "")
    watcher = Display(plain_console(quiet=True), {cell.name: cell.dataset for cell in plan.cells})
    ledger = Ledger(plan, folder, watcher, earlier_trials(plan.sweep))
    while order := ledger.order():
        params = {name: value for part in order.configuration.values() for name, value in part["params"].items()}
        ledger.report(order.number, Report(epoch=1, val=[score(params)]))
    return folder.read().trials


def warm(folder, **search):
    return SWEEP["search"] | {"warm_start": str(folder)} | search


def test_the_best_come_first_and_the_rest_guide_the_search(tmp_path):
    old = searched(tmp_path / "old", search={"method": "random", "trials": 40})
    new = searched(tmp_path / "new", search=warm(tmp_path / "old", trials=30))
    ranked = sorted(old, key=lambda trial: -trial.val_mean)
    assert [trial.key for trial in new[:5]] == [trial.key for trial in ranked[:5]]
    assert len({trial.key for trial in new}) == len(new) == 30
    # Unguided, these would still be drawn at random, for a mean of 0.7.
    others = [searched(tmp_path / str(s), search=warm(tmp_path / "old", trials=30, seed=s)) for s in range(1, 6)]
    assert fmean(trial.val_mean for trials in (new, *others) for trial in trials[5:10]) > 0.8


def test_a_random_search_goes_on_to_new_points(tmp_path):
    old = searched(tmp_path / "old", search={"method": "random", "trials": 10})
    new = searched(tmp_path / "new", search=warm(tmp_path / "old", method="random", trials=10))
    assert len({trial.key for trial in old} & {trial.key for trial in new}) == 5


def test_favourites_are_those_that_the_new_space_can_hold(tmp_path):
    def score(params):
        return params["model.dropout"] / 10 + (params["model"] == "mlp") / 2

    both = {name: {"dropout": [0.1, 0.3, 0.5, 0.7, 0.8, 0.9]} for name in ("gcn", "mlp", "sage")}
    searched(tmp_path / "old", score, model=both, search={"method": "grid"})
    narrower = {name: {"dropout": {"min": 0, "max": 0.6}} for name in ("gcn", "gin")}
    new = searched(tmp_path / "new", score, model=narrower, search=warm(tmp_path / "old", trials=4))
    assert [(t.params["model"], t.params["model.dropout"]) for t in new[:2]] == [("gcn", 0.6), ("gcn", 0.5)]


def test_a_size_that_the_graph_capped_is_found_again(tmp_path):
    sections = {"score": lambda params: params["features.k"] / 100, "features": {"eigen": {"k": [2, 4, 8, 64]}}}
    old = searched(tmp_path / "old", **sections, model="gcn", search={"method": "grid"})
    new = searched(tmp_path / "new", **sections, model="gcn", search=warm(tmp_path / "old", method="grid", trials=1))
    assert new[0].params == old[-1].params and 8 < new[0].params["features.k"] < 64


def test_a_warm_start_keeps_every_items_role_even_once_the_earlier_sweep_is_gone(tmp_path):
    def splits(name, nodes, **search):
        graph = replace(DCSBM(nodes=nodes, degree=4).load(), name="growing")
        changes = {"name": name, "dataset": graph, "train.epochs": 1, "search": SWEEP["search"] | search}
        record = search_serially(SWEEP, tmp_path, changes, most=1)
        winner = load_winner(record.folder)
        assert np.array_equal(winner.problem.splits, record.datasets["growing"].splits)
        return plan_in(SweepFolder(record.folder), load_sweep(SWEEP, changes))[0].problems["growing"].splits

    old, cold = splits("old", 60), splits("cold", 80, seed=1)
    grown = splits("grown", 80, seed=1, warm_start=str(tmp_path / "old"))
    assert np.array_equal(grown[:, :60], old)
    assert not np.array_equal(cold[:, :60] == TEST, old == TEST)
    assert np.sum(grown[0] == TEST) == 16
    assert np.array_equal(splits("grown", 80, seed=1), grown)


def test_a_folder_that_is_no_sweep_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"search\.warm_start.*not the folder of a sweep"):
        searched(tmp_path / "new", search=warm(tmp_path / "missing"))
