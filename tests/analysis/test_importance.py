import numpy as np
import pytest

from gnnsearch.analysis.explored import explored
from gnnsearch.analysis.importance import edges, importances
from gnnsearch.analysis.selection import cell_results
from tests.analysis import records

SPACE = {
    "features": {"choices": ["eigen", "degree", "random"]},
    "features.k": {"min": 2, "max": 128, "log": True},
    "features.rule": {"choices": ["log", "width"]},
    "model.hidden": {"choices": [16, 32, 64]},
    "model.dropout": {"min": 0.0, "max": 0.8},
    "train.lr": {"min": 1e-3, "max": 1e-1, "log": True},
}
PLANTED = {
    "features": lambda p: p["features"] == "eigen",
    "features.k": lambda p: p.get("features.k", 0) > 16,
    "features.rule": lambda p: p.get("features.rule") == "log",
    "model.hidden": lambda p: p["model.hidden"] == 32,
    "train.lr": lambda p: 1 - (np.log10(p["train.lr"]) + 2) ** 2,
}


def results(trials, searched=SPACE):
    cells = [records.cell(searched=searched)]
    return cell_results(records.record(".", [records.dataset(repeats=1)], cells, trials, [], revealed=False))


def ranking(effect, seed, prune_below=0.0):
    rng, trials = np.random.default_rng(seed), []
    for number in range(60):
        params = {"features": str(rng.choice(SPACE["features"]["choices"])), "model.dropout": rng.uniform(0, 0.8)}
        params |= {"model.hidden": int(rng.choice([16, 32, 64])), "train.lr": 10 ** rng.uniform(-3, -1)}
        if params["features"] == "eigen":
            params["features.k"] = round(2 ** rng.uniform(1, 7))
        if params["features"] == "degree":
            params["features.rule"] = str(rng.choice(["log", "width"]))
        score = 0.6 + 0.2 * effect(params) + rng.normal(0, 0.02)
        status = "pruned" if score < prune_below else "completed"
        trials.append(records.trial(number, val=[score], params=params, status=status))
    return importances(explored(results(trials)))


@pytest.mark.parametrize("option", PLANTED)
def test_a_planted_option_ranks_first(option):
    firsts = [ranking(PLANTED[option], seed)[0] for seed in range(40)]
    # Now and then nearly all of a branch's 20 trials draw the good value, and the branch itself is the larger effect.
    found = sum(first.axis.name == option and first.clear for first in firsts)
    print(f"first in {found} of 40")
    assert found >= 38


def test_an_effect_is_measured_where_the_option_is_active():
    # Two equally likely values that lie 20 points apart.
    assert ranking(PLANTED["features.rule"], 0)[0].effect == pytest.approx(0.1, abs=0.015)


def test_a_conditional_option_gets_no_credit_for_its_parent():
    effects = {found.axis.name: found.effect for found in ranking(PLANTED["features"], 0)}
    assert effects["features.k"] < 0.15 * effects["features"]


def test_an_option_that_helps_one_feature_and_harms_another_is_found():
    def effect(params):
        sign = {"eigen": 1, "degree": -1, "random": 0}[params["features"]]
        return (params["features"] == "random") + 0.5 * sign * (params["model.hidden"] == 32)

    assert [found.axis.name for found in ranking(effect, 0) if found.clear][:2] == ["features", "model.hidden"]


def test_an_option_counts_when_all_its_bad_values_were_pruned():
    assert ranking(PLANTED["model.hidden"], 0, prune_below=0.7)[0].axis.name == "model.hidden"


def test_noise_rarely_looks_important():
    assert sum(any(found.clear for found in ranking(lambda _: 0, seed)) for seed in range(100)) <= 12


@pytest.mark.parametrize(
    ("space", "value", "expected"),
    [
        ({"min": 4, "max": 128, "log": True}, 120, [(True, 128)]),
        ({"min": 1e-4, "max": 1.0, "log": True}, 1.2e-4, [(False, 1e-4)]),
        ({"min": 1e-4, "max": 1.0, "log": True}, 1e-2, []),
        ({"min": 0.0, "max": 0.8}, 0.0, []),
        ({"choices": [1, 2, 3]}, 1, []),
        ({"choices": [64, 16, 32]}, 64, [(True, 64)]),
        ({"choices": [16, 32]}, 32, []),
        ({"choices": ["a", "b", "c"]}, "c", []),
        ({"choices": [10, 50, None]}, None, []),
    ],
)
def test_edges_are_pointed_out_where_a_wider_range_exists(space, value, expected):
    found = edges(results([records.trial(0, params={"model.x": value})], {"model.x": space}))
    assert [(edge.top, edge.bound) for edge in found] == expected
