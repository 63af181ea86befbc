"""What differs between two nights, in lines for a person to read."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gnnsearch.analysis.words import count
from gnnsearch.data.graph import TEST, TRAIN, VAL
from gnnsearch.search.folder import SweepFolder, differences
from gnnsearch.search.record import DatasetRecord
from gnnsearch.spec.plan import BUDGETS
from gnnsearch.workflows.membership import Members


def sweep_changes(before: SweepFolder, now: SweepFolder) -> list[str]:
    """In the sweep file and in the libraries."""
    old, new = _settings(before.read_manifest()), _settings(now.read_manifest())
    # The list of alternatives already tells of one that came or went, and a lone dataset's name is told with its data.
    told = {key for key in old.keys() ^ new.keys() if key.endswith(".use")}
    told |= {"dataset"} if len(old["dataset"]) == len(new["dataset"]) == 1 else set()
    return differences(*({key: side[key] for key in side.keys() - told} for side in (old, new)))


def data_changes(before: SweepFolder, name_before: str, now: SweepFolder, name: str) -> list[str]:
    old, new = before.read().datasets[name_before], now.read().datasets[name]
    if old.digest == new.digest:
        return []
    ids = Members.read(before, name_before).ids[: len(old.labels)], Members.read(now, name).ids[: len(new.labels)]
    found = [f"was {name_before}"] * (name != name_before) + list(_item_changes(old, new, *ids))
    if old.edges != new.edges:
        found.append(f"edges {new.edges / max(old.edges, 1) - 1:+.2%}")
    return [f"{name}: {', '.join(found) or 'edges, attributes or the order of rows changed'}"]


def _item_changes(old: DatasetRecord, new: DatasetRecord, old_ids: list[str], new_ids: list[str]) -> Iterator[str]:
    places = {name: place for place, name in enumerate(old_ids)}
    was = np.array([places.get(name, -1) for name in new_ids])
    stayed, was = np.flatnonzero(was >= 0), was[was >= 0]
    roles = new.splits[:, stayed]
    moved = (old.splits[:, was] == TEST) & np.isin(roles, (TRAIN, VAL))
    counts: list[tuple[Any, str, str]] = [
        (len(new_ids) - len(stayed), new.task, "added"),
        (len(old_ids) - len(stayed), new.task, "removed"),
        (np.count_nonzero(_label_names(old)[was] != _label_names(new)[stayed]), "label", "changed"),
        (np.count_nonzero(moved.any(axis=0)), f"test {new.task}", "moved out by the data's own split"),
    ]
    return (f"{count(int(number), noun)} {verb}" for number, noun, verb in counts if number)


def _label_names(data: DatasetRecord) -> np.ndarray:
    """Class numbers shift when a class comes or goes."""
    return np.array([*data.classes, None], object)[data.labels]  # UNLABELLED is -1.


def _settings(manifest: dict[str, Any]) -> dict[str, Any]:
    sweep = manifest["sweep"]
    settings = {key: value for key, value in manifest["identity"].items() if not key.startswith("dataset.")}
    settings |= {f"search.{key}": sweep["search"][key] for key in BUDGETS}
    settings |= {f"nightly.{key}": value for key, value in sweep["nightly"].items()}
    settings |= {f"{library} version": version for library, version in manifest["versions"].items()}
    return settings | {"dataset": sorted(manifest["datasets"])}
