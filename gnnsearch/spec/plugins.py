"""Users' own features and models, from their files and from installed packages."""

import importlib.util
import sys
from collections.abc import Iterable
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path

from gnnsearch.errors import InputError

ENTRY_POINTS = "gnnsearch.plugins"


def load_plugins(files: Iterable[Path] = ()) -> None:
    """Imports each plugin once per process, so that it registers what it defines."""
    for entry in entry_points(group=ENTRY_POINTS):
        entry.load()
    for file in files:
        _import(file)


def _import(file: Path) -> None:
    if not file.is_file():
        raise InputError(f"there is no plugin file {file}")
    # The name does not depend on the folder, so a file that was edited or copied replaces what it registered before.
    name = f"gnnsearch_plugin_{file.stem}"
    digest = sha256(file.read_bytes()).hexdigest()
    if getattr(sys.modules.get(name), "__digest__", None) == digest:
        return
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None:
        raise InputError(f"the plugin {file} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))  # Bytecode could be stale after a quick edit.
    except Exception as error:
        raise InputError(f"the plugin {file} could not be imported: {type(error).__name__}: {error}") from error
    vars(module)["__digest__"] = digest
