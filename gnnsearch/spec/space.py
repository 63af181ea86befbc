"""A conditional search space on one dataset."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from gnnsearch.data.graph import Outline
from gnnsearch.errors import InputError
from gnnsearch.spec.alternatives import Alternative
from gnnsearch.spec.configuration import Configuration, Setting
from gnnsearch.spec.dimensions import Choice, Dimension, Range
from gnnsearch.training.options import TrainOptions

MAX_LISTED = 20_000
"""The most settings of one section that are ever written out."""
UNTRAINED = Setting("train", (TrainOptions(),), {})


@dataclass(frozen=True)
class Question:
    """One decision on the way to a configuration."""

    name: str
    """Differs between alternatives, as in `model.sage.hidden`, since each has a dimension of its own."""
    flat: str
    """The name in tables, as in `model.hidden`."""
    dimension: Dimension


Chooser: TypeAlias = Callable[[Question], Any]


@dataclass(frozen=True, eq=False)
class Space:
    alternatives: dict[str, tuple[Alternative, ...]]
    """By section. Each applies to the dataset."""
    outline: Outline

    def draw(self, choose: Chooser) -> Configuration:
        """The configuration that `choose` leads to. It is asked for each alternative, and each option that varies."""

        def answer(question: Question) -> Any:
            return question.dimension.extremes[0] if question.dimension.size == 1 else choose(question)

        def setting(section: str) -> Setting:
            labels = {alternative.label: alternative for alternative in self.alternatives[section]}
            chosen = labels[choose(Question(section, section, Choice(tuple(labels))))]
            branch = section if section == "train" else f"{section}.{chosen.label}"
            questions = (
                Question(branch + flat.removeprefix(section), flat, d) for flat, d in chosen.dimensions.items()
            )
            return chosen.setting({question.flat: answer(question) for question in questions}, self.outline)

        features, model = setting("features"), setting("model")
        return Configuration(features, model, setting("train") if model.parts[0].trains else UNTRAINED)

    def holds(self, params: Mapping[str, Any]) -> bool:
        try:
            self.draw(like(params))
        except (InputError, ValidationError):
            return False
        return True

    def points(self) -> Iterator[Configuration]:
        """Every distinct configuration of a space that `can_list`.

        Features vary fastest, so that neighbouring workers compute different ones instead of waiting for the same.
        """
        for index, train in enumerate(self._listed["train"]):
            for model in self._listed["model"]:
                trains = model.parts[0].trains
                for features in self._listed["features"] if trains or index == 0 else ():
                    yield Configuration(features, model, train if trains else UNTRAINED)

    @property
    def can_list(self) -> bool:
        return all(sum(a.size for a in options) <= MAX_LISTED for options in self.alternatives.values())

    @cached_property
    def size(self) -> float:
        """The number of distinct configurations, or infinity if there are too many to list."""
        if not self.can_list:
            return math.inf
        trains = len(self._listed["train"])
        return len(self._listed["features"]) * sum(trains if m.parts[0].trains else 1 for m in self._listed["model"])

    @cached_property
    def _listed(self) -> dict[str, list[Setting]]:
        listed: dict[str, dict[str, Setting]] = {section: {} for section in self.alternatives}
        for section, alternatives in self.alternatives.items():
            for setting in (s for alternative in alternatives for s in alternative.settings(self.outline)):
                listed[section].setdefault(setting.identity, setting)
        return {section: list(settings.values()) for section, settings in listed.items()}

    @cached_property
    def corners(self) -> dict[str, list[Setting]]:
        corners = {s: [c for a in options for c in a.corners(self.outline)] for s, options in self.alternatives.items()}
        return corners if any(model.parts[0].trains for model in corners["model"]) else corners | {"train": [UNTRAINED]}

    def seen(self, flat: str) -> list[Any]:
        """The distinct values of an option at the corners where it is active, after capping."""
        values = [corner.params[flat] for corner in self.corners[flat.split(".")[0]] if flat in corner.params]
        return [value for index, value in enumerate(values) if value not in values[:index]]

    def searched(self) -> dict[str, dict[str, Any]]:
        """The options that vary, by flat name, as the dataset allows them."""
        dimensions: dict[str, Dimension | None] = dict.fromkeys(self.alternatives)
        for alternative in (a for options in self.alternatives.values() for a in options):
            for flat, dimension in alternative.dimensions.items():
                if not isinstance(dimensions.get(flat), Range):
                    dimensions[flat] = dimension
        described = {}
        for flat, kind in dimensions.items():
            if len(seen := self.seen(flat)) > 1:
                numbers = [value for value in seen if isinstance(value, int | float)]
                ranged = isinstance(kind, Range) and kind.to_json() | {"min": min(numbers), "max": max(numbers)}
                described[flat] = ranged or {"choices": seen}
        return described


def like(params: Mapping[str, Any]) -> Chooser:
    """Answers from flat parameters. One that is missing takes the first value of its dimension.

    One outside its dimension raises InputError.
    """

    def choose(question: Question) -> Any:
        dimension = question.dimension
        if question.flat not in params:
            return dimension.extremes[0]
        wanted = params[question.flat]
        if isinstance(dimension, Range) and wanted in dimension:
            return type(dimension.min)(wanted)
        for value in dimension.extremes:
            if to_jsonable_python(value) == wanted:
                return value
        raise InputError(f"{question.flat} = {wanted!r} is outside the search space, {dimension.to_json()}")

    return choose
