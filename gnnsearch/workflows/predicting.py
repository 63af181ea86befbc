"""Predictions from a stored winner."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from gnnsearch.analysis.selection import cell_results
from gnnsearch.analysis.spreadsheet import write_csv
from gnnsearch.analysis.words import trials_named
from gnnsearch.data.base import Like
from gnnsearch.data.graph import Dataset, Graph
from gnnsearch.data.objects import from_object
from gnnsearch.errors import GnnsearchError, InputError, unknown
from gnnsearch.features.base import Context
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.exported import MODEL, Exported, read_export, read_exports
from gnnsearch.search.folder import SweepFolder
from gnnsearch.spec.datasets import is_object, one_source
from gnnsearch.training.averaging import averaged
from gnnsearch.training.bundle import probabilities
from gnnsearch.workflows.nights import Nights

FROM_ATTRIBUTES = {"original", "pca", "graphmae", "subtrees"}
"""The built-in features that read the attributes. With the others alone, a new graph needs none."""


class _Member:
    """One trial, with the weights of each of its repeats."""

    def __init__(self, exported: Exported) -> None:
        self.about, self.configuration, self._arrays = exported.about, exported.configuration(), exported.arrays()

    def probabilities(self, graph: Graph, classes: int) -> np.ndarray:
        return probabilities(
            self._arrays,
            graph,
            self.configuration.features.parts,
            self.configuration.model.parts[0],
            Context(store=DiskStore(), seed=self.about["seed"]),
            classes=classes,
            seeds=tuple(self.about["seeds"]),
            threads=self.about["threads"],
        )


class Winner:
    """A cell's best trial, or the average of its best few."""

    def __init__(self, exported: Exported) -> None:
        self.about, self.folder = exported.about, exported.folder
        self.problem = exported.members[0].problem()
        self._members = list(map(_Member, exported.members))

    @property
    def trials(self) -> list[int]:
        """The numbers of the trials that are averaged, best first."""
        return [member.about["trial"] for member in self._members]

    def probabilities(self, dataset: Dataset | None = None) -> np.ndarray:
        """float32 [repeats, items, classes] on the searched dataset, or on one from `read`."""
        searched = self.problem.dataset
        graph, classes = (dataset or searched).graph, len(searched.classes)
        return averaged(member.probabilities(graph, classes) for member in self._members)

    def predictions(self, dataset: Dataset | None = None) -> pd.DataFrame:
        """Each item's id, predicted label and class probabilities, which are the mean over repeats."""
        mean = self.probabilities(dataset).mean(axis=0, dtype=np.float64)
        classes = self.problem.dataset.classes
        ids = (dataset or self.problem.dataset).ids or map(str, range(len(mean)))
        shares = {f"p_{name}": column.round(6) for name, column in zip(classes, mean.T, strict=True)}
        return pd.DataFrame({"id": list(ids), "predicted": np.array(classes, object)[mean.argmax(axis=1)], **shares})

    def read(self, entry: Any) -> Dataset:
        """A graph, given as in a sweep file, read as the searched one was. Refuses one that the winner cannot serve."""
        searched = self.problem.dataset
        features, task = [f for m in self._members for f in m.configuration.features.parts], searched.graph.task
        # A user's own feature may read the attributes too.
        attributes = any(f.name in FROM_ATTRIBUTES or not type(f).__module__.startswith("gnnsearch.") for f in features)
        if is_object(entry):
            dataset = from_object(entry, like=Like(searched.schema, searched.classes, attributes, task))
        else:
            dataset = one_source(entry).load_like(searched.schema, searched.classes, attributes=attributes)
        if dataset.graph.task != task:
            raise InputError(
                f"the winner classifies {task}s, but this dataset is for classifying {dataset.graph.task}s"
            )
        bound = list(dict.fromkeys(feature.name for feature in features if not feature.transfers(task)))
        if bound and task == "node":
            dataset = _in_order_of(searched, dataset)
        if bound and (dataset.graph.structure_digest, dataset.ids) != (searched.graph.structure_digest, searched.ids):
            raise InputError(
                f"the winner of {self.about['cell']} cannot predict on another graph: it uses {' and '.join(bound)}, "
                "whose columns are coordinates within the searched graph and mean something else on any other. "
                "Search again on a graph that holds the new nodes too, unlabelled; or search only features that carry "
                "over, such as original, structure and degree_buckets"
            )
        return dataset


