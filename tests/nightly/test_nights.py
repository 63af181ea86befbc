import json
from pathlib import Path

import pytest

from benchmarks.serial import run_serially
from gnnsearch.errors import InputError
from gnnsearch.search.folder import SweepFolder
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.workflows.concluding import report_again
from gnnsearch.workflows.console import plain_console
from gnnsearch.workflows.night_pruning import prune
from gnnsearch.workflows.nights import Nights
from gnnsearch.workflows.predicting import load_winner, predict
from tests.nightly.evenings import day, held_out_ids, night_here, sweep_of, write_graph

WEAK = {"features": {"shared": None}, "model": {"mlp": {"hidden": 8}}}


@pytest.fixture
def shop(tmp_path):
    return write_graph(tmp_path / "data")


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path / "watch")


def champion(status):
    return status.datasets["shop"].champion


def test_an_unchanged_night_keeps_the_champion_and_says_little(tmp_path, shop, nights):
    first, second = (night_here(tmp_path, number, sweep_of(shop)) for number in (1, 2))
    assert [(status.outcome, status.exit_status) for status in (first, second)] == [("first", 0), ("kept", 0)]
    assert champion(second) == champion(first)
    assert second.changes == [] and len(second.summary) < 200
    searches, matches = ([of(day(number)).read() for number in (1, 2)] for of in (nights.folder, nights.match))
    assert (searches[0].datasets["shop"].splits == searches[1].datasets["shop"].splits).all()
    seeds = [seed for record in (*searches, *matches) for seed in record.datasets["shop"].seeds]
    assert len(set(seeds)) == len(seeds) == 3 + 3 + 6 + 6
    old, new = ([trial.params for trial in record.trials] for record in searches)
    assert new[0] == champion(first).params and new[1] not in old


def test_a_better_challenger_replaces_a_champion_that_the_sweep_no_longer_has(tmp_path, shop, nights):
    night_here(tmp_path, 1, sweep_of(shop, **WEAK))
    status = night_here(tmp_path, 2, sweep_of(shop))
    assert (status.outcome, champion(status).params["model"], champion(status).model) == ("promoted", "gcn", "watch")
    assert 'model: ["mlp"] -> ["gcn"]' in status.changes
    assert load_winner(nights.path).about["configuration"]["model"]["label"] == "gcn"
    later = night_here(tmp_path, 3, sweep_of(shop, **WEAK))
    assert (later.outcome, champion(later)) == ("kept", champion(status))


def test_a_champion_of_concatenated_features_is_retrained_as_it_was(tmp_path, shop, nights):
    both = {"both": {"use": "concat", "original": None, "eigen": {"k": 3}}}
    first = night_here(tmp_path, 1, sweep_of(shop, features=both, evaluate={"repeats": 2, "nested": True}))
    night_here(tmp_path, 2, sweep_of(shop, **WEAK, evaluate={"repeats": 2, "nested": True}))
    retrained = nights.match(day(2)).read().trials[0]
    assert (retrained.cell, retrained.params, len(retrained.val)) == ("shop/champion", champion(first).params, 6)


def test_test_nodes_stay_through_growth_and_absence(tmp_path, shop, nights):
    night_here(tmp_path, 1, sweep_of(shop))
    tests = held_out_ids(tmp_path, 1)
    away = sorted(tests)[:12]
    status = night_here(tmp_path, 2, sweep_of(write_graph(tmp_path / "data", 200, without=away)))
    assert status.outcome == "kept" and status.changes[0].startswith("shop: 50 nodes added, 12 nodes removed, edges +")
    assert len(predict(nights.path)) == 188
    night_here(tmp_path, 3, sweep_of(write_graph(tmp_path / "data", 220) | {"name": "shop in march"}))
    assert tests - set(away) < held_out_ids(tmp_path, 2)
    assert tests | held_out_ids(tmp_path, 2) <= held_out_ids(tmp_path, 3)


def test_shuffled_labels_alarm_until_repaired_or_accepted(tmp_path, shop, nights):
    first = night_here(tmp_path, 1, sweep_of(shop))
    write_graph(tmp_path / "data", shuffled=True)
    for number in (2, 3):
        status = night_here(tmp_path, number, sweep_of(shop))
        assert (status.outcome, status.exit_status, champion(status)) == ("regression", 3, champion(first))
    assert "labels changed" in nights.judged()[1].summary
    assert night_here(tmp_path, 4, sweep_of(shop, nightly={"tolerance": 0.6})).outcome == "kept"
    assert night_here(tmp_path, 5, sweep_of(shop), accept=True).outcome == "accepted"
    assert night_here(tmp_path, 6, sweep_of(shop)).outcome == "kept"


