"""The `dataset` section: from names, generators, files and Python objects to sources."""

from datetime import date
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from gnnsearch.data.graph import Dataset
from gnnsearch.data.objects import from_object, is_graph_list
from gnnsearch.data.sources import BENCHMARKS, FILE_SOURCES, GENERATORS, Benchmark, Source
from gnnsearch.errors import InputError, unknown
from gnnsearch.spec.document import Document, Place

MAX_DATASETS = 1000


class InMemory(Source):
    """A dataset that a Python program has handed over."""

    dataset: Any

    @property
    def title(self) -> str:
        return str(self.dataset.name)

    def load(self) -> Dataset:
        return self.dataset


def parse_datasets(raw: Any, place: Place, split_column: str | None = None) -> dict[str, Source]:
    """Sources by the names that tables give them."""
    several = isinstance(raw, list) and not is_graph_list(raw)
    entries = [(entry, place / i) for i, entry in enumerate(raw)] if several else [(raw, place)]
    if raw is None or not entries:
        raise place.error("a sweep needs a dataset, as in `dataset: cora`")
    sources: dict[str, Source] = {}
    for entry, at in entries:
        for name, source in _parse_entry(entry, at, split_column, alone=len(entries) == 1):
            if name in sources:
                raise at.error(f"two datasets are called {name!r}; drop one, or give your files a `name`")
            sources[name] = source
    return sources


def with_files_read(sources: dict[str, Source]) -> dict[str, Source]:
    """Reads users' files once, since even their outline takes a full read."""
    files = tuple(FILE_SOURCES.values())
    return {name: InMemory(dataset=s.load()) if isinstance(s, files) else s for name, s in sources.items()}


def is_object(raw: Any) -> bool:
    """Whether an entry is, or holds, a graph or data frame from a Python program."""
    plain = str | Path | int | float | date | list | tuple | dict | None
    values = raw.values() if isinstance(raw, dict) else [raw]
    return any(not isinstance(value, plain) or is_graph_list(value) for value in values)


def _parse_entry(raw: Any, place: Place, split_column: str | None, *, alone: bool) -> list[tuple[str, Source]]:
    if is_object(raw):
        with place.blamed():
            dataset = raw if isinstance(raw, Dataset) else from_object(raw, split_column=split_column)
        return [(dataset.name, InMemory(dataset=dataset))]
    if isinstance(raw, str) and (name := raw.strip().lower()) in BENCHMARKS:
        return [(name, Benchmark(name=name))]
    if isinstance(raw, str) and name not in GENERATORS:
        hint = "Your own files are given as `{edges: F, nodes: F, label: COLUMN}`."
        raise place.error(f"{unknown('dataset', raw, [*BENCHMARKS, *GENERATORS])}. {hint}")
    given = {name: None} if isinstance(raw, str) else place.mapping(raw)
    if kind := next((kind for kind in FILE_SOURCES if kind in given), None):
        source = place.options(FILE_SOURCES[kind], given | ({"split_column": split_column} if split_column else {}))
        for option, value in source:
            if isinstance(value, Path) and not value.exists():
                raise (place / option).error(f"there is no {value}")
        return [(source.title, source)]
    kind = str(next(iter(given), ""))
    if kind.lower() not in GENERATORS:
        raise (place / kind).error(unknown("kind of dataset", kind, [*GENERATORS, *FILE_SOURCES]))
    if len(given) > 1:
        raise place.error(f"put the options under {kind}, and several datasets in a list")
    return _generated(kind.lower(), given[kind], place / kind, alone)


def _generated(kind: str, raw: Any, place: Place, alone: bool) -> list[tuple[str, Source]]:
    """One dataset for each combination of the listed values, named by what tells it from the others."""
    given = place.mapping(raw)
    listed = {option: values for option, values in given.items() if isinstance(values, list)}
    if not 0 < prod(map(len, listed.values())) <= MAX_DATASETS:
        raise place.error(f"the lists must give from 1 to {MAX_DATASETS:,} datasets")
    sources = []
    for values in product(*listed.values()):
        point = given | dict(zip(listed, values, strict=True))
        source = place.options(GENERATORS[kind], point)
        shown = {option: getattr(source, option) for option in (listed if listed and alone else given)}
        words = (f"{option}={f'{value:g}' if isinstance(value, float) else value}" for option, value in shown.items())
        sources.append((" ".join([kind, *words]), source))
    return sources


def one_source(entry: Any) -> Source:
    """The source that a `dataset` entry names, outside any sweep file."""
    first, *others = parse_datasets(entry, Place(Document({}))).values()
    if others:
        raise InputError(f"this takes one dataset, not {1 + len(others)}")
    return first