def _in_order_of(searched: Dataset, dataset: Dataset) -> Dataset:
    """The dataset in the searched one's order, if it is that graph with its nodes listed otherwise."""
    if not searched.ids or not dataset.ids or set(searched.ids) != set(dataset.ids):
        return dataset
    order, graph = pd.Index(dataset.ids).get_indexer(pd.Index(searched.ids)), dataset.graph
    if (graph.adjacency[order][:, order] != searched.graph.adjacency).nnz:
        return dataset
    graph = replace(searched.graph, attributes=None if graph.attributes is None else graph.attributes[order])
    return replace(dataset, graph=graph, ids=searched.ids, labels=dataset.labels[order], public=None)


def load_winner(folder: str | Path, cell: str | None = None) -> Winner:
    """From a sweep's folder, its `best/`, or one cell's folder in that. Without `cell`, validation chooses.

    The folder of a nightly gives its champion.
    """
    folder = Path(folder).expanduser()
    if (folder / MODEL).is_file():
        return Winner(read_export(folder))
    stored = Nights(folder).serving() or read_exports(folder / "best" if (folder / "best").is_dir() else folder)
    exports = {e.about["cell"]: e for e in stored}
    chosen = [e for name, e in exports.items() if cell in (None, name, e.about["dataset"])]
    if not chosen:
        raise InputError(unknown("cell", cell, exports))
    if len({e.about["dataset"] for e in chosen}) > 1:
        raise InputError(
            f"the sweep has several datasets, so name a dataset or a cell with --cell: {', '.join(exports)}"
        )
    val = _nested_scores(SweepFolder(chosen[0].folder.parent.parent))
    return Winner(max(chosen, key=lambda e: (val.get(e.about["cell"], fmean(e.about["val"])), e.about["key"])))


def _nested_scores(sweep: SweepFolder) -> dict[str, float]:
    """What the tables rank nested cells by. A stored winner knows only the score of its own split."""
    if not sweep.manifest.is_file() or not sweep.read_manifest()["sweep"]["evaluate"]["nested"]:
        return {}
    return {result.cell.name: result.val for result in cell_results(replace(sweep.read(), revealed=False))}


def predict(folder: str | Path, dataset: Any = None, *, cell: str | None = None) -> pd.DataFrame:
    """The winner's id, predicted label and probabilities for each node or graph.

    Args:
        folder: A sweep's folder, or its `best/`.
        dataset: A new graph, in any form that a sweep accepts. By default the searched one.
        cell: The cell or dataset whose winner predicts. By default the best on validation.
    """
    winner = load_winner(folder, cell)
    return winner.predictions(None if dataset is None else winner.read(dataset))


def write_predictions(folder: Path, output: Path, cell: str | None, entry: Any, console: Console) -> None:
    if output.exists() and not _is_ours(output):
        raise InputError(f"{output} exists and does not hold predictions, so it is left alone; choose another --output")
    winner = load_winner(folder, cell)
    dataset = None if entry is None else winner.read(entry)
    for note in dataset.notes if dataset else ():
        console.print(note)
    table = winner.predictions(dataset)
    try:
        write_csv(table, output)
    except OSError as error:
        raise GnnsearchError(f"could not write {output}: {error}") from None
    source = f"{trials_named(winner.trials)} of {winner.about['cell']}"
    if Nights(folder).serving():
        source = f"the champion as trained on {winner.folder.relative_to(folder.expanduser()).parts[0]}"
    console.print(f"Wrote {len(table):,} predictions to {output}, from {source}.")


def _is_ours(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        start = lines.read(20)
    return not start or start.startswith("id,predicted,")
