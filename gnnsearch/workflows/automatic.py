"""`auto`: looks at a graph, writes a sweep file for it, and runs that."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from gnnsearch.data.graph import TRAIN, Dataset, Outline
from gnnsearch.data.splits import SplitOptions, make_splits
from gnnsearch.errors import InputError
from gnnsearch.files import atomic
from gnnsearch.spec.alternatives import parse_alternatives
from gnnsearch.spec.cells import plan_cells
from gnnsearch.spec.datasets import InMemory
from gnnsearch.spec.document import Document, Place
from gnnsearch.spec.plan import BUDGETS
from gnnsearch.spec.sweep import Sweep, load_sweep

RECIPES = Path(__file__).with_name("recipes.yaml")
FEW_EDGES = 10
HEADER = """\
# Written by `gnnsearch auto`. To change the search, edit this file, give it a new `name`, and use `gnnsearch run`.
# `search.start` lists what is tried first; remove the entries that no longer fit.
"""


def design_sweep(entry: Any, name: str | None, minutes: float, changes: Mapping[str, Any]) -> tuple[Sweep, str]:
    """The sweep for one dataset, and a line on what was seen of it."""
    reading = {key: value for key, value in changes.items() if key.split(".")[0] in ("dataset", "evaluate")}
    asked = load_sweep({"dataset": entry}, reading)
    (title, source), *others = asked.datasets.items()
    if others:
        raise InputError("auto takes one dataset")
    dataset = source.load()
    outline = dataset.outline
    recipe = Document.read(RECIPES).values[outline.task]
    values = {
        "name": name or re.sub(r"[^\w=+-]+", "-", title).strip("-") or "graph",
        "dataset": entry,
        "features": _usable("features", recipe["features"], outline),
        "model": _usable("model", recipe["model"], outline),
        "train": recipe["train"],
        "evaluate": _evaluation(outline, asked.evaluate),
        "search": {"method": "bayes", "minutes": minutes},
    }
    draft = load_sweep(values, changes)
    alike = homophily(dataset, make_splits(dataset, draft.evaluate, draft.search.seed)[0] == TRAIN)
    kind = None if alike is None else "alike" if alike > 0.4 else "unlike"
    ordered = sorted(recipe["start"], key=lambda point: point.get("suits", kind) != kind)
    start = _within(draft, outline, [{key: v for key, v in point.items() if key != "suits"} for point in ordered])
    sweep = load_sweep(values, {"search.start": start, **changes, **_absolute_paths(draft)})
    seen = f"{outline.nodes:,} nodes, {outline.classes} classes, {outline.attributes:,} attribute columns"
    seen += "" if alike is None else f"; training neighbours are mostly {kind} (adjusted homophily {alike:.2f})"
    return replace(sweep, datasets={title: InMemory(dataset=dataset)}), f"{title}: {seen}"


def write_sweep(sweep: Sweep, workspace: Path) -> Path:
    """Writes the sweep file beside the sweep's folder. One that the user may have edited is never replaced."""
    file, values = workspace.expanduser() / f"{sweep.name}.yaml", sweep.place.document.values
    if file.exists() and _without_budgets(Document.read(file).values) != _without_budgets(values):
        raise InputError(f"{file} holds another sweep. Run that with `gnnsearch run`, or choose another --name")
    if not file.exists():
        yaml = YAML()
        yaml.default_flow_style, yaml.width = None, 200
        with atomic(file) as scratch, scratch.open("w", encoding="utf-8") as text:
            text.write(HEADER)
            yaml.dump(values, text)
    return file


def homophily(dataset: Dataset, known: np.ndarray) -> float | None:
    """How much more often than by chance an edge between `known` nodes joins one class: 1 always, 0 no more often.

    None for a graph task, or if there are too few such edges to tell.
    """
    if dataset.graph.task == "graph":
        return None
    edges, labels = dataset.graph.adjacency[known][:, known].tocoo(), dataset.labels[known]
    if edges.nnz < 2 * FEW_EDGES:
        return None
    chance = np.sum((np.bincount(labels[np.r_[edges.row, edges.col]]) / (2 * edges.nnz)) ** 2)
    return float((np.mean(labels[edges.row] == labels[edges.col]) - chance) / (1 - chance)) if chance < 1 else None


def _evaluation(outline: Outline, asked: SplitOptions) -> dict[str, Any]:
    """Ten splits, or fewer where one is precise already and ten would leave time for few trials."""
    size = outline.nodes + outline.edges / 10
    if asked.split:
        return {}
    sized = asked.fractions or asked.train_per_class or asked.val or asked.test
    if outline.task == "graph" and size < 100_000 and outline.items >= 50 and not sized and asked.repeats > 1:
        return {"split": "kfold", "repeats": 10}
    repeats = 10 if size < 30_000 else 3 if size < 300_000 else 1
    return {"split": "public" if outline.public_splits and not sized else "random", "repeats": repeats}


def _absolute_paths(sweep: Sweep) -> dict[str, Any]:
    """Changes that keep the user's files in reach of a sweep file that lies in another folder."""
    (source,) = sweep.datasets.values()
    options = (
        [(f"dataset.{k}", v) for k, v in source] if isinstance(sweep.place.document.values["dataset"], dict) else []
    )
    paths = {
        key: str(v) for key, v in [*options, ("search.warm_start", sweep.search.warm_start)] if isinstance(v, Path)
    }
    return paths | ({"plugins": list(map(str, sweep.plugins))} if sweep.plugins else {})


def _usable(section: str, alternatives: dict[str, Any], outline: Outline) -> dict[str, Any]:
    """The alternatives that apply to the dataset and fit in memory."""
    usable = {}
    for alternative in parse_alternatives(section, alternatives, Place(Document({}))):
        with suppress(InputError):
            alternative.corners(outline)
            usable[alternative.label] = alternatives[alternative.label]
    return usable


def _within(sweep: Sweep, outline: Outline, points: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The points whose feature and model are searched, without the values that `--set` has ruled out."""
    spaces = [cell.space for cell in plan_cells(sweep, {"": outline}) if not cell.skipped]

    def held(point: dict[str, Any]) -> bool:
        return any(space.holds(point) for space in spaces)

    kept = []
    for point in points:
        if held(chosen := {key: value for key, value in point.items() if "." not in key}):
            kept.append(
                chosen | {key: v for key, v in point.items() if key in sweep.varied and held(chosen | {key: v})}
            )
    return kept


def _without_budgets(values: dict[str, Any]) -> dict[str, Any]:
    search = {key: value for key, value in values.get("search", {}).items() if key not in BUDGETS}
    return values | {"search": search, "resources": None}
