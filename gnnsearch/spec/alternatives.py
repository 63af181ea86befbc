"""The alternatives under `features` and `model`, and the one under `train`, with the options that each searches."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

from pydantic import ValidationError

from gnnsearch.data.graph import Outline
from gnnsearch.errors import NotApplicableError, unknown
from gnnsearch.options import Searchable
from gnnsearch.spec.configuration import SECTIONS, Setting
from gnnsearch.spec.dimensions import Choice, Dimension, parse_dimension
from gnnsearch.spec.document import Place

MAX_CORNERS = 512


@dataclass(frozen=True, eq=False)
class Alternative:
    section: str
    label: str
    parts: dict[str, type[Searchable]]
    """Classes by the prefix of their options' flat names: `features`, or `features.wavelet` inside `concat`."""
    dimensions: dict[str, Dimension]
    """The options that the sweep file gives, by flat name."""
    place: Place

    @property
    def options(self) -> dict[str, tuple[type[Searchable], str]]:
        """Every option by flat name, given or not."""
        return {f"{prefix}.{name}": (cls, name) for prefix, cls in self.parts.items() for name in cls.model_fields}

    @property
    def size(self) -> float:
        return math.prod(dimension.size for dimension in self.dimensions.values())

    def dimension(self, flat: str) -> Dimension:
        """What an option may be; its default if the sweep file leaves it out."""
        cls, name = self.options[flat]
        return self.dimensions.get(flat) or Choice((cls.model_fields[name].get_default(call_default_factory=True),))

    def fixed(self, flat: str, value: Any) -> Self:
        return replace(self, dimensions=self.dimensions | {flat: Choice((value,))})

    def setting(self, values: Mapping[str, Any], outline: Outline) -> Setting:
        """The options with these values, capped for the dataset. Those without effect go back to their defaults."""
        parts = []
        params: dict[str, Any] = {} if self.section == "train" else {self.section: self.label}
        for prefix, cls in self.parts.items():
            given = {name: values[flat] for name in cls.model_fields if (flat := f"{prefix}.{name}") in values}
            part = cls(**given).adapted(outline)
            inactive = part.inactive(outline)
            active = part.model_dump(mode="json", exclude=inactive)
            params |= {f"{prefix}.{name}": value for name, value in active.items()}
            defaults = {name: cls.model_fields[name].get_default(call_default_factory=True) for name in inactive}
            parts.append(part.model_copy(update=defaults))
        return Setting(self.label, tuple(parts), params)

    def settings(self, outline: Outline) -> Iterator[Setting]:
        """Every setting that applies to the dataset; the dimensions must be finite."""
        for values in self._combinations(dimension.values for dimension in self.dimensions.values()):
            with suppress(NotApplicableError, ValidationError):
                yield self.setting(values, outline)

    def corners(self, outline: Outline) -> list[Setting]:
        """The settings at every choice and at the ends of every range, which show what is active, capped or refused.

        Combinations that do not apply, or that the options' own rules forbid, are left out. If that is all of them,
        the first reason is raised.
        """
        extremes = {flat: dimension.extremes for flat, dimension in self.dimensions.items()}
        if self._few_corners:
            points = list(self._combinations(extremes.values()))
        else:  # One option at a time, away from the first and from the last corner.
            ends = [{flat: values[end] for flat, values in extremes.items()} for end in (0, -1)]
            points = [end | {flat: value} for end in ends for flat, values in extremes.items() for value in values]
        found, reasons = [], []
        for values in points:
            try:
                found.append(self.setting(values, outline))
            except (NotApplicableError, ValidationError) as reason:
                reasons.append(reason)
        if not found:
            raise reasons[0]
        return found

    def without_idle(self, outline: Outline) -> Self:
        """This alternative without the options that never have an effect, so that none is counted or sampled."""
        active = {flat for corner in self.corners(outline) for flat in corner.params}
        kept = {flat: d for flat, d in self.dimensions.items() if flat in active or d.size == 1}
        return replace(self, dimensions=kept) if self._few_corners else self

    @property
    def _few_corners(self) -> bool:
        return math.prod(len(dimension.extremes) for dimension in self.dimensions.values()) <= MAX_CORNERS

    def _combinations(self, values: Iterable[Iterable[Any]]) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.dimensions, point, strict=True)) for point in product(*values))


def as_mapping(raw: Any) -> Any:
    """Writes out the short forms: a name, or a list of names, stands for those keys with their defaults."""
    names = [raw] if isinstance(raw, str) else raw
    return dict.fromkeys(names) if isinstance(names, list) and all(isinstance(n, str) for n in names) else raw


def parse_alternatives(section: str, raw: Any, place: Place) -> tuple[Alternative, ...]:
    if section == "train":
        return (_alternative(section, section, {section: (section, raw, place)}, place),)
    entries = place.mapping(as_mapping(raw))
    if not entries:
        raise place.error(f"name at least one of: {', '.join(SECTIONS[section])}")
    return tuple(_parse_entry(section, str(label), options, place / label) for label, options in entries.items())


def _parse_entry(section: str, label: str, raw: Any, place: Place) -> Alternative:
    options = place.mapping(as_mapping(raw) if label == "concat" else raw)
    name = options.pop("use", label)
    if (section, name) != ("features", "concat"):
        return _alternative(section, label, {section: (name, options, place)}, place)
    if not options:
        raise place.error("name the features to put side by side, as in `concat: {original: , degree: }`")
    return _alternative(section, label, {f"{section}.{n}": (n, o, place / n) for n, o in options.items()}, place)


def _alternative(section: str, label: str, given: dict[str, tuple[Any, Any, Place]], place: Place) -> Alternative:
    registry = SECTIONS[section]
    parts, dimensions = {}, {}
    for prefix, (name, raw, at) in given.items():
        if not isinstance(name, str) or name not in registry:
            extra = ["concat"] if prefix == "features" else []
            raise at.error(unknown(section.removesuffix("s"), name, [*registry, *extra]))
        parts[prefix] = cls = registry[name]
        for option, value in at.mapping(raw, "option", cls.model_fields).items():
            dimensions[f"{prefix}.{option}"] = parse_dimension(cls, option, value, at / option)
    return Alternative(section, label, parts, dimensions, place)
