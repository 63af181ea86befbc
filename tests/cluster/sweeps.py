"""Cheap sweeps, and what they leave behind."""

import json
import shutil
from pathlib import Path

import numpy as np

from gnnsearch.search.folder import read_record

ROOT = Path(__file__).parents[2]
PLUGIN = Path(__file__).with_name("scripted.py")


def grid(trials=1, *, seconds=0, variants=1, **sections):
    """A sweep of `trials` for each variant of the feature. Each sleeps for `seconds`."""
    return {
        "name": "sweep",
        "dataset": "karate",
        "plugins": [PLUGIN.name],
        "features": {"noted": {"variant": list(range(variants))}},
        "model": {"scripted": {"hidden": 4, "seconds": seconds}},
        "train": {"lr": np.geomspace(0.01, 0.3, trials).round(6).tolist(), "epochs": 3},
        "evaluate": {"repeats": 2},
        "search": {"method": "grid"},
    } | sections


def write(folder, sweep):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(PLUGIN, folder)
    (folder / "sweep.yaml").write_text(json.dumps(sweep))
    return folder / "sweep.yaml"


def trials(host, workspace="runs"):
    """The trials in the journal now."""
    folder = host.home / workspace / "sweep"
    return read_record(folder).trials if (folder / "journal.log").exists() else []


def scores(records):
    """Each configuration's validation scores and curves. None may have run twice, or have failed."""
    assert [trial.error for trial in records if trial.status != "completed"] == []
    assert len({trial.key for trial in records}) == len({trial.number for trial in records}) == len(records)
    return {trial.key: (trial.val, trial.curves) for trial in records}
