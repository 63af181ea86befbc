"""The public benchmarks, by name."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pydantic import field_validator
from safetensors import SafetensorError

from gnnsearch.arrays import read_arrays, write_arrays
from gnnsearch.data import published
from gnnsearch.data.base import Source
from gnnsearch.data.download import download_lock
from gnnsearch.data.graph import Dataset, Metric, Outline
from gnnsearch.errors import GnnsearchError, unknown
from gnnsearch.files import cache_folder

FORMAT = 1
"""The version of converted benchmarks in the cache. Raise it whenever a reader's result changes."""


class Entry(NamedTuple):
    read: Callable[[], Dataset]
    outline: Outline


def _node(nodes: int, pairs: int, classes: int, attributes: int, splits: int, metric: Metric = "accuracy") -> Outline:
    return Outline(
        task="node",
        nodes=nodes,
        edges=2 * pairs,
        largest_graph=nodes,
        items=nodes,
        classes=classes,
        attributes=attributes,
        public_splits=splits,
        metric=metric,
    )


def _tu(name: str, graphs: int, nodes: int, pairs: int, largest: int, classes: int, attributes: int) -> Entry:
    outline = replace(_node(nodes, pairs, classes, attributes, 0), task="graph", items=graphs, largest_graph=largest)
    return Entry(partial(published.tu, name), outline)


_filtered = partial(published.heterophilous, "HeterophilousFiltered")
_heterophilous = partial(published.heterophilous, "HeterophilousGraphDataset")

BENCHMARKS = {
    "karate": Entry(published.karate, _node(34, 78, 2, 0, 0)),
    "cora": Entry(partial(published.planetoid, "Cora"), _node(2708, 5278, 7, 1433, 1)),
    "citeseer": Entry(partial(published.planetoid, "CiteSeer"), _node(3327, 4552, 6, 3703, 1)),
    "pubmed": Entry(partial(published.planetoid, "PubMed"), _node(19717, 44324, 3, 500, 1)),
    "airports-usa": Entry(partial(published.airports, "usa"), _node(1190, 13599, 4, 0, 0)),
    "airports-brazil": Entry(partial(published.airports, "brazil"), _node(131, 1003, 4, 0, 0)),
    "airports-europe": Entry(partial(published.airports, "europe"), _node(399, 5993, 4, 0, 0)),
    "texas": Entry(partial(published.geom_gcn, "WebKB/texas", "texas"), _node(183, 279, 5, 1703, 10)),
    "cornell": Entry(partial(published.geom_gcn, "WebKB/cornell", "cornell"), _node(183, 277, 5, 1703, 10)),
    "wisconsin": Entry(partial(published.geom_gcn, "WebKB/wisconsin", "wisconsin"), _node(251, 450, 5, 1703, 10)),
    "actor": Entry(partial(published.geom_gcn, "Actor", "film"), _node(7600, 26659, 5, 932, 10)),
    "chameleon-filtered": Entry(partial(_filtered, "chameleon_filtered"), _node(890, 8854, 5, 2325, 10)),
    "squirrel-filtered": Entry(partial(_filtered, "squirrel_filtered"), _node(2223, 46998, 5, 2089, 10)),
    "minesweeper": Entry(partial(_heterophilous, "minesweeper"), _node(10000, 39402, 2, 7, 10, "roc_auc")),
    "tolokers": Entry(partial(_heterophilous, "tolokers"), _node(11758, 519000, 2, 10, 10, "roc_auc")),
    "dblp": Entry(published.dblp, _node(51264, 127968, 60, 0, 0)),
    "mutag": _tu("MUTAG", 188, 3371, 3721, 28, 2, 7),
    "proteins": _tu("PROTEINS", 1113, 43471, 81044, 620, 2, 3),
    "nci1": _tu("NCI1", 4110, 122747, 132753, 111, 2, 37),
    "nci109": _tu("NCI109", 4127, 122494, 132604, 111, 2, 38),
    "imdb-binary": _tu("IMDB-BINARY", 1000, 19773, 96531, 136, 2, 0),
    "imdb-multi": _tu("IMDB-MULTI", 1500, 19502, 98903, 89, 3, 0),
}


class Benchmark(Source):
    """A public dataset, read from GNNSEARCH_DATA or downloaded, and converted once."""

    name: str
    """The benchmark's name, in any letter case."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name.lower() not in BENCHMARKS:
            raise ValueError(unknown("dataset", name, BENCHMARKS))
        return name.lower()

    @property
    def title(self) -> str:
        return self.name

    def outline(self) -> Outline:
        return BENCHMARKS[self.name].outline

    def load(self) -> Dataset:
        path = cache_folder() / "datasets" / f"{self.name}.v{FORMAT}.safetensors"
        with download_lock(self.name):
            with suppress(FileNotFoundError, SafetensorError):
                return Dataset.from_arrays(read_arrays(path))
            dataset = replace(BENCHMARKS[self.name].read(), name=self.name, metric=self.outline().metric)
            self._check_sizes(dataset.outline)
            write_arrays(path, dataset.to_arrays())
        return dataset

    def _check_sizes(self, found: Outline) -> None:
        """For the TU archives, which have no checksum, this is what tells a truncated or different copy."""
        for size in ("items", "nodes", "edges", "classes"):
            if getattr(found, size) != getattr(self.outline(), size):
                raise GnnsearchError(
                    f"this copy of {self.name} has {getattr(found, size):,} {size}, where the published dataset has "
                    f"{getattr(self.outline(), size):,}. Replace it, or read it as your own data with {{tu: FOLDER}}"
                )
