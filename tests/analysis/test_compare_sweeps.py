from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from gnnsearch.analysis.compare import compare
from tests.analysis import records

DATA = records.dataset(items=2000, test=0.5)


def sweep(*accuracies, data=DATA, seed=0, **fields):
    rng, hardness = np.random.default_rng(seed), np.random.default_rng(99).normal(size=len(data.labels))
    return replace(records.duel(data, [records.correctness(data, a, rng, hardness) for a in accuracies]), **fields)


def printed(comparison):
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        console.print(comparison)
    return capture.get()


def test_each_cell_gets_its_difference():
    cells = compare(sweep(0.7, 0.7, 0.7, 0.7), sweep(0.75, 0.7, 0.65, seed=1)).cells
    assert cells["verdict"].tolist() == ["b better", "tie", "b worse", "only in a", "b better"]
    assert cells["cell"].tolist()[-1] == "best of each"
    assert cells.loc[0, "low"] < 0.05 < cells.loc[0, "high"]
    assert cells.loc[0, "difference"] == pytest.approx(cells.loc[0, "test_b"] - cells.loc[0, "test_a"])


def test_pairing_needs_the_same_test_items_and_narrows_the_interval():
    rewired = replace(DATA, digest="other edges")
    moved = replace(DATA, splits=DATA.splits[:, ::-1])
    same, other = (compare(sweep(0.7), sweep(0.7, data=data, seed=1)).cells.loc[0] for data in (rewired, moved))
    assert (same.paired, other.paired) == (True, False)
    assert same.high - same.low < other.high - other.low
    assert compare(sweep(0.7), sweep(0.7, data=replace(DATA, splits=DATA.splits[:3]))).cells.loc[0, "paired"]


def test_changes_in_the_files_and_the_data_are_listed():
    same = {"evaluate": {"ensemble": 1}}
    a = sweep(0.7, sweep=same | {"name": "a", "train": {"lr": 0.01, "epochs": 5}, "features": {"shared": {}}})
    b = sweep(0.7, sweep=same | {"name": "b", "train": {"lr": [0.1, "[/x]"], "epochs": 5}}, data=replace(DATA, edges=7))
    assert compare(a, b).changes.to_numpy().tolist() == [
        ["train.lr", "0.01", '[0.1, "[/x]"]'],
        ["features.shared", "defaults", "–"],
        ["toy: edges", "16000", "7"],
    ]
    assert '[0.1, "[/x]"]' in printed(compare(a, b))
    assert "are the same" in printed(compare(a, a))


def test_nothing_is_subtracted_across_metrics_or_from_withheld_scores():
    hidden = compare(sweep(0.7), sweep(0.8, revealed=False))
    assert hidden.cells[["test_b", "difference"]].isna().all(axis=None)
    assert "validation score" in printed(hidden)
    other = compare(sweep(0.7), sweep(0.8, data=replace(DATA, metric="macro_f1"))).cells
    assert other["verdict"].tolist() == ["other metric"]


def test_sweeps_without_a_cell_in_common_compare_their_best():
    plain = sweep(0.8, cells=[records.cell("cell 0")])
    cells = compare(sweep(0.7, 0.6), plain).cells
    assert cells["verdict"].tolist() == ["only in a", "only in a", "b better"]
