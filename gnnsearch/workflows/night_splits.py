"""Split membership by id, from night to night."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gnnsearch.arrays import from_json, read_arrays, to_json, write_arrays
from gnnsearch.data.graph import UNUSED, Dataset
from gnnsearch.data.splits import SplitOptions, extend_splits, make_splits
from gnnsearch.search.folder import SweepFolder, slug


@dataclass(frozen=True, eq=False)
class Members:
    """Every item that has had a role: the night's own items in their order, then those that are absent."""

    ids: list[str]
    roles: np.ndarray
    """int8 [repeats, ids]."""

    @classmethod
    def of(cls, dataset: Dataset, splits: np.ndarray, earlier: "Members | None") -> Self:
        """An item that is absent or unlabelled tonight keeps its roles for when it returns."""
        own = ids_of(dataset)
        places = {name: place for place, name in enumerate(dict.fromkeys([*own, *(earlier.ids if earlier else ())]))}
        roles = np.full((len(splits), len(places)), UNUSED, np.int8)
        if earlier:
            roles[:, [places[name] for name in earlier.ids]] = earlier.roles
        used = np.flatnonzero((splits != UNUSED).any(axis=0))
        roles[:, used] = splits[:, used]
        return cls(list(places), roles)

    @classmethod
    def read(cls, night: SweepFolder, dataset: str) -> Self:
        arrays = read_arrays(_file(night, dataset))
        return cls(to_json(arrays["ids"]), arrays["roles"])

    def write(self, night: SweepFolder, dataset: str) -> None:
        write_arrays(_file(night, dataset), {"ids": from_json(self.ids), "roles": self.roles})


def ids_of(dataset: Dataset) -> list[str]:
    return list(dataset.ids or map(str, range(len(dataset.labels))))


def tonights_splits(earlier: Members | None, dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
    """A split that comes with the data is followed: training on what it now calls a test item would be a leak."""
    if earlier is None or options.resolved(dataset.outline).given:
        return make_splits(dataset, options, seed)
    return extend_splits(earlier.roles, earlier.ids, dataset, options, seed)


def _file(night: SweepFolder, dataset: str) -> Path:
    return night.path / "members" / f"{slug(dataset)}.safetensors"
