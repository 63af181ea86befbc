"""Intervals and ties, against simulations whose truth is known and against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from gnnsearch.analysis.estimates import Scored, difference, estimate, holm
from gnnsearch.analysis.selection import cell_results
from gnnsearch.data.graph import TEST, TRAIN
from tests.analysis import records

SWEEPS = 200


def scored(labels, predicted, metric="accuracy", margin=None):
    score = {
        "accuracy": lambda: accuracy_score(labels, predicted),
        "macro_f1": lambda: f1_score(labels, predicted, average="macro"),
        "roc_auc": lambda: roc_auc_score(labels, margin),
    }[metric]()
    answers = Scored(repeat=0, score=score, items=np.arange(len(labels)), predicted=predicted, margin=margin)
    return estimate([answers], labels, metric)


def share(trial):
    """How often a seeded trial comes true."""
    found = np.mean([trial(np.random.default_rng(seed)) for seed in range(SWEEPS)])
    print(f"share {found:.3f}")
    return found


def covers(found, truth):
    return found.interval[0] <= truth <= found.interval[1]


@pytest.mark.parametrize("split", ["public", "random", "kfold"])
@pytest.mark.parametrize("luck", [0, 0.03])
def test_cells_that_differ_only_in_seed_tie(split, luck):
    data = records.dataset(items=1000, repeats=10, split=split)

    def tie(rng):
        hardness = rng.normal(size=1000)
        rights = [records.correctness(data, rng.normal(0.75, luck, (10, 1)), rng, hardness) for _ in range(2)]
        return cell_results(records.duel(data, rights))[1].standing == "tie"

    assert share(tie) >= 0.9


@pytest.mark.parametrize("split", ["public", "random"])
def test_equally_good_cells_with_their_own_mistakes_tie_however_many_the_repeats(split):
    data = records.dataset(items=500, repeats=30, split=split)

    def tie(rng):
        rights = [records.correctness(data, 0.75, rng, shared=0.95) for _ in range(2)]
        return cell_results(records.duel(data, rights))[1].standing == "tie"

    assert share(tie) >= 0.9


def test_sixteen_equal_cells_rarely_show_any_difference():
    data = records.dataset(items=1000, repeats=3)

    def all_tie(rng):
        results = cell_results(records.duel(data, [records.correctness(data, 0.75, rng) for _ in range(16)]))
        return all(result.standing == "tie" for result in results[1:])

    assert share(all_tie) >= 0.9


@pytest.mark.parametrize("redrawn", [0, 0.3])
def test_a_five_point_gap_on_a_thousand_nodes_is_found(redrawn):
    data = records.dataset(items=2000, repeats=10, test=0.5)

    def found(rng):
        # Both right, only the first, only the second, neither: they disagree on a fifth.
        own, *fresh = rng.choice(4, (11, 2000), p=[0.675, 0.125, 0.075, 0.125])
        kinds = np.where(rng.random((10, 2000)) < redrawn, fresh, own)
        return cell_results(records.duel(data, [kinds <= 1, kinds % 2 == 0]))[1].standing == "worse"

    assert share(found) >= 0.8


@pytest.mark.parametrize(
    ("split", "items", "accuracy"),
    [("public", 130, 0.7), ("public", 130, 0.97), ("public", 5000, 0.8), ("random", 130, 0.7), ("kfold", 190, 0.85)],
)
def test_the_interval_covers_the_true_accuracy(split, items, accuracy):
    data = records.dataset(items=items, repeats=10, split=split)

    def covered(rng):
        return covers(cell_results(records.duel(data, [records.correctness(data, accuracy, rng)]))[0].test, accuracy)

    assert share(covered) >= 0.9


@pytest.mark.parametrize("split", ["random", "kfold"])
def test_the_interval_covers_a_real_learner_whose_training_sets_overlap(split):
    data = records.dataset(items=150, repeats=10, split=split, classes=2)
    signs, centre = 2 * data.labels - 1, np.full(20, 0.18)

    def learn(rng):
        points = signs[:, None] * centre + rng.normal(size=(150, 20))
        directions = (data.splits == TRAIN) @ (signs[:, None] * points)
        return np.sign(directions @ points.T) == signs, directions / np.linalg.norm(directions, axis=1, keepdims=True)

    truth = np.mean([stats.norm.cdf(learn(np.random.default_rng(-seed))[1] @ centre) for seed in range(-1500, -1000)])
    assert share(lambda rng: covers(cell_results(records.duel(data, [learn(rng)[0]]))[0].test, truth)) >= 0.9


@pytest.mark.parametrize("metric", ["macro_f1", "roc_auc"])
def test_the_interval_covers_the_other_metrics_with_a_rare_class(metric):
    def sample(rng, items=150):
        labels = (rng.random(items) < 0.12).astype(int)
        margin = 2 * labels + rng.normal(size=items) - 1.5
        return scored(labels, (margin > 0).astype(int), metric, margin)

    truth = sample(np.random.default_rng(1000), 200_000).mean
    assert share(lambda rng: covers(sample(rng), truth)) >= 0.9


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "roc_auc"])
def test_an_items_influence_is_what_leaving_it_out_takes_away(metric):
    rng = np.random.default_rng(0)
    labels = rng.integers(2 if metric == "roc_auc" else 4, size=600)
    predicted = np.where(rng.random(600) < 0.6, labels, rng.integers(4, size=600))
    margin = (labels + rng.normal(size=600)).round()
    whole = scored(labels, predicted, metric, margin)
    for item in range(20):
        rest = scored(np.delete(labels, item), np.delete(predicted, item), metric, np.delete(margin, item))
        assert whole.influence[item] == pytest.approx(whole.mean - rest.mean, rel=0.02, abs=2e-6)


@pytest.mark.parametrize("right", [0, 350, 500])
def test_one_repeat_has_wilsons_interval(right):
    found = scored(np.zeros(500, dtype=int), (np.arange(500) >= right).astype(int))
    assert found.interval == pytest.approx(stats.binomtest(right, 500).proportion_ci(method="wilson"), abs=2e-4)


def test_repeating_the_same_answers_does_not_narrow_the_interval():
    right = np.random.default_rng(0).random(130) < 0.7
    once, often = (records.duel(records.dataset(items=130, repeats=n), [np.tile(right, (n, 1))]) for n in (1, 50))
    assert np.count_nonzero(once.datasets["toy"].splits == TEST) == 26
    assert cell_results(often)[0].test.interval == pytest.approx(cell_results(once)[0].test.interval)


def test_one_paired_repeat_is_mcnemars_test():
    labels, items = np.zeros(1000, dtype=int), np.arange(1000)
    a, b = scored(labels, (items < 40).astype(int)), scored(labels, ((items >= 40) & (items < 100)).astype(int))
    assert difference(a, b, paired=True).p == pytest.approx(stats.chi2.sf((60 - 40) ** 2 / 100, 1), rel=0.01)
    assert difference(a, a, paired=True).p == 1


def test_two_items_prove_nothing():
    labels = np.array([0, 1])
    assert difference(scored(labels, labels), scored(labels, 1 - labels), paired=True).p > 0.05


def test_holms_adjustment():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([]) == []
