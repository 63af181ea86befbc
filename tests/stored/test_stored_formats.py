"""What a release stored opens in every later one. Never write these folders again; add one for each new format."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import gnnsearch
from benchmarks.serial import search_serially
from gnnsearch.analysis.tables import summary_table
from gnnsearch.search.folder import read_record

STORED = sorted(file.parent for file in Path(__file__).parent.glob("*/sweep.json"))


@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
def test_a_stored_sweep_opens_predicts_and_extends(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / stored.name)
    record = read_record(folder)
    scores = ["trials", "val_mean", "test_mean"]
    assert summary_table(record)[scores].to_numpy(float) == pytest.approx(
        pd.read_csv(stored / "summary.csv")[scores].to_numpy()
    )
    assert gnnsearch.predict(folder).p_Officer.tolist() == pytest.approx(
        pd.read_csv(stored / "predictions.csv").p_Officer.tolist(), abs=1e-4
    )
    extended = search_serially(stored.with_suffix(".yaml"), tmp_path, {"search.trials": 3})
    assert (extended.trials[:4], len(extended.trials)) == (record.trials, 6)
