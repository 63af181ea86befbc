"""Whether a challenger beats a champion, and whether a champion has fallen. Only validation items are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gnnsearch.analysis.estimates import Estimate, Scored, estimate
from gnnsearch.data.graph import VAL
from gnnsearch.search.record import DatasetRecord
from gnnsearch.training.problem import HeldOut

LEVEL = 0.01
"""The chance that a night promotes a challenger that is no better, and that it alarms about a sound champion."""


@dataclass(frozen=True, eq=False)
class Showing:
    """One configuration's validation score over its repeats, with the id of each item of its dataset."""

    score: Estimate
    ids: Sequence[str]


@dataclass(frozen=True)
class Lead:
    """By how much one validation score exceeds another, and how much of that could be chance."""

    gap: float
    noise: float

    def exceeds(self, tolerance: float = 0.0) -> bool:
        return self.gap > self.noise + tolerance


def showing(answers: HeldOut, data: DatasetRecord, ids: Sequence[str]) -> Showing:
    """From a trial that answered for its validation items."""
    repeats, items = np.nonzero(data.splits == VAL)
    scored = [
        Scored(
            repeat=repeat,
            score=float(score),
            items=items[own := repeats == repeat],
            predicted=answers.predicted[own],
            margin=None if answers.margin is None else answers.margin[own],
        )
        for repeat, score in enumerate(answers.scores)
    ]
    return Showing(estimate(scored, data.labels, data.metric), ids)


def lead(ahead: Showing, behind: Showing, *, level: float = LEVEL, chosen_from: int = 1) -> Lead:
    """A one-sided test, paired by repeat and by item id. The two may be of different nights.

    Fresh seeds undo a winner's luck with seeds, but not its luck with the validation items, which are the same
    again. So the items' share of the noise is Bonferroni-corrected for the `chosen_from` configurations.
    """
    gaps = ahead.score.scores - behind.score.scores
    gap, items = float(gaps.mean()), min(ahead.score.tested, behind.score.tested)
    # The last term takes the variance about zero, as in McNemar's test.
    over_items = np.square(_paired_influence(ahead, behind)).sum() + gap**2 / items
    over_seeds = gaps.var(ddof=1) / len(gaps)
    squares = (
        over_items * stdtrit(max(items - 1, 1), level / chosen_from) ** 2,
        over_seeds * stdtrit(len(gaps) - 1, level) ** 2,
    )
    return Lead(gap, float(np.sqrt(sum(squares))))


def _paired_influence(ahead: Showing, behind: Showing) -> np.ndarray:
    """Each item's pull on the gap. One that only one side has counts in full."""
    places: dict[str, int] = {}
    both = [places.setdefault(name, len(places)) for name in (*ahead.ids, *behind.ids)]
    return np.bincount(both, np.concatenate([ahead.score.influence, -behind.score.influence]))
