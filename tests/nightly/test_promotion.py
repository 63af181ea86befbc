import numpy as np
import pytest
from scipy import stats

from gnnsearch.analysis.estimates import Scored, estimate
from gnnsearch.analysis.promotion import Showing, lead

ITEMS, SEEDS = 200, 5
IDS = [f"n{item}" for item in range(ITEMS)]


def answering(right, ids=IDS):
    """From bool [seeds, items]."""
    items = np.arange(right.shape[1])
    answers = [
        Scored(repeat=r, score=row.mean(), items=items, predicted=row.astype(int)) for r, row in enumerate(right)
    ]
    return Showing(estimate(answers, np.ones(len(items), int), "accuracy"), ids)


def test_without_seed_noise_it_is_mcnemars_test():
    a, b = np.ones((2, SEEDS, ITEMS), bool)
    a[:, :8], b[:, 8:38] = False, False
    found = lead(answering(a), answering(b))
    assert found.gap == pytest.approx(22 / ITEMS)
    assert found.noise == pytest.approx(stats.t.ppf(0.99, ITEMS - 1) * np.sqrt(38) / ITEMS)


def test_items_are_paired_by_id():
    right = np.tile(np.arange(ITEMS) % 3 > 0, (SEEDS, 1))
    assert lead(answering(right), answering(right[:, ::-1], IDS[::-1])).noise == pytest.approx(0, abs=1e-12)
    strangers = lead(answering(right), answering(right, [f"other {name}" for name in IDS]))
    error = np.sqrt(2 * right.mean() * (1 - right.mean()) / ITEMS)
    assert strangers.noise == pytest.approx(stats.t.ppf(0.99, ITEMS - 1) * error)


def test_one_unlucky_seed_is_no_fall():
    sound, unlucky = np.ones((2, SEEDS, ITEMS), bool)
    unlucky[0] = False
    assert not lead(answering(sound), answering(unlucky)).exceeds()


@pytest.mark.parametrize(("advantage", "least", "most"), [(0, 0, 0.01), (1.0, 0.9, 1)])
def test_the_best_of_many_wins_only_if_it_is_better(advantage, least, most):
    """Each configuration suits some items better than others, whatever the seed."""
    rng, wins, naive = np.random.default_rng(0), [], []

    def trained(fit):
        return fit + 0.2 * rng.normal(size=(SEEDS, ITEMS)) > 0

    for _ in range(300):
        champion, *others = 0.5 + rng.normal(size=ITEMS) + 0.7 * rng.normal(size=(41, ITEMS))
        chosen = max(others, key=lambda fit: trained(fit).mean()) + advantage
        pair = answering(trained(chosen)), answering(trained(champion))
        wins.append(lead(*pair, chosen_from=40).exceeds())
        naive.append(lead(*pair).exceeds())
    assert least <= np.mean(wins) <= most
    assert np.mean(naive) > 0.05