def test_test_labels_decide_nothing(tmp_path, shop):
    def two_nights(workspace):
        return [night_here(workspace, number, sweep_of(shop)).datasets["shop"] for number in (1, 2)]

    before, tests, nodes = two_nights(tmp_path), held_out_ids(tmp_path, 1), Path(shop["nodes"])
    rows = [line.split(",") for line in nodes.read_text().splitlines()]
    nodes.write_text("\n".join(",".join([r[0], "a" if r[0] in tests else r[1], *r[2:]]) for r in rows))
    for a, b in zip(before, two_nights(tmp_path / "other"), strict=True):
        assert a.model_dump(exclude={"champion"}) == b.model_dump(exclude={"champion"})
        assert a.champion.params == b.champion.params


def test_a_night_cut_short_in_its_match_resumes_to_the_same_verdict(tmp_path, shop, nights):
    def dying(plan, folder, earlier):
        if folder.path.name == "match":
            raise KeyboardInterrupt
        run_serially(plan, folder, earlier)

    with pytest.raises(KeyboardInterrupt):
        night_here(tmp_path, 1, sweep_of(shop), run=dying)
    journal = nights.folder(day(1)).journal.read_bytes()
    assert night_here(tmp_path, 1, sweep_of(shop)) == night_here(tmp_path / "whole", 1, sweep_of(shop))
    assert nights.folder(day(1)).journal.read_bytes() == journal
    with pytest.raises(KeyboardInterrupt):
        night_here(tmp_path, 2, sweep_of(shop), run=dying)
    assert night_here(tmp_path, 9, sweep_of(shop)).summary.endswith("No change since 2027-03-01.")


def test_failed_nights_lose_nothing(tmp_path, shop):
    diverging = {"train": {"lr": 1e30, "epochs": 5}}
    outcomes = [
        night_here(tmp_path, number, sweep_of(shop, **sections))
        for number, sections in enumerate([diverging, {}, diverging, {}], 1)
    ]
    assert [(s.outcome, s.exit_status) for s in outcomes] == [("failed", 1), ("first", 0), ("failed", 1), ("kept", 0)]
    assert champion(outcomes[3]) == champion(outcomes[1])


def test_a_champion_that_no_longer_applies_fails_the_night(tmp_path, shop):
    first = night_here(tmp_path, 1, sweep_of(shop))
    bare = sweep_of(shop | {"columns": []}, features="degree")
    status = night_here(tmp_path, 2, bare)
    assert (status.outcome, champion(status)) == ("failed", champion(first))
    assert "could not be retrained" in status.summary and "--accept" in status.summary
    assert champion(night_here(tmp_path, 2, bare, accept=True)).params["features"] == "degree"


def test_each_dataset_has_its_own_champion_among_its_cells(tmp_path, shop, nights):
    other = write_graph(tmp_path / "other", seed=1) | {"name": "depot"}
    cells = {"features": ["original", "shared"], "compare": ["features"], "search": {"method": "random", "trials": 1}}
    first = night_here(tmp_path, 1, sweep_of([shop, other], **cells))
    assert {verdict.champion.params["features"] for verdict in first.datasets.values()} == {"original"}
    assert night_here(tmp_path, 2, sweep_of(shop, **cells)).outcome == "kept"
    write_graph(tmp_path / "other", seed=1, shuffled=True)
    status = night_here(tmp_path, 3, sweep_of([shop, other], **cells))
    assert {name: verdict.outcome for name, verdict in status.datasets.items()} == {
        "shop": "kept",
        "depot": "regression",
    }
    assert load_winner(nights.path, "depot").about["dataset"] == "depot"
    with pytest.raises(InputError, match="several datasets"):
        load_winner(nights.path)


def test_other_splits_are_refused(tmp_path, shop):
    night_here(tmp_path, 1, sweep_of(shop))
    with pytest.raises(InputError, match="repeats: 3 -> 4"):
        night_here(tmp_path, 2, sweep_of(shop, evaluate={"repeats": 4}))
    spelt_out = {"repeats": 3, "split": "holdout", "metric": "accuracy"}
    assert night_here(tmp_path, 2, sweep_of(shop, evaluate=spelt_out)).outcome == "kept"


