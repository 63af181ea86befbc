"""Where the Bayesian sampler goes when it repeats itself, and the replay that measures it."""

import math
from statistics import fmean

from benchmarks.search_efficiency import replay, seconds_until
from benchmarks.search_efficiency_curves import recorded
from benchmarks.serial import search_serially
from gnnsearch.search.journal import frozen
from gnnsearch.search.record import TrialRecord, best
from gnnsearch.search.sampling import Sampler
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep


def trial(val, status="completed", seconds=0.0):
    return TrialRecord(number=0, cell="c", key="k", status=status, params={}, val=[val], seconds=seconds, ended=1e9)


def test_among_lists_of_choices_bayes_stays_near_the_best_point_once_it_has_tried_it():
    options = {"hidden": [4, 8, 16, 32], "layers": [2, 3, 4, 5], "dropout": [0.1, 0.2, 0.3, 0.4]}
    train = {"lr": [0.1, 0.2, 0.3, 0.4], "weight_decay": [0.1, 0.2, 0.3, 0.4]}
    sweep = {"dataset": "karate", "features": "degree", "model": {"gcn": options}, "train": train}
    (cell,) = make_plan(load_sweep(sweep)).cells
    optimum = next(cell.space.points()).params
    sampler, distances = Sampler(cell.space, "bayes", seed=0, name="c", budget=80, first=[optimum]), []
    for _ in range(80):
        proposal = sampler.propose()
        distances.append(sum(proposal.configuration.params[flat] != value for flat, value in optimum.items()))
        sampler.withdraw(proposal)
        sampler.remember(frozen(trial(1 - distances[-1] / 5), proposal.answers))
    assert fmean(distances[10:]) < 2.4  # A random point differs in 3.75 options, and the 70 nearest in 1.8.


def test_a_replayed_search_equals_a_real_one(tmp_path):
    sweep = {
        "dataset": "karate",
        "features": "one_hot",
        "model": {"gcn": {"hidden": [2, 4]}},
        "train": {"lr": [0.001, 0.03, 0.3], "epochs": 20, "patience": 8},
        "evaluate": {"repeats": 2},
    }
    curves, real = recorded(sweep, tmp_path), search_serially(sweep, tmp_path)
    assert recorded(sweep, tmp_path) == curves  # The times too, so nothing was trained again.
    replayed, trained = (
        [(t.key, t.status, t.epochs, t.val) for t in ts] for ts in (replay(sweep, curves), real.trials)
    )
    assert replayed == trained
    assert {t.status for t in real.trials} == {"completed", "pruned"}
    assert curves[best(real.trials).key].test == real.held_out(best(real.trials)).scores.mean()


def test_a_stopped_trial_costs_time_but_reaches_no_target():
    trials = [trial(0.9, "pruned", 1), trial(0.5, seconds=2), trial(0.8, seconds=4), trial(0.8, seconds=8)]
    assert seconds_until(trials, 0.8) == 7
    assert seconds_until(trials, 0.9) == math.inf
