"""One point of a search space: what a trial trains."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from gnnsearch.errors import InputError, unknown
from gnnsearch.features.base import FEATURES
from gnnsearch.models.base import MODELS
from gnnsearch.options import Searchable
from gnnsearch.training.options import TrainOptions

SECTIONS: dict[str, Any] = {"features": FEATURES, "model": MODELS, "train": {"train": TrainOptions}}


@dataclass(frozen=True, eq=False)
class Setting:
    """One section of a configuration: its features, its model or its training options."""

    label: str
    parts: tuple[Any, ...]
    """One `Searchable`, or several features side by side."""
    params: dict[str, Any]
    """JSON: the label and the active options, by flat name."""

    @cached_property
    def identity(self) -> str:
        """Equal for settings that train the same thing, whatever their labels."""
        options = {name: value for name, value in self.params.items() if "." in name}
        return json.dumps([[part.name for part in self.parts], options], sort_keys=True)


@dataclass(frozen=True, eq=False)
class Configuration:
    features: Setting
    model: Setting
    train: Setting

    @property
    def params(self) -> dict[str, Any]:
        return self.features.params | self.model.params | self.train.params

    @cached_property
    def key(self) -> str:
        identity = self.features.identity + self.model.identity + self.train.identity
        return hashlib.sha256(identity.encode()).hexdigest()[:16]

    def to_json(self) -> dict[str, Any]:
        return {section: _setting_to_json(getattr(self, section)) for section in SECTIONS}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**{section: _setting_from_json(section, stored[section]) for section in SECTIONS})

    def relocated(self, locate: Callable[[Path], Path]) -> Self:
        """This configuration on another machine, where `locate` says where its files are."""

        def move(part: Searchable) -> Searchable:
            return part.model_copy(update={name: locate(value) for name, value in part if isinstance(value, Path)})

        settings = {section: getattr(self, section) for section in SECTIONS}
        return type(self)(**{name: replace(s, parts=tuple(map(move, s.parts))) for name, s in settings.items()})


def _setting_to_json(setting: Setting) -> dict[str, Any]:
    parts = [{"use": part.name, "options": part.model_dump(mode="json")} for part in setting.parts]
    return {"label": setting.label, "parts": parts, "params": setting.params}


def _setting_from_json(section: str, stored: dict[str, Any]) -> Setting:
    registry = SECTIONS[section]
    for part in stored["parts"]:
        if part["use"] not in registry:
            raise InputError(f"{unknown(section, part['use'], registry)}. Load the plugin that registers it.")
    parts = tuple(registry[part["use"]].model_validate(part["options"]) for part in stored["parts"])
    return Setting(stored["label"], parts, stored["params"])
