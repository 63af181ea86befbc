"""Simulated sweep records, whose true scores are known."""

import hashlib
import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from gnnsearch.analysis.report import write_report
from gnnsearch.analysis.selection import cell_results
from gnnsearch.data.graph import TEST, TRAIN, VAL
from gnnsearch.search.record import CellRecord, DatasetRecord, StageRecord, SweepRecord, TrialRecord
from gnnsearch.training.problem import HeldOut


def dataset(name="toy", *, items=300, repeats=5, split="public", classes=3, metric="accuracy", test=0.2, seed=0):
    rng = np.random.default_rng(seed)
    tested = round(test * items)
    roles = np.array([TEST] * tested + [VAL] * (items // 5) + [TRAIN] * (items - tested - items // 5), dtype=np.int8)
    if split == "kfold":
        folds = np.arange(items) % repeats
        splits = [np.select([folds == r, folds == (r + 1) % repeats], [TEST, VAL], TRAIN) for r in range(repeats)]
    else:
        splits = [rng.permutation(roles) if split == "random" else roles for _ in range(repeats)]
    return DatasetRecord(
        name=name,
        digest=f"{seed:016x}",
        task="node",
        nodes=items,
        edges=8 * items,
        metric=metric,
        split=split,
        classes=tuple(f"class {c}" for c in range(classes)),
        labels=rng.integers(classes, size=items),
        splits=np.array(splits, dtype=np.int8),
        seeds=tuple(range(repeats)),
    )


def held_out(data, right, repeats=None):
    """Test results that are right where bool [repeats, items] says so."""
    repeats = range(len(data.splits)) if repeats is None else repeats
    predicted = np.where(right, data.labels, (data.labels + 1) % len(data.classes))
    tests = data.splits == TEST
    return HeldOut(
        scores=np.array([right[r, tests[r]].mean() for r in repeats]),
        predicted=np.concatenate([predicted[r, tests[r]] for r in repeats]).astype(np.int32),
    )


def correctness(data, accuracy, rng, hardness=None, shared=0.8):
    """Right with probability `accuracy`; a `shared` part of the variance is each item's own, whatever the seed."""
    hardness = rng.normal(size=len(data.labels)) if hardness is None else hardness
    noise = rng.normal(size=data.splits.shape)
    return np.sqrt(shared) * hardness + np.sqrt(1 - shared) * noise < ndtri(accuracy)


def trial(number, cell="toy", val=(0.5,), **fields):
    defaults = {"status": "completed", "params": {"features": "eigen", "model": "sage"}, "epochs": 100, "seconds": 1.0}
    key = hashlib.sha256(str(number).encode()).hexdigest()
    return TrialRecord(number=number, cell=cell, key=key, val=list(val), ended=1.8e9 + number, **defaults | fields)


def cell(name="toy", dataset="toy", **fields):
    return CellRecord(name=name, dataset=dataset, **{"compare": {}, "searched": {}} | fields)


def record(folder, datasets, cells, trials, held, **fields):
    defaults = {
        "id": "0123456789abcdef",
        "name": "simulated",
        "sweep": {"name": "simulated", "evaluate": {"also_report": [], "ensemble": 1}, "search": {"seed": 0}},
        "command": "gnnsearch run simulated.yaml",
        "versions": {"gnnsearch": "0.1.0", "torch": "2.13.0"},
        "revealed": True,
        "stages": [],
        "validation": {}.__getitem__,
    }
    return SweepRecord(
        folder=Path(folder),
        datasets={data.name: data for data in datasets},
        cells=cells,
        trials=trials,
        held_out=lambda asked: held[asked.number],
        **defaults | fields,
    )


def reported(record, nights=()):
    return write_report(record, cell_results(record), nights)


def duel(data, rights, folder="."):
    """One trial in each cell, answering as `rights` say. Validation prefers the first."""
    names = [f"cell {place}" for place in range(len(rights))]
    cells = [cell(name, data.name, compare={"features": name}) for name in names]
    trials = [trial(n, name, [0.9 - n / 100] * len(data.splits)) for n, name in enumerate(names)]
    return record(folder, [data], cells, trials, [held_out(data, right) for right in rights])


def sweep(folder, features=("eigen", "degree"), aggrs=("mean",), datasets=None, trials=12, seed=0, **fields):
    """A random search: earlier features are better, `features.k` helps up to its bound and `lr` peaks inside."""
    rng = np.random.default_rng(seed)
    datasets = datasets or [dataset()]
    cells, rows, held = [], [], {}
    for data, (rank, feature), aggr in itertools.product(datasets, enumerate(features), aggrs):
        name = f"{data.name} {feature} {aggr}"
        searched = {"train.lr": {"min": 1e-3, "max": 1e-1, "log": True, "step": None}}
        searched["model.hidden"] = {"choices": [16, 32, 64]}
        if rank == 0:
            searched["features.k"] = {"min": 4, "max": 64, "log": True, "step": None}
        compare = {"features": feature} | ({"model.aggr": aggr} if len(aggrs) > 1 else {})
        cells.append(cell(name, data.name, compare=compare, searched=searched if trials > 1 else {}))
        hardness = np.random.default_rng(len(data.labels)).normal(size=len(data.labels))
        for _ in range(trials):
            params = {"features": feature, "model": "sage", "model.aggr": aggr, "train.epochs": 100}
            params |= {"model.hidden": int(rng.choice([16, 32, 64])), "train.lr": float(10 ** rng.uniform(-3, -1))}
            quality = 0.8 - 0.04 * rank - 0.02 * aggrs.index(aggr) - 0.06 * (np.log10(params["train.lr"]) + 2) ** 2
            if rank == 0:
                params["features.k"] = min(64, round(2 ** rng.uniform(2, 7)))
                quality += 0.03 * np.log2(params["features.k"] / 64)
            val = quality + rng.normal(0, 0.01, len(data.splits))
            rows.append(trial(len(rows), name, val.tolist(), params=params, curves=curves(quality)))
            held[rows[-1].number] = held_out(data, correctness(data, quality, rng, hardness))
    return record(folder, datasets, cells, rows, held, **fields)


def curves(quality):
    rise = {epoch: float(1 - np.exp(-epoch / 15)) for epoch in range(1, 101, 3)}
    return {
        "train_loss": [(epoch, 1.1 - 0.9 * done) for epoch, done in rise.items()],
        "val_loss": [(epoch, 1.1 - 0.6 * done + epoch / 1500) for epoch, done in rise.items()],
        "val_score": [(epoch, 0.33 + (quality - 0.33) * done) for epoch, done in rise.items()],
    }


def eventful(folder, names=("mpgnn", "gcn", "original"), classes=("a", "b", "c"), name="toy"):
    """Has every optional section: pruning, failures, an n/a cell, a switch, pretraining and papers' figures."""
    data = replace(dataset(name), classes=tuple(classes))
    plain = sweep(folder, names[:2], datasets=[data], name=name)
    trials = [replace(t, status="pruned") if t.val_mean < 0.68 else t for t in plain.trials]
    learned = {"transition": (0.1 + 0.7 * np.eye(3)[::-1]).tolist(), "coefficients": [0.5, -0.3, 0.1]}
    trials = [replace(t, details=learned, curves=t.curves | {"switch": [(1, 0.5), (99, 0.2)]}) for t in trials]
    for epoch in (3, 17):
        error = f"{names[0]} diverged at epoch {epoch}"
        trials.append(trial(len(trials), plain.cells[0].name, (), status="failed", error=error))
    history = {"val_loss": [0.7, 0.4, 0.3], "accuracy_hop_1": [0.6, 0.8, 0.95], "accuracy_hop_4": [0.5, 0.7, 0.9]}
    return replace(
        plain,
        trials=trials,
        cells=[
            *plain.cells,
            cell("skipped", name, compare={"features": names[2]}, skipped=f"{name} has no attributes"),
        ],
        stages=[StageRecord(key=n, name="wavelet", params={"mask": n}, seconds=1, history=history) for n in names[:2]],
        sweep=plain.sweep | {"name": name, "evaluate": {"also_report": ["mean_fold_max"], "ensemble": 1}},
        held_out=lambda asked: replace(plain.held_out(asked), curves=np.full((len(data.splits), 4), 0.875)),
    )


def nights():
    outcomes = ["first", "kept", "kept", "promoted", "kept", "kept", "regression"]
    champions = [0.78, 0.782, 0.779, 0.781, 0.812, 0.81, 0.74]
    challengers = [None, 0.784, 0.781, 0.811, 0.809, 0.813, 0.745]
    return [
        {
            "date": f"2030-03-0{day}",
            "outcome": outcome,
            "champion_val": old,
            "challenger_val": new,
            "summary": "12 new nodes.",
        }
        for day, (outcome, old, new) in enumerate(zip(outcomes, champions, challengers, strict=True), 1)
    ]
