"""Hyperparameter sweeps for graph neural networks."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gnnsearch.errors import GnnsearchError, InputError
    from gnnsearch.features.base import FEATURES, Feature, Fixed
    from gnnsearch.models.base import MODELS
    from gnnsearch.models.custom import TorchModel
    from gnnsearch.workflows.predicting import predict
    from gnnsearch.workflows.sweeping import run

__version__ = "0.1.0"
__all__ = ["FEATURES", "MODELS", "Feature", "Fixed", "GnnsearchError", "InputError", "TorchModel", "predict", "run"]

# Imported at first use, since every command and every worker imports this module.
_HOMES = {
    "errors": ("GnnsearchError", "InputError"),
    "features.base": ("FEATURES", "Feature", "Fixed"),
    "models.base": ("MODELS",),
    "models.custom": ("TorchModel",),
    "workflows.predicting": ("predict",),
    "workflows.sweeping": ("run",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "IProgress not found")  # From Optuna's import, in a notebook.
                return getattr(import_module(f"gnnsearch.{module}"), name)
    raise AttributeError(f"module 'gnnsearch' has no attribute {name!r}")
