"""Where the package keeps things, and how it writes them."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from gnnsearch.errors import InputError


def cache_folder() -> Path:
    """Holds what can be computed or downloaded again."""
    return Path(os.environ.get("GNNSEARCH_CACHE") or user_cache_path("gnnsearch")).expanduser().absolute()


def bundled(folder: str) -> Path:
    """A folder that lies beside the package in a checkout and inside it in a wheel."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path that replaces `path` on success, so that no reader ever sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path, newest_format: int) -> dict[str, Any]:
    """One of our own files, which all state their `format`."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        newer = stored["format"] > newest_format
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or was not written by gnnsearch: {error}") from None
    if newer:
        raise InputError(f"{path} was written by a newer gnnsearch, in format {stored['format']}; upgrade to open it")
    return stored
