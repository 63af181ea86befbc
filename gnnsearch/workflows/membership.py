"""Split membership by id, so that a sweep which learns from an earlier one never tests on what that one chose by."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gnnsearch.arrays import from_json, read_arrays, to_json, write_arrays
from gnnsearch.data.graph import UNLABELLED, UNUSED, Dataset
from gnnsearch.data.splits import SplitOptions, extend_splits, make_splits
from gnnsearch.search.folder import SweepFolder, slug
from gnnsearch.spec.plan import Plan, make_plan
from gnnsearch.spec.sweep import Sweep


@dataclass(frozen=True, eq=False)
class Members:
    """Every item that has had a role: the sweep's own items in their order, then those that are absent."""

    ids: list[str]
    roles: np.ndarray
    """int8 [repeats, ids]."""

    @classmethod
    def of(cls, dataset: Dataset, splits: np.ndarray, earlier: "Members | None") -> Self:
        """An item that is absent or unlabelled for now keeps its roles for when it returns."""
        own = ids_of(dataset)
        places = {name: place for place, name in enumerate(dict.fromkeys([*own, *(earlier.ids if earlier else ())]))}
        roles = np.full((len(splits), len(places)), UNUSED, np.int8)
        if earlier:
            roles[:, [places[name] for name in earlier.ids]] = earlier.roles
        used = np.flatnonzero((splits != UNUSED).any(axis=0))
        roles[:, used] = splits[:, used]
        return cls(list(places), roles)

    @classmethod
    def read(cls, folder: SweepFolder, dataset: str) -> Self:
        arrays = read_arrays(_file(folder, dataset))
        return cls(to_json(arrays["ids"]), arrays["roles"])


def write_members(folder: SweepFolder, members: Mapping[str, Members]) -> None:
    """By dataset. The folder must have been begun, since `plan_in` reads them together with its manifest."""
    for dataset, own in members.items():
        write_arrays(_file(folder, dataset), {"ids": from_json(own.ids), "roles": own.roles})


def ids_of(dataset: Dataset) -> list[str]:
    return list(dataset.ids or map(str, range(len(dataset.labels))))


def kept_splits(earlier: Members | None, dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
    """A split that comes with the data is followed: training on what it now calls a test item would be a leak."""
    if earlier is None or options.resolved(dataset.outline).given:
        return make_splits(dataset, options, seed)
    return extend_splits(earlier.roles, earlier.ids, dataset, options, seed)


def plan_in(folder: SweepFolder, sweep: Sweep) -> tuple[Plan, dict[str, Members]]:
    """The plan with the splits that the sweep began with, or those of its warm start, and the members to record."""
    members = {}

    def split(dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
        own, ids = _recorded(folder, dataset, options), ids_of(dataset)
        if own and own.ids[: len(ids)] == ids:
            return np.where(dataset.labels == UNLABELLED, UNUSED, own.roles[:, : len(ids)]).astype(np.int8)
        warm = sweep.search.warm_start
        earlier = _recorded(SweepFolder(warm), dataset, options) if warm else None
        splits = kept_splits(earlier, dataset, options, seed)
        members[dataset.name] = Members.of(dataset, splits, earlier)
        return splits

    return make_plan(sweep, split), members


def _recorded(folder: SweepFolder, dataset: Dataset, options: SplitOptions) -> Members | None:
    """The members of a sweep that had a dataset of this name, and split it in the same way."""
    if not _file(folder, dataset.name).exists():
        return None
    before, now = folder.read_manifest()["sweep"]["evaluate"], options.model_dump(mode="json")
    same = all(before[name] == now[name] for name in SplitOptions.model_fields)
    return Members.read(folder, dataset.name) if same else None


def _file(folder: SweepFolder, dataset: str) -> Path:
    return folder.path / "members" / f"{slug(dataset)}.safetensors"
