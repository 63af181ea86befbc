"""Standardising columns by the searched graph's statistics, which a new graph then shares."""

import numpy as np

from gnnsearch.arrays import Arrays, Matrix


def moments(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, in double precision."""
    if isinstance(values, np.ndarray):
        return values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    precise = values.astype(np.float64)
    centre = precise.mean(axis=0)
    return centre, np.sqrt(((precise**2).mean(axis=0) - centre**2).clip(0))


def fit_standard(values: Matrix) -> Arrays:
    """Each column's `centre`, and the `scale` that gives it variance 1."""
    centre, spread = moments(values)
    # A column that is constant but for rounding must not have that noise blown up.
    varies = spread > 1e-4 * np.maximum(abs(centre), 0.1)
    return {"centre": centre.astype(np.float32), "scale": (1 / np.where(varies, spread, 1)).astype(np.float32)}


def standardised(values: np.ndarray, fitted: Arrays) -> np.ndarray:
    return (values - fitted["centre"]) * fitted["scale"]
