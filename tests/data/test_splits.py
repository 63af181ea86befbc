from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Dataset, Graph
from gnnsearch.data.splits import SplitOptions, extend_splits, make_splits
from gnnsearch.errors import InputError

DRAWN = ["holdout", "random", "kfold"]


def dataset(sizes=(100, 60, 40), unlabelled=0, public=None):
    labels = np.random.default_rng(1).permutation(np.repeat([*range(len(sizes)), UNLABELLED], [*sizes, unlabelled]))
    return Dataset(
        name="mine",
        graph=Graph(sparse.csr_array((len(labels), len(labels)), dtype=np.float32)),
        labels=labels,
        classes=tuple(map(str, range(len(sizes)))),
        ids=tuple(f"n{index}" for index in range(len(labels))),
        public=public,
    )


def split(data, seed=0, **options):
    return make_splits(data, SplitOptions(**options), seed)


def counts(splits):
    """The distinct numbers of training, validation and test items among the repeats."""
    return {tuple(np.bincount(row, minlength=4)[1:].tolist()) for row in splits}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (120, 40, 40)),
        ({"split": "random", "fractions": (0.1, 0.2, 0.3)}, (20, 40, 60)),
        ({"split": "random", "train_per_class": 5, "val": 30}, (15, 30, 155)),
        ({"train_per_class": 5, "val": 30, "test": 50}, (15, 30, 50)),
        ({"val": 10, "test": 20}, (170, 10, 20)),
        ({"split": "kfold"}, (162, 18, 20)),
        ({"split": "kfold", "repeats": 4, "val": 30}, (120, 30, 50)),
    ],
)
def test_sizes_count_labelled_items_only(options, expected):
    data = dataset(unlabelled=50)
    splits = split(data, **options)
    assert splits.dtype == np.int8
    assert counts(splits) == {expected}
    assert np.all(splits[:, data.labels == UNLABELLED] == UNUSED)
    assert len(np.unique(splits, axis=0)) == len(splits)


@pytest.mark.parametrize("kind", ["random", "kfold"])
def test_every_set_has_the_classes_in_proportion(kind):
    data = dataset()
    for row in split(data, split=kind):
        for role in (TRAIN, VAL, TEST):
            found = np.bincount(data.labels[row == role])
            np.testing.assert_allclose(found, found.sum() * np.array([0.5, 0.3, 0.2]), atol=1.5)


def test_folds_test_each_item_once():
    assert np.all((split(dataset((50, 3, 1)), split="kfold") == TEST).sum(axis=0) == 1)


@pytest.mark.parametrize("kind", DRAWN)
def test_a_rare_class_is_trained_on_unless_it_is_all_test(kind):
    data = dataset((50, 2, 1))
    for row in split(data, split=kind):
        assert set(data.labels[row == TRAIN]) == set(data.labels[row != TEST])


def test_holdout_is_blind_to_its_test_labels():
    data = dataset()
    splits = split(data)
    test = splits[0] == TEST
    assert np.all((splits == TEST) == test)
    np.testing.assert_array_equal(split(replace(data, labels=np.where(test, 0, data.labels))), splits)


@pytest.mark.parametrize("kind", DRAWN)
def test_the_seed_decides(kind):
    first, again, other = (split(dataset(), seed, split=kind) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_public_split_is_the_default_and_is_tiled():
    public = np.resize(np.int8([TRAIN, VAL, TEST]), (2, 200))
    one, two = dataset(public=public[:1]), dataset(public=public)
    np.testing.assert_array_equal(split(one, repeats=3), public[[0, 0, 0]])
    np.testing.assert_array_equal(split(two, repeats=3), public[[0, 1, 0]])
    assert SplitOptions(val=20).resolved(one.outline).split == "holdout"


def test_a_column_without_validation_items_gives_up_some_training_items():
    public = np.resize(np.int8([TRAIN, TEST]), (1, 200))
    splits = split(dataset(public=public), split={"column": "set"})
    assert counts(splits) == {(90, 10, 100)}
    assert np.all((splits == TEST) == (public == TEST))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"split": "public"}, "comes with no split"),
        ({"val": 150, "test": 100}, "more than the 200"),
        ({"split": "kfold", "repeats": 500}, "500 folds"),
        ({"fractions": (0.6, 0.3, 0.3)}, "add up to 1.2"),
        ({"fractions": (0.6, 0.2, 0.2), "val": 5}, "not both"),
        ({"split": "public", "val": 5}, "takes no sizes"),
    ],
)
def test_impossible_splits_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        split(dataset(), **options)


def test_a_given_split_needs_test_items():
    with pytest.raises(InputError, match="no labelled test item"):
        split(dataset(public=np.full((1, 200), TRAIN, np.int8)))


@pytest.mark.parametrize("kind", DRAWN)
def test_a_changed_graph_keeps_its_roles_and_fills_the_sets(kind):
    old, options = dataset(), SplitOptions(split=kind)
    before = make_splits(old, options, 0)
    np.testing.assert_array_equal(extend_splits(before, old.ids, old, options, 7), before)

    kept = np.random.default_rng(0).permutation(200)[:190]
    new = replace(
        dataset((100, 100, 100)),
        labels=np.concatenate([np.arange(110) % 3, old.labels[kept]]),
        ids=(*(f"new{index}" for index in range(110)), *(old.ids[index] for index in kept)),
    )
    after = extend_splits(before, old.ids, new, options, 7)
    np.testing.assert_array_equal(after[:, 110:], before[:, kept])
    for sizes in counts(after):
        np.testing.assert_allclose(sizes, (243, 27, 30) if kind == "kfold" else (180, 60, 60), atol=3)
    assert np.all(after != UNUSED)
    if kind == "holdout":
        assert np.all((after == TEST) == (after[0] == TEST))
    if kind == "kfold":
        assert np.all((after == TEST).sum(axis=0) == 1)