def test_a_split_column_is_followed(tmp_path, shop):
    header, *rows = Path(shop["nodes"]).read_text().splitlines()
    for number, trained in ((1, 70), (2, 80)):
        parts = ["val"] * 40 + ["train"] * trained + ["test"] * (110 - trained)
        Path(shop["nodes"]).write_text("\n".join(map(",".join, zip([header, *rows], ["part", *parts], strict=True))))
        status = night_here(tmp_path, number, sweep_of(shop, evaluate={"split": {"column": "part"}, "repeats": 1}))
    assert status.changes == ["shop: 10 test nodes moved out by the data's own split"]
    assert held_out_ids(tmp_path, 2) == {row.split(",")[0] for row in rows[120:]}


def test_a_graph_task_scored_by_roc_auc(tmp_path):
    """Paths and stars of five nodes."""
    edges = [(5 * g + (1 if g % 2 else end - 1), 5 * g + end) for g in range(30) for end in range(2, 6)]
    files = {
        "A": [f"{u}, {v}" for u, v in edges],
        "graph_indicator": [str(1 + node // 5) for node in range(150)],
        "graph_labels": [str(g % 2) for g in range(30)],
    }
    for name, lines in files.items():
        (tmp_path / f"shapes_{name}.txt").write_text("\n".join(lines))
    evaluate = {"split": "kfold", "repeats": 3, "metric": "roc_auc"}
    sweep = sweep_of({"tu": str(tmp_path)}, features="degree", evaluate=evaluate)
    assert [night_here(tmp_path, number, sweep).outcome for number in (1, 2)] == ["first", "kept"]


def test_keep_removes_losing_weights_only(tmp_path, shop, nights):
    for number, (size, sections) in enumerate([(150, WEAK), (150, {}), (160, {}), (170, {}), (170, {}), (170, {})], 1):
        night_here(tmp_path, number, sweep_of(write_graph(tmp_path / "data", size), **sections))
    records = {file for file in nights.path.rglob("*") if "best" not in file.relative_to(nights.path).parts}
    before = predict(nights.path)
    prune(nights, 1, "sqlite://")
    left = {
        (f.relative_to(nights.path).parts[0], json.loads(f.read_text())["cell"])
        for f in nights.path.rglob("model.json")
    }
    older = {("2027-03-01", "shop/challenger"), ("2027-03-02", "shop/challenger"), ("2027-03-04", "shop/champion")}
    assert {found for found in left if found[0] != "2027-03-06"} == older
    assert not (nights.match(day(5)).best.exists() or nights.folder(day(5)).best.exists())
    assert all(file.exists() for file in records) and nights.folder(day(6)).best.exists()
    assert predict(nights.path).equals(before)
    assert night_here(tmp_path, 7, sweep_of(shop)).outcome == "kept"
    report_again(nights.folder(day(3)).path, False, plain_console(quiet=True))
    page = (nights.folder(day(3)).path / "report.html").read_text()
    assert "Night by night" in page and "2027-03-02" in page and "2027-03-04" not in page


def test_a_plain_sweep_shares_the_name(tmp_path, shop, nights):
    plan, plain = make_plan(load_sweep(sweep_of(shop, **WEAK))), SweepFolder(nights.path)
    plain.begin(plan, "gnnsearch run")
    run_serially(plan, plain)
    night_here(tmp_path, 1, sweep_of(shop))
    plain.begin(plan, "gnnsearch run")
    labels = [load_winner(folder).about["configuration"]["model"]["label"] for folder in (plain.best, nights.path)]
    assert labels == ["mlp", "gcn"] and len(plain.read().trials) == 2


@pytest.mark.slow
def test_unchanged_data_seldom_promotes_or_alarms(tmp_path):
    """Options that matter little, so that the night's winner is mostly a lucky one."""
    space = {
        "model": {"gcn": {"hidden": [8, 16], "dropout": [0.2, 0.5]}},
        "train": {"lr": {"min": 0.02, "max": 0.1}, "epochs": 30},
        "nightly": {"tolerance": 0},
    }
    later = []
    for seed in range(20):
        graph = write_graph(tmp_path / str(seed), seed=seed, signal=0.6)
        sweep = sweep_of(graph, **space, search={"method": "bayes", "trials": 6, "seed": seed})
        later += [night_here(tmp_path / str(seed), number, sweep) for number in (1, 2, 3)][1:]
    challenged = sum(status.datasets["shop"].challenger_val is not None for status in later)
    false = sum(status.outcome != "kept" for status in later)
    print(f"{false} false promotions or alarms in {len(later)} nights, {challenged} of them with a challenger")
    assert challenged >= 10 and false <= 1
