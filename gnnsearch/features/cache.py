"""Results of stages on disk, named by all that they depend on."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from gnnsearch.arrays import Arrays, digest, from_json, read_arrays, write_arrays
from gnnsearch.data.graph import Graph
from gnnsearch.features.base import Context, Stage
from gnnsearch.features.threads import one_thread
from gnnsearch.files import cache_folder

FORMAT = 1
SEAL = "__seal__"


class DiskStore:
    """A folder with one safetensors file for each stage. It only saves time: nothing fails because of it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = cache_folder() / "features" if folder is None else Path(folder)

    def fetch(self, stage: Stage, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self.get(stage.key)
        if arrays is None:
            arrays = compute()
            self.put(stage.key, arrays)
        return arrays

    def progress(self, stage: Stage, done: int, total: int) -> None:
        """Nobody watches a store on disk."""

    def get(self, key: str) -> Arrays | None:
        """The entry, or None if it is missing, damaged or in another format."""
        try:
            arrays = read_arrays(self._path(key))
        except (OSError, SafetensorError):
            return None
        seal = arrays.pop(SEAL, None)
        return arrays if seal is not None and seal.tobytes() == _seal(key, arrays)[SEAL].tobytes() else None

    def put(self, key: str, arrays: Arrays) -> None:
        with suppress(OSError):  # A full or read-only disk costs only the time to compute it again.
            write_arrays(self._path(key), arrays | _seal(key, arrays))

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"


def _seal(key: str, arrays: Arrays) -> Arrays:
    return {SEAL: from_json({"format": FORMAT, "key": key, "digest": digest(arrays)})}


def cached(
    name: str, graph: Graph, context: Context, compute: Callable[[], Arrays], *, version: int, **options: Any
) -> Arrays:
    """The result of `compute`, which must depend on nothing but the graph's edges and `options`.

    Raise `version` whenever the computation changes.
    """

    def on_one_thread() -> Arrays:
        with one_thread():
            return compute()

    params = {"graph": graph.structure_digest, "directed": graph.directed, "version": version, **options}
    return context.store.fetch(Stage(name, params), on_one_thread)
