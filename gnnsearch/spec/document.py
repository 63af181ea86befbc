"""A sweep file as plain values that remember where they were written."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from gnnsearch.errors import InputError, NotApplicableError, unknown
from gnnsearch.files import bundled

MAX_BYTES = 200_000
MAX_VALUES = 50_000
MAX_DEPTH = 16

Keys: TypeAlias = tuple[Any, ...]
M = TypeVar("M", bound=BaseModel)


@dataclass
class Document:
    """The values of a sweep, with the folder that its file names are relative to."""

    values: dict[str, Any]
    name: str = "sweep"
    folder: Path = field(default_factory=Path.cwd)
    places: dict[Keys, str] = field(default_factory=dict)

    @classmethod
    def read(cls, sweep: str | Path) -> Self:
        """Reads a sweep file, given by its path or by the name of a bundled one."""
        path = find_sweep(sweep)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is not a sweep file: those have at most {MAX_BYTES:,} bytes")
        values, lines = parse_yaml(path.read_bytes(), str(path))
        if not isinstance(values, dict):
            raise InputError(f"{path}: a sweep file is a mapping with at least a line such as `dataset: cora`")
        folder = path.absolute().parent if path == Path(sweep).expanduser() else Path.cwd()
        return cls(plain(values), path.stem, folder, {keys: f"{path}:{line}" for keys, line in lines.items()})

    def put(self, keys: Keys, value: Any, place: str) -> None:
        """Replaces one value, creating the mappings above it."""
        parent = self.values
        for depth, key in enumerate(keys[:-1], start=1):
            child = {} if parent.get(key) is None else parent[key]
            if not isinstance(child, dict):
                raise InputError(f"{place}: {dotted(keys[:depth])} is not a mapping, so set it as a whole")
            parent[key] = parent = dict(child)  # A copy, since YAML aliases share their mapping.
            self.places.setdefault(keys[:depth], place)
        parent[keys[-1]] = value
        self.places = {known: at for known, at in self.places.items() if known[: len(keys)] != keys} | {keys: place}


@dataclass(frozen=True)
class Place:
    """One position in a document, for error messages."""

    document: Document
    keys: Keys = ()

    def __truediv__(self, key: Any) -> "Place":
        return Place(self.document, (*self.keys, key))

    def error(self, message: str) -> InputError:
        places = self.document.places
        prefixes = (self.keys[:depth] for depth in range(len(self.keys), -1, -1))
        written = next((places[keys] for keys in prefixes if keys in places), "")
        return InputError(": ".join(part for part in (written, dotted(self.keys), message) if part))

    def mapping(self, value: Any, kind: str = "", valid: Any = None) -> dict[str, Any]:
        """`value` as a mapping, whose keys must be among `valid` if that is given. Nothing counts as empty."""
        if value is None:
            return {}
        if not isinstance(value, Mapping):
            raise self.error(f"expected `name: value` pairs, got {value!r}")
        for key in value if valid is not None else ():
            if key not in valid:
                raise (self / key).error(unknown(kind, key, valid))
        return dict(value)

    def options(self, cls: type[M], value: Any) -> M:
        """`value` validated as `cls`, with its file names made absolute."""
        given = self.mapping(value, "option", cls.model_fields)
        with self.blamed():
            options = cls.model_validate(given)
        for name, raw in given.items():
            (self / name).refuse_boolean(raw, getattr(options, name))
        return options.model_copy(update={name: self.resolve(v) for name, v in options if isinstance(v, Path)})

    def refuse_boolean(self, raw: Any, validated: Any) -> None:
        """Pydantic would read `true` as 1."""
        if isinstance(raw, bool) and type(validated) in (int, float):
            raise self.error(f"expected a number, got {str(raw).lower()}")

    def resolve(self, path: Path) -> Path:
        return self.document.folder / path.expanduser()

    @contextmanager
    def blamed(self, context: str = "") -> Iterator[None]:
        """Turns a validation error into a message with this place."""
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            place = self / first["loc"][0] if first["loc"] and str(first["loc"][0]).isidentifier() else self
            reasons = dict.fromkeys(e["msg"].removeprefix("Value error, ") for e in error.errors()[:3])
            got = "" if isinstance(first["input"], dict) else f", got {first['input']!r}"
            raise place.error("; ".join(reasons) + got) from None
        except NotApplicableError:
            raise
        except InputError as error:
            raise self.error(f"{context}{error}") from None


def plain(value: Any) -> Any:
    """What a sweep file would hold: NumPy's values become Python's, tuples and ranges lists, and keys text."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return {str(key): plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def find_sweep(sweep: str | Path) -> Path:
    path = Path(sweep).expanduser()
    if path.is_file():
        return path
    names = {file.stem: file for file in bundled("sweeps").glob("*.yaml")}
    name = str(sweep).removesuffix(".yaml")
    if name not in names:
        raise InputError(f"there is no file {sweep}, and it is an {unknown('bundled sweep', name, names)}")
    return names[name]


def parse_yaml(text: bytes | str, source: str) -> tuple[Any, dict[Keys, int]]:
    """YAML 1.2 as plain values, with the line of each."""
    yaml = YAML(typ="safe", pure=True)
    try:
        lines = _lines(yaml.compose(text), source)
        return yaml.load(text), lines
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        mark = getattr(error, "problem_mark", None)
        place = f"{source}:{mark.line + 1}" if mark else source
        raise InputError(f"{place}: not valid YAML: {getattr(error, 'problem', None) or error}") from None


def _lines(root: Node | None, source: str) -> dict[Keys, int]:
    """Visits every value, through aliases too, so that a file that would explode is refused before it is built."""
    lines: dict[Keys, int] = {}
    pending: list[tuple[Keys, Node, Node]] = [((), root, root)] if root else []
    visited = 0
    while pending:
        keys, name, node = pending.pop()
        visited += 1
        if visited > MAX_VALUES or len(keys) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values and {MAX_DEPTH} levels"
            raise InputError(f"{source}: with its aliases written out, this exceeds the limits of {limits}")
        lines[keys] = name.start_mark.line + 1
        if isinstance(node, SequenceNode):
            pending += [((*keys, index), item, item) for index, item in enumerate(node.value)]
        elif isinstance(node, MappingNode):
            if any(not isinstance(key.value, str) for key, _ in node.value):
                raise InputError(f"{source}:{lines[keys]}: a key must be a plain name")
            pending += [((*keys, key.value), key, value) for key, value in node.value]
    return lines
