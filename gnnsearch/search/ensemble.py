"""What several trials answer together on one repeat."""

from collections.abc import Callable, Sequence

import numpy as np

from gnnsearch.data.graph import VAL, Metric
from gnnsearch.search.record import TrialRecord
from gnnsearch.training.averaging import averaged, score


def own_entries(trial: TrialRecord, chosen: np.ndarray, repeat: int) -> slice:
    """Where a repeat's answers lie among a trial's, which cover the items that are `chosen` in each of its repeats."""
    start = np.count_nonzero(chosen[: trial.row(repeat)])
    return slice(start, start + np.count_nonzero(chosen[repeat]))


def joint(
    members: Sequence[TrialRecord], read: Callable[[int], np.ndarray], chosen: np.ndarray, repeat: int
) -> np.ndarray:
    """The members' mean probabilities for the items that bool [repeats, items] `chosen` marks on that repeat."""
    return averaged(read(member.number)[own_entries(member, chosen, repeat)] for member in members)


def joint_val(
    members: Sequence[TrialRecord],
    read: Callable[[int], np.ndarray],
    repeat: int,
    *,
    labels: np.ndarray,
    splits: np.ndarray,
    metric: Metric,
) -> float:
    """The validation score of the members' mean probabilities."""
    if len(members) == 1:
        return members[0].val[members[0].row(repeat)]
    chosen = splits == VAL
    return score(joint(members, read, chosen, repeat), labels[chosen[repeat]], metric)
