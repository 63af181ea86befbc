"""What goes into training and what comes out of it, as plain arrays."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from gnnsearch.data.graph import TEST, Dataset, Metric

PaperFigure: TypeAlias = Literal["last_epoch", "max_mean_curve", "mean_fold_max"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """A dataset with the repeats that every trial on it runs."""

    dataset: Dataset
    splits: np.ndarray
    """int8 [repeats, items] of roles."""
    seeds: tuple[int, ...]
    """One per repeat. A repeat's weights, batches and drawn features depend on its own seed alone."""
    metric: Metric
    test_curves: bool = False
    """Also scores the test items at every epoch, which the papers' own figures need."""
    held_out_role: int = TEST
    """The items that `HeldOut` answers for. A nightly's promotion asks for the validation items instead."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Progress:
    """How far training has come. It holds nothing of the test items, so schedulers may see it."""

    epoch: int
    """Epochs run so far by the longest-running repeat."""
    val: np.ndarray
    """float64 [repeats]: the validation score at each repeat's best epoch so far."""
    finished: bool
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    """float [epoch], means over repeats: `train_loss`, `val_loss`, `val_score`, and a model's own, such as `switch`."""
    details: dict[str, Any] = field(default_factory=dict)
    """JSON: what else a model learned that is worth showing, such as `transition`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeldOut:
    """A finished trial's results on the test items, at each repeat's best epoch."""

    scores: np.ndarray
    """float64 [repeats]."""
    predicted: np.ndarray
    """int32 classes, one for each entry of `np.nonzero(splits == TEST)`."""
    margin: np.ndarray | None = None
    """float32, in the same order: the score of class 1 less that of class 0. Only with two classes."""
    curves: np.ndarray | None = None
    """float32 [repeats, epochs] of test scores if `test_curves`. A repeat that ended early keeps its last value."""
    probabilities: np.ndarray | None = None
    """float32, a row of classes for each entry of `predicted`. Only where trials are averaged."""
