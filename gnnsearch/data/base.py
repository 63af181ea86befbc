"""What every source of a dataset provides."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gnnsearch.data.graph import UNLABELLED, Dataset, Outline, Task
from gnnsearch.errors import InputError
from gnnsearch.options import Options

ATTRIBUTE_FORMS = {"columns": "named columns", "width": "a matrix", "node_labels": "a TU folder"}
"""The keys of a schema that describe attributes."""


class Like(NamedTuple):
    """What a new graph must share with a searched one."""

    schema: dict[str, Any]
    classes: Sequence[str]
    attributes: bool = True
    """False if the winner uses no attributes, so that the new graph needs none."""
    task: Task | None = None
    """Settles what a single PyG graph without a label is."""

    @property
    def read(self) -> dict[str, Any]:
        """The columns or arrays that the searched graph was read from, by option."""
        return dict(self.schema.get("read", {}))

    @property
    def needs_attributes(self) -> bool:
        return self.attributes and any(key in self.schema for key in ATTRIBUTE_FORMS)

    def attributes_as(self, *forms: str) -> dict[str, Any]:
        """The part of the schema that describes attributes, which must be in forms that the caller can read."""
        needed = {key: self.schema[key] for key in ATTRIBUTE_FORMS if self.attributes and key in self.schema}
        for key in needed.keys() - set(forms):
            raise InputError(
                f"the searched graph's attributes came from {ATTRIBUTE_FORMS[key]}; give the new one so too"
            )
        return needed


class Source(Options):
    """Where a dataset comes from."""

    @property
    @abstractmethod
    def title(self) -> str:
        """The dataset's name in tables."""

    @abstractmethod
    def load(self) -> Dataset: ...

    def outline(self) -> Outline:
        """The dataset's sizes. Benchmarks and generators know them without loading; users' files are read."""
        return self.load().outline

    def load_like(self, schema: dict[str, Any], classes: Sequence[str], *, attributes: bool = True) -> Dataset:
        """A new graph to predict on, with the attributes and classes of the dataset that `schema` came from.

        Labels are optional. Without `attributes`, the graph need not have any.
        """
        dataset = self.load()
        like = Like(schema, classes, attributes)
        if like.needs_attributes and dataset.schema != like.attributes_as(*ATTRIBUTE_FORMS):
            raise InputError(f"{self.title} has other node attributes than the graph that was searched")
        return with_classes(dataset, classes)


def with_classes(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The dataset with labels that index `classes`. Items of any other class become unlabelled."""
    position = {name: index for index, name in enumerate(classes)}
    renamed = np.array([position.get(name, UNLABELLED) for name in dataset.classes] + [UNLABELLED])
    return replace(dataset, labels=renamed[dataset.labels], classes=tuple(classes))
