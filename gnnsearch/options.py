"""Typed options, and the registries that find features and models by name."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from gnnsearch.errors import InputError

if TYPE_CHECKING:
    from gnnsearch.data.graph import Outline


class Options(BaseModel):
    """Settings whose fields drive validation, the search space and the reference manual.

    Give every field a default and a docstring.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )


class Searchable(Options):
    """Options that a sweep can search: those of a feature, of a model, or of training."""

    name: ClassVar[str]

    def adapted(self, outline: Outline) -> Self:
        """These options with sizes capped at what the dataset allows.

        Raises NotApplicableError if they mean nothing on it, and InputError if they would not fit in memory.
        """
        return self

    def inactive(self, outline: Outline) -> set[str]:
        """The options that have no effect, given the dataset and the other options. They are not searched."""
        return set()


T = TypeVar("T", bound=Searchable)
C = TypeVar("C", bound=type[Searchable])


class Registry(Mapping[str, type[T]], Generic[T]):
    """Classes by name. Every top-level module of `package` is imported at first use, so that it can register.

    Those modules must import quickly, since validating a sweep file reads them all: code that needs torch at
    import time belongs in a subpackage.
    """

    def __init__(self, package: str) -> None:
        self._package = package
        self._classes: dict[str, type] = {}
        self._scanned = False

    def register(self, name: str) -> Callable[[C], C]:
        """A class decorator that makes `name` valid in sweep files."""

        def add(cls: C) -> C:
            if not cls.__module__.startswith(self._package):
                self._all()  # Built-in names first, so that a clash is blamed on the newcomer.
            taken = self._classes.get(name, cls)
            if (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
                raise InputError(f"the name {name!r} is already registered by {taken.__module__}; choose another")
            cls.name = name
            self._classes[name] = cls
            return cls

        return add

    def _all(self) -> dict[str, type[T]]:
        if not self._scanned:
            for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
                if not module.ispkg:
                    importlib.import_module(f"{self._package}.{module.name}")
            self._scanned = True
        return self._classes

    def __getitem__(self, name: str) -> type[T]:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._all()))

    def __len__(self) -> int:
        return len(self._all())
