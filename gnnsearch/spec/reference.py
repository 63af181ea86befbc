"""Writes the manual's reference page from the options themselves: `python -m gnnsearch.spec.reference`."""

import inspect
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic_core import to_jsonable_python

from gnnsearch.data.sources import BENCHMARKS, FILE_SOURCES, GENERATORS
from gnnsearch.features.base import FEATURES, Feature
from gnnsearch.models.base import MODELS
from gnnsearch.options import Options
from gnnsearch.spec.sections import Evaluate, Nightly, Resources, Search
from gnnsearch.training.options import TrainOptions

PLAIN: dict[str, type[Options]] = {
    "train": TrainOptions,
    "evaluate": Evaluate,
    "search": Search,
    "resources": Resources,
    "nightly": Nightly,
}


def reference() -> str:
    blocks = [
        "# Reference\n\nEvery option of a [sweep file](sweeps.md). `make reference` generates this page.",
        f"## dataset\n\nBenchmarks: {', '.join(f'`{name}`' for name in BENCHMARKS)}.",
        *_entries({**GENERATORS, **FILE_SOURCES}, {"split_column"}),
        f"## features\n\nEvery feature also has these options.\n\n{_table(Feature, set())}",
        *_entries(FEATURES, set(Feature.model_fields)),
        "## model",
        *_entries(MODELS, set()),
        *_entries(PLAIN, set(), "##"),
    ]
    return "\n\n".join(blocks)


def _entries(classes: Mapping[str, type[Options]], hidden: set[str], level: str = "###") -> Iterator[str]:
    for name, cls in classes.items():
        yield f"{level} {name}\n\n{inspect.getdoc(cls)}\n\n{_table(cls, hidden)}".rstrip()


def _table(cls: type[Options], hidden: set[str]) -> str:
    rows = []
    for name, field in cls.model_fields.items():
        if name not in hidden:
            default = "required" if field.is_required() else _code(field.get_default(call_default_factory=True))
            names = ", ".join(map(_code, _names(field.annotation)))
            meaning = " ".join((field.description or "").split()).replace("|", "\\|")
            rows.append(f"| `{name}` | {default} | {meaning}{f' Values: {names}.' * bool(names)} |")
    return "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""


def _names(annotation: Any) -> list[Any]:
    arguments = get_args(annotation)
    return list(arguments) if get_origin(annotation) is Literal else [n for a in arguments for n in _names(a)]


def _code(value: Any) -> str:
    return f"`{value if isinstance(value, str) else json.dumps(to_jsonable_python(value))}`"


if __name__ == "__main__":
    print(reference())
