"""`--set KEY=VALUE`."""

from collections.abc import Iterable
from typing import Any

from gnnsearch.errors import InputError, unknown
from gnnsearch.spec.alternatives import as_mapping, parse_alternatives
from gnnsearch.spec.document import Document, Keys, Place, parse_yaml


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Values by dotted key. A value is YAML, as in the sweep file."""
    parsed = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: expected KEY=VALUE, as in --set search.trials=30")
        parsed[key.strip()] = parse_yaml(text, f"--set {key}")[0]
    return parsed


def override(document: Document, key: str, value: Any, defaults: dict[str, str]) -> None:
    """Sets a value by its path in the file, or by its flat name in every alternative that has the option."""
    section, *rest = keys = tuple(key.split("."))
    place = f"--set {key}"
    if section in defaults and rest:
        document.values[section] = as_mapping(document.values.get(section, defaults[section]))
        for target in _targets(document, keys, place):
            document.put(target, value, place)
    else:
        document.put(keys, value, place)


def _targets(document: Document, keys: Keys, place: str) -> list[Keys]:
    section, flat = keys[0], ".".join(keys)
    alternatives = parse_alternatives(section, document.values[section], Place(document) / section)
    if keys[1] in {alternative.label for alternative in alternatives}:
        return [keys]
    targets = [(section, alternative.label, *keys[1:]) for alternative in alternatives if flat in alternative.options]
    if not targets:
        raise InputError(f"{place}: {unknown('option', flat, {name for a in alternatives for name in a.options})}")
    return targets
