"""Named arrays: the one form in which graphs, features and weights are hashed, stored and sent."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from gnnsearch.files import atomic

Arrays: TypeAlias = dict[str, np.ndarray]
Matrix: TypeAlias = np.ndarray | sparse.csr_array


def pack(name: str, matrix: Matrix | None) -> Arrays:
    """A dense or sparse matrix as plain arrays under `name`."""
    if matrix is None:
        return {}
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}
    return nest(name, parts)


def unpack(name: str, arrays: Arrays) -> Any:
    """The matrix that `pack` stored under `name`, or None."""
    if parts := unnest(name, arrays):
        return sparse.csr_array((parts["data"], parts["indices"], parts["indptr"]), shape=tuple(parts["shape"]))
    return arrays.get(name)


def nest(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def from_json(value: Any) -> np.ndarray:
    """Text and other plain values as an array of bytes, so that they can travel among arrays."""
    return np.frombuffer(json.dumps(value, sort_keys=True).encode(), np.uint8)


def to_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def digest(arrays: Arrays) -> str:
    """A hash of names, types, shapes and contents."""
    state = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        state.update(f"{name} {array.dtype} {array.shape}".encode())
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()[:32]


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Writes a safetensors file atomically."""
    with atomic(path) as scratch:
        scratch.write_bytes(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))


def read_arrays(path: Path) -> Arrays:
    return load_file(path)
