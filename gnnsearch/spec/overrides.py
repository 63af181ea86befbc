"""`--set KEY=VALUE`."""

from collections.abc import Iterable
from typing import Any

from gnnsearch.errors import InputError, unknown
from gnnsearch.spec.alternatives import as_mapping, parse_alternatives
from gnnsearch.spec.document import Document, Keys, Place, parse_yaml


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Values by dotted key. A value is YAML, as in the sweep file."""
    parsed: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: expected KEY=VALUE, as in --set search.trials=30")
        parsed.pop(key.strip(), None)  # A key that is given again applies at its last place.
        parsed[key.strip()] = parse_yaml(text, f"--set {key}")[0]
    return parsed


def override(document: Document, key: str, value: Any, defaults: dict[str, str]) -> None:
    """Sets a value by its path in the file, or by its flat name in every alternative that has the option."""
    section, *rest = keys = tuple(key.split("."))
    place = f"--set {key}"
    if section in defaults and rest:
        document.values[section] = as_mapping(document.values.get(section, defaults[section]))
        for target in _targets(document, keys, place):
            if target[1] == "concat":
                document.values[section]["concat"] = as_mapping(document.values[section]["concat"])
            document.put(target, value, place)
    elif key == "evaluate.test":
        _set_test(document, value, place)
    else:
        document.put(keys, value, place)


def _set_test(document: Document, value: Any, place: str) -> None:
    """`test` is a count or a switch. Setting one must neither change the split nor reveal what the file withholds."""
    before = (Place(document) / "evaluate").mapping(document.values.get("evaluate")).get("test")
    if before is False and not isinstance(value, bool):
        document.put(("evaluate", "reveal"), False, place)
    document.put(("evaluate", "reveal" if isinstance(value, bool) and type(before) is int else "test"), value, place)


def _targets(document: Document, keys: Keys, place: str) -> list[Keys]:
    section, flat = keys[0], ".".join(keys)
    alternatives = parse_alternatives(section, document.values[section], Place(document) / section)
    if keys[1] in {alternative.label for alternative in alternatives}:
        return [keys]
    targets = [(section, alternative.label, *keys[1:]) for alternative in alternatives if flat in alternative.options]
    if not targets:
        raise InputError(f"{place}: {unknown('option', flat, {name for a in alternatives for name in a.options})}")
    return targets
