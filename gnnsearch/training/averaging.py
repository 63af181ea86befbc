"""Averaging several trials' class probabilities, and scoring the result without torch, which the driver lacks."""

from collections.abc import Iterable

import numpy as np

from gnnsearch.data.graph import Metric


def averaged(probabilities: Iterable[np.ndarray]) -> np.ndarray:
    """float32. Scoring and predicting both add the members best first, so they agree to the last bit."""
    total, count = np.zeros(()), 0
    for member in probabilities:
        total, count = total + member.astype(np.float64), count + 1
    return (total / count).astype(np.float32)


def margins(probabilities: np.ndarray) -> np.ndarray | None:
    """float32 log odds of class 1, if there are two classes."""
    if probabilities.shape[1] != 2:
        return None
    logarithms = np.log(probabilities.astype(np.float64).clip(min=1e-300))
    return (logarithms[:, 1] - logarithms[:, 0]).astype(np.float32)


def score(probabilities: np.ndarray, truth: np.ndarray, metric: Metric) -> float:
    """The metric of [items, classes] probabilities. `training.metrics` has the same ones for a device's logits."""
    if metric == "roc_auc":
        margin = margins(probabilities)
        assert margin is not None
        positive, negative = margin[truth == 1], margin[truth == 0]
        pairs = len(positive) * len(negative)
        return float(beaten(positive, negative).sum() / pairs) if pairs else 0.5
    if not len(truth):
        return np.nan
    predicted = probabilities.argmax(axis=1)
    if metric == "accuracy":
        return float((truth == predicted).mean())
    f1, counts = f1_by_class(truth, predicted)
    return float(f1[counts > 0].mean())


def f1_by_class(truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's F1, and its count among truths and predictions together. Classes counted 0 have no F1."""
    counts = np.bincount(np.concatenate([truth, predicted]))
    hits = np.bincount(truth[truth == predicted], minlength=len(counts))
    return 2 * hits / np.maximum(counts, 1), counts


def beaten(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How many of the others each value exceeds. Ties count half."""
    others = np.sort(others)
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / 2
