"""Scores of all repeats at once, on the device. Each takes [repeats, items, classes] logits and [repeats, items]
labels, skips UNLABELLED items, and returns float64 [repeats]."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gnnsearch.data.graph import UNLABELLED, Metric
from gnnsearch.training import averaging


def _predicted(logits: Tensor) -> Tensor:
    return logits.max(2).indices  # Several times faster than argmax when the classes are not contiguous.


def accuracy(logits: Tensor, labels: Tensor) -> Tensor:
    return (_predicted(logits) == labels).sum(1).double() / (labels != UNLABELLED).sum(1)


def macro_f1(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean F1 of the classes that occur among the labels or the predictions."""
    predicted, labelled = _predicted(logits), labels != UNLABELLED

    def tally(classes: Tensor, counted: Tensor) -> Tensor:
        return labels.new_zeros(len(labels), logits.shape[2]).scatter_add_(1, classes, counted.long())

    occurrences = tally(labels.clamp(min=0), labelled) + tally(predicted, labelled)
    f1 = 2 * tally(predicted, predicted == labels).double() / occurrences.clamp(min=1)
    return f1.sum(1) / (occurrences > 0).sum(1)


def roc_auc(logits: Tensor, labels: Tensor) -> Tensor:
    """For two classes. Ties count half, and so does a repeat whose items are all of one class."""
    margins, positive, negative = (logits[..., 1] - logits[..., 0]).float().contiguous(), labels == 1, labels == 0
    ranked = torch.where(negative, margins, torch.inf).sort(1).values
    beaten_twice = torch.searchsorted(ranked, margins) + torch.searchsorted(ranked, margins, right=True)
    pairs = positive.sum(1) * negative.sum(1)
    return torch.where(pairs > 0, (beaten_twice * positive).sum(1).double() / (2 * pairs), 0.5)


METRICS: dict[Metric, Callable[[Tensor, Tensor], Tensor]] = {
    "accuracy": accuracy,
    "macro_f1": macro_f1,
    "roc_auc": roc_auc,
}


def score(probabilities: np.ndarray, labels: np.ndarray, splits: np.ndarray, role: int, metric: Metric) -> np.ndarray:
    """float64 [repeats]: the metric of [repeats, items, classes] probabilities on the labelled items with `role`."""
    each = zip(probabilities, (splits == role) & (labels != UNLABELLED), strict=True)
    return np.array([averaging.score(own[chosen], labels[chosen], metric) for own, chosen in each])
