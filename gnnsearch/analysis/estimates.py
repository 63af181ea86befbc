"""Test scores with their uncertainty: intervals, paired differences and corrections for many comparisons.

A score's variance has two parts. The items' part follows each test item through every repeat that tests it, so
that neither more seeds nor overlapping splits can pass for more data. The repeats' part is the spread over seeds
and training sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from gnnsearch.data.graph import Metric
from gnnsearch.training.averaging import beaten, f1_by_class

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """One repeat's answers on its test items."""

    repeat: int
    score: float
    items: np.ndarray
    predicted: np.ndarray
    margin: np.ndarray | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """A mean test score over repeats."""

    repeats: tuple[int, ...]
    scores: np.ndarray
    influence: np.ndarray
    """float64 [items]: how far each item moves the mean score, to first order."""
    tested: int
    """Distinct items that some repeat tests."""
    size: float
    """The most independent observations that those items can be worth."""

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def std(self) -> float:
        return float(self.scores.std())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's interval at the effective sample size, which keeps a width at 100% and stays within [0, 1]."""
        variance, freedom = _pooled([_over_items(self.influence, self.tested), _over_repeats(self.scores)])
        mean, spread = self.mean, self.mean * (1 - self.mean)
        size = min(self.size, spread / variance) if variance > 0 and spread > 0 else self.size
        pull = _critical(freedom) ** 2 / size
        half = np.sqrt(pull * spread + pull**2 / 4)
        return max(0.0, (mean + pull / 2 - half) / (1 + pull)), min(1.0, (mean + pull / 2 + half) / (1 + pull))


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One mean test score less another, with its interval and two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float


def estimate(answers: Sequence[Scored], labels: np.ndarray, metric: Metric) -> Estimate:
    """Pools the repeats of one procedure."""
    influence, tested = np.zeros(len(labels)), np.zeros(len(labels), dtype=bool)
    for scored in answers:
        influence[scored.items] += _influence(scored, labels[scored.items], metric) / len(answers)
        tested[scored.items] = True
    counts = np.unique(labels[tested], return_counts=True)[1]
    # The other metrics weigh classes equally, so their rarest classes bound what is known.
    size = counts.sum() if metric == "accuracy" else len(counts) ** 2 / (1 / counts).sum()
    return Estimate(
        repeats=tuple(scored.repeat for scored in answers),
        scores=np.array([scored.score for scored in answers]),
        influence=influence,
        tested=int(counts.sum()),
        size=float(size),
    )


def difference(a: Estimate, b: Estimate, *, paired: bool) -> Difference:
    """`a` less `b`. Paired estimates share their items, and repeats of the same number share their split."""
    mean, tested = a.mean - b.mean, min(a.tested, b.tested)
    if paired:
        parts = [_over_items(a.influence - b.influence, tested)]
    else:
        parts = [_over_items(side.influence, side.tested) for side in (a, b)]
    if paired and a.repeats == b.repeats:
        parts.append(_over_repeats(a.scores - b.scores))
    else:
        parts += [_over_repeats(side.scores) for side in (a, b)]
    variance, freedom = _pooled(parts)
    # Taken about zero, as in McNemar's test: otherwise a few items that all fall one way would look certain.
    error = float(np.sqrt(variance + mean**2 / tested))
    p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error > 0 else 1.0
    half = _critical(freedom) * error
    return Difference(mean=mean, low=max(-1.0, mean - half), high=min(1.0, mean + half), p=p)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them is what each one says."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0).tolist()


def _influence(scored: Scored, truth: np.ndarray, metric: Metric) -> np.ndarray:
    predicted = scored.predicted
    right = truth == predicted
    if metric == "accuracy":
        return (right - right.mean()) / len(truth)
    if metric == "macro_f1":
        f1, counts = f1_by_class(truth, predicted)
        moves = (2 * right - f1[truth]) / counts[truth] - f1[predicted] / counts[predicted]
        return moves / np.count_nonzero(counts)
    assert scored.margin is not None
    return _placements(scored.margin, truth == 1)


def _placements(margin: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """DeLong's influence on the area under the ROC curve: the share of the other class that an item is right about."""
    influence = np.zeros(len(margin))
    if positive.any() and not positive.all():
        for side, signed in ((positive, margin), (~positive, -margin)):
            below = beaten(signed[side], signed[~side])
            influence[side] = (below - below.mean()) / ((~side).sum() * side.sum())
    return influence


def _over_items(influence: np.ndarray, tested: int) -> tuple[float, int]:
    return float(np.square(influence).sum()), max(tested - 1, 1)


def _over_repeats(scores: np.ndarray) -> tuple[float, int]:
    return (float(scores.var(ddof=1)) / len(scores), len(scores) - 1) if len(scores) > 1 else (0.0, 1)


def _pooled(parts: list[tuple[float, int]]) -> tuple[float, float]:
    """The sum of variances, with Satterthwaite's degrees of freedom."""
    total = sum(variance for variance, _ in parts)
    if total < 1e-18:  # Equal scores leave rounding error, which says nothing about freedom.
        return 0.0, parts[0][1]
    return total, 1 / sum((variance / total) ** 2 / freedom for variance, freedom in parts)


def _critical(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
