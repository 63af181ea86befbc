"""A whole sweep file, validated."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from gnnsearch.data.sources import Source
from gnnsearch.data.splits import Column
from gnnsearch.errors import unknown
from gnnsearch.spec.alternatives import Alternative, as_mapping, parse_alternatives
from gnnsearch.spec.configuration import SECTIONS
from gnnsearch.spec.datasets import is_object, parse_datasets
from gnnsearch.spec.dimensions import Choice
from gnnsearch.spec.document import Document, Place, plain
from gnnsearch.spec.overrides import override
from gnnsearch.spec.plugins import load_plugins
from gnnsearch.spec.sections import SETTINGS, Evaluate, Nightly, Resources, Search

KEYS = ("name", "dataset", *SECTIONS, "evaluate", "compare", "search", "resources", "nightly", "plugins")
DEFAULTS = {"features": "original", "model": "sage"}
FEATURES_WITHOUT_ATTRIBUTES = ["eigen", "degree_buckets"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Sweep:
    name: str
    datasets: dict[str, Source]
    alternatives: dict[str, tuple[Alternative, ...]]
    """By section: `features`, `model` and `train`."""
    compare: tuple[str, ...]
    evaluate: Evaluate
    search: Search
    resources: Resources
    nightly: Nightly
    plugins: tuple[Path, ...]
    place: Place

    def alternatives_for(self, attributes: int) -> dict[str, tuple[Alternative, ...]]:
        """The alternatives on a dataset with that many columns, which decide the default of `features`."""
        if attributes or "features" in self.place.document.values:
            return self.alternatives
        return self.alternatives | {"features": parse_alternatives("features", FEATURES_WITHOUT_ATTRIBUTES, self.place)}

    @property
    def varied(self) -> set[str]:
        """The flat names of the options that some alternative searches."""
        alternatives = (alternative for options in self.alternatives.values() for alternative in options)
        return {flat for a in alternatives for flat, dimension in a.dimensions.items() if dimension.size > 1}

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's files that trials need: plugins, and options such as a checkpoint."""
        dimensions = (d for options in self.alternatives.values() for a in options for d in a.dimensions.values())
        values = (value for d in dimensions if isinstance(d, Choice) for value in d.values)
        return tuple(dict.fromkeys([*self.plugins, *(value for value in values if isinstance(value, Path))]))

    def to_json(self) -> dict[str, Any]:
        """The sweep as a file that gives the same sweep, with the defaults of the unsearched sections filled in."""
        given = self.place.document.values
        sections = {name: getattr(self, name).model_dump() for name in SETTINGS}
        spaces = {name: as_mapping(given[name]) for name in SECTIONS if name in given}
        dataset = _describe(given["dataset"])
        written = {"name": self.name, "dataset": dataset, **spaces, "compare": self.compare, **sections}
        return dict(to_jsonable_python(written | ({"plugins": given["plugins"]} if self.plugins else {})))


def load_sweep(sweep: str | Path | Mapping[str, Any], overrides: Mapping[str, Any] | None = None) -> Sweep:
    """Validates a sweep: a file, a bundled sweep's name, or a file's contents. `overrides` has dotted keys."""
    document = Document(plain(dict(sweep))) if isinstance(sweep, Mapping) else Document.read(sweep)
    root = Place(document)
    overrides = plain(dict(overrides or {}))
    if "plugins" in overrides:
        override(document, "plugins", overrides.pop("plugins"), DEFAULTS)
    plugins = tuple(root.resolve(Path(f)) for f in _names(document.values.get("plugins"), root / "plugins"))
    with (root / "plugins").blamed():
        load_plugins(plugins)
    of_features = {key: overrides.pop(key) for key in list(overrides) if key.split(".")[0] == "features"}
    for key, value in overrides.items():
        override(document, key, value, DEFAULTS)
    given = root.mapping(document.values, "key", KEYS)
    evaluate = (root / "evaluate").options(Evaluate, given.get("evaluate"))
    column = evaluate.split.column if isinstance(evaluate.split, Column) else None
    datasets = parse_datasets(given.get("dataset"), root / "dataset", column)
    _override_features(document, of_features, datasets.values())
    given = document.values
    alternatives = {s: parse_alternatives(s, given.get(s, DEFAULTS.get(s)), root / s) for s in SECTIONS}
    possible = [alternative for options in alternatives.values() for alternative in options]
    if "features" not in given:
        possible += parse_alternatives("features", FEATURES_WITHOUT_ATTRIBUTES, root)
    return Sweep(
        name=_name(given.get("name", document.name), root / "name"),
        datasets=datasets,
        alternatives=alternatives,
        compare=_compared(given.get("compare"), possible, root / "compare"),
        evaluate=evaluate,
        search=(root / "search").options(Search, given.get("search")).resolved(),
        resources=(root / "resources").options(Resources, given.get("resources")),
        nightly=(root / "nightly").options(Nightly, given.get("nightly")),
        plugins=plugins,
        place=root,
    )


def _override_features(document: Document, overrides: dict[str, Any], sources: Collection[Source]) -> None:
    """Setting an option of the default features writes them out, and which those are depends on the datasets."""
    for key, value in overrides.items():
        if key != "features" and "features" not in document.values and not any(s.outline().attributes for s in sources):
            document.values["features"] = FEATURES_WITHOUT_ATTRIBUTES
        override(document, key, value, DEFAULTS)


def _name(raw: Any, place: Place) -> str:
    name = str(raw)
    if raw is None or isinstance(raw, dict | list) or not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]*", name):
        raise place.error(f"the name becomes a folder, so it has no slash and does not begin with a dot; got {raw!r}")
    if len(name.encode()) > 200 or name.lower().startswith(("mlflow.db", "mlartifacts")):
        raise place.error("the name is too long, or is that of one of the workspace's own files")
    return name


def _names(raw: Any, place: Place) -> list[str]:
    names = [] if raw is None else raw if isinstance(raw, list | tuple) else [raw]
    if not all(isinstance(name, str | Path) for name in names):
        raise place.error(f"expected a list of names, got {raw!r}")
    return list(dict.fromkeys(map(str, names)))


def _compared(raw: Any, alternatives: list[Alternative], place: Place) -> tuple[str, ...]:
    valid = {"dataset", *DEFAULTS, *(flat for alternative in alternatives for flat in alternative.options)}
    names = _names(raw, place)
    for index, name in enumerate(names):
        if name not in valid:
            raise (place / index).error(unknown("option", name, valid))
    return tuple(name for name in names if name != "dataset")  # Datasets are always compared.


def _describe(raw: Any) -> Any:
    if is_object(raw):
        return f"a {type(raw).__name__} from Python"
    return [_describe(entry) for entry in raw] if isinstance(raw, list) else raw
