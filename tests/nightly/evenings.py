"""Small graphs as a user's files, and nights on them that run in this process, without Ray or MLflow."""

from datetime import date, timedelta

import numpy as np

from benchmarks.serial import run_serially
from gnnsearch.data.graph import TEST
from gnnsearch.search.exported import read_exports
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.workflows.night import Night
from gnnsearch.workflows.nights import Nights, Status


def day(number):
    return date(2027, 3, 1) + timedelta(number - 1)


def write_graph(folder, nodes=150, *, seed=0, shuffled=False, without=(), signal=1.0):
    """Three classes that show in the edges and in four attributes. A larger graph holds every smaller one."""
    rng, most = np.random.default_rng(seed), 400
    labels = np.arange(most) % 3
    values = signal * np.eye(3, 4)[labels] + rng.normal(size=(most, 4))
    linked = np.triu(rng.random((most, most)) < np.where(labels[:, None] == labels, 0.06, 0.015), 1)
    kept = [node for node in range(nodes) if f"n{node}" not in without]
    if shuffled:
        labels[kept] = rng.permutation(labels[kept])
    order = np.random.default_rng(nodes).permutation(kept)  # Exports do not keep their order.
    rows = [f"n{i},{'abc'[labels[i]]}," + ",".join(f"{v:.3f}" for v in values[i]) for i in order]
    edges = [f"n{kept[u]},n{kept[v]}" for u, v in np.argwhere(linked[np.ix_(kept, kept)])]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "nodes.csv").write_text("\n".join(["id,kind,w,x,y,z", *rows]))
    (folder / "edges.csv").write_text("\n".join(["source,target", *edges]))
    return {"edges": str(folder / "edges.csv"), "nodes": str(folder / "nodes.csv"), "label": "kind", "name": "shop"}


def sweep_of(dataset, **sections):
    return {
        "name": "watch",
        "dataset": dataset,
        "features": "original",
        "model": {"gcn": {"hidden": 8}},
        "train": {"lr": {"min": 0.02, "max": 0.1}, "epochs": 15},
        "evaluate": {"repeats": 3},
        "search": {"method": "random", "trials": 2},
    } | sections


def night_here(workspace, number, sweep, *, run=run_serially, accept=False):
    nights = Nights(workspace / sweep["name"])
    nights.write(Status(date=day(number), outcome="running"))
    night = Night(load_sweep(sweep), nights, day(number))
    night.folder.begin(night.plan, "gnnsearch nightly")
    night.play(run, "gnnsearch nightly")
    nights.write(status := night.status(accept=accept))
    return status


def held_out_ids(workspace, number):
    """The test nodes that the night's search really had, from its stored winner."""
    problem = read_exports(Nights(workspace / "watch").folder(day(number)).best)[0].problem()
    return set(np.array(problem.dataset.ids)[(problem.splits == TEST).all(axis=0)])
