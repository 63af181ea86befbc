"""What every source of a dataset provides."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gnnsearch.data.graph import UNLABELLED, Dataset, Outline
from gnnsearch.errors import InputError
from gnnsearch.options import Options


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

    def load_like(self, schema: dict[str, Any], classes: Sequence[str]) -> Dataset:
        """A new graph to predict on, with the attributes and classes of the dataset that `schema` came from."""
        dataset = self.load()
        if dataset.schema != schema:
            raise InputError(f"{self.title} has other node attributes than the graph that was searched")
        return with_classes(dataset, classes)


def with_classes(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The dataset with labels that index `classes`. Items of any other class become unlabelled."""
    position = {name: index for index, name in enumerate(classes)}
    renamed = np.array([position.get(name, UNLABELLED) for name in dataset.classes] + [UNLABELLED])
    return replace(dataset, labels=renamed[dataset.labels], classes=tuple(classes))
