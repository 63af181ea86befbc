"""Standardising columns by the searched graph's statistics, which a new graph then shares."""

import numpy as np

from gnnsearch.arrays import Arrays


def fit_standard(values: np.ndarray) -> Arrays:
    """Each column's `centre`, and the `scale` that gives it variance 1."""
    centre, spread = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    # A column that is constant but for rounding must not have that noise blown up.
    varies = spread > 1e-4 * np.maximum(abs(centre), 0.1)
    return {"centre": centre.astype(np.float32), "scale": (1 / np.where(varies, spread, 1)).astype(np.float32)}


def standardised(values: np.ndarray, fitted: Arrays) -> np.ndarray:
    return (values - fitted["centre"]) * fitted["scale"]
