"""Which items are for training, validation and test in each repeat."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, Dataset, Outline
from gnnsearch.errors import InputError
from gnnsearch.options import Options

Fraction = Annotated[float, Field(gt=0, lt=1)]
SHARES = np.array([0.6, 0.2, 0.2])
INNER_VAL = 0.1
"""The share of a fold's training items, or of a given split's that has no validation items, used for validation."""
ROLE_NAMES = {TRAIN: "training", VAL: "validation", TEST: "test"}


class Column(Options):
    """A split that the user's own table gives."""

    column: str
    """The column or attribute that says `train`, `val` or `test` for each item."""


class SplitOptions(Options):
    """How items are divided into training, validation and test sets."""

    split: Literal["public", "holdout", "random", "kfold"] | Column | None = None
    """`public`: the dataset's own. `holdout`: one test set, with training and validation redrawn in each repeat.
    `random`: all three redrawn. `kfold`: a fold per repeat. `{column: C}`: as that column of your data says.
    The default is `public` if the dataset has such a split and no sizes are given, and otherwise `holdout`."""
    fractions: tuple[Fraction, Fraction, Fraction] | None = None
    """The shares of labelled items for training, validation and test; by default 0.6, 0.2 and 0.2."""
    train_per_class: int | None = Field(None, ge=1)
    """Training items from each class, instead of `fractions`."""
    val: int | None = Field(None, ge=1)
    """The number of validation items, instead of `fractions`."""
    test: int | None = Field(None, ge=1)
    """The number of test items, instead of `fractions`."""
    repeats: int = Field(10, ge=1, le=1000)
    """The seeds, splits or folds that each trial trains on."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fractions and self._counted:
            raise ValueError("give sizes either as fractions or as counts (train_per_class, val, test), not both")
        if self.fractions and sum(self.fractions) > 1 + 1e-6:
            raise ValueError(f"fractions add up to {sum(self.fractions):g}, which is more than 1")
        if self.given and (self.fractions or self._counted):
            raise ValueError("this split comes with the data and takes no sizes; use `holdout` or `random` for those")
        if self.split == "kfold" and (self.fractions or self.test):
            raise ValueError("kfold tests on one fold in `repeats`, so it takes neither fractions nor a test count")
        if self.split == "kfold" and self.repeats < 2:
            raise ValueError("kfold needs at least 2 repeats, which are its folds")
        return self

    @property
    def _counted(self) -> bool:
        return bool(self.train_per_class or self.val or self.test)

    @property
    def given(self) -> bool:
        """Whether the split comes with the data."""
        return self.split == "public" or isinstance(self.split, Column)

    def resolved(self, outline: Outline) -> Self:
        """These options with the defaults for this dataset filled in. Raises InputError if they cannot be met."""
        sized = self.fractions or self._counted
        split = self.split or ("public" if outline.public_splits and not sized else "holdout")
        fractions = tuple(SHARES.tolist()) if split in ("holdout", "random") and not sized else self.fractions
        options = self.model_copy(update={"split": split, "fractions": fractions})
        if not options.given:
            options.sizes(outline.items, outline.classes)
        elif not outline.public_splits:
            raise InputError(
                "this dataset comes with no split; use holdout, random or kfold"
                if split == "public"
                else "a split by column needs your own files, with that column"
            )
        return options

    def sizes(self, labelled: int, classes: int, fold: int | None = None) -> tuple[int, int, int]:
        """The training, validation and test items to draw. `fold` is the size of a kfold repeat's test set."""
        train, val, test = (self.train_per_class or 0) * classes, self.val or 0, self.test or 0
        if self.split == "kfold":
            if labelled < self.repeats:
                raise InputError(f"{self.repeats} folds need more than the {labelled:,} labelled items")
            test = fold or -(-labelled // self.repeats)
            val = val or max(1, round(INNER_VAL * (labelled - test)))
        elif self.fractions:
            val, test = (max(1, round(share * labelled)) for share in self.fractions[1:])
            train = max(1, round(sum(self.fractions) * labelled) - val - test)
        counts = np.array([train, val, test])
        if (omitted := counts == 0).any():
            ends = np.cumsum(SHARES[omitted]) / SHARES[omitted].sum() * (labelled - counts.sum())
            counts[omitted] = np.maximum(1, np.diff(np.round(ends), prepend=0))
            if self.split == "holdout" and self.train_per_class and omitted[2]:
                counts[2] = min(counts[2], max(1, labelled // 2))  # Repeats need others to redraw from.
        train, val, test = counts.tolist()
        if train + val + test > labelled:
            raise InputError(
                f"{train:,} training, {val:,} validation and {test:,} test items are more than the "
                f"{labelled:,} that have a label"
            )
        return train, val, test


def make_splits(dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
    """int8 [repeats, items] of roles. Unlabelled items are unused."""
    return _complete(np.full((options.repeats, len(dataset.labels)), UNUSED, np.int8), dataset, options, seed)


def extend_splits(
    old_splits: np.ndarray, old_ids: Sequence[str] | None, dataset: Dataset, options: SplitOptions, seed: int
) -> np.ndarray:
    """Splits for a changed dataset: an item keeps its roles by id, and items without any fill the sets up to size.

    Without ids, an item's id is its position.
    """
    if len(old_splits) != options.repeats:
        raise InputError(f"the earlier splits have {len(old_splits)} repeats, so {options.repeats} cannot extend them")
    position = {name: index for index, name in enumerate(old_ids or map(str, range(old_splits.shape[1])))}
    earlier = np.array([position.get(name, -1) for name in dataset.ids or map(str, range(len(dataset.labels)))])
    return _complete(np.where(earlier >= 0, old_splits[:, earlier], UNUSED).astype(np.int8), dataset, options, seed)


def _complete(splits: np.ndarray, dataset: Dataset, options: SplitOptions, seed: int) -> np.ndarray:
    """Gives roles, in place, to the labelled items that have none in any repeat."""
    options, labels = options.resolved(dataset.outline), dataset.labels
    labelled, classes = int(np.sum(labels != UNLABELLED)), len(dataset.classes)
    splits[:, labels == UNLABELLED] = UNUSED
    fresh = np.flatnonzero((labels != UNLABELLED) & (splits == UNUSED).all(axis=0))
    rng, *repeat_rngs = np.random.default_rng(seed).spawn(1 + options.repeats)
    if options.given and dataset.public is not None:
        splits[:, fresh] = dataset.public[np.arange(options.repeats) % len(dataset.public)][:, fresh]
    elif options.split == "holdout":
        # Not stratified: if labels chose the test set, test labels would influence training.
        wanted = options.sizes(labelled, classes)[2] - np.sum(splits[0] == TEST)
        splits[:, rng.permutation(fresh)[: max(0, wanted)]] = TEST
    elif options.split == "kfold":
        smallest_first = np.argsort((splits == TEST).sum(axis=1), kind="stable")
        splits[np.resize(smallest_first, len(fresh)), _by_class(fresh, labels, rng)[0]] = TEST
    for number, (split, repeat_rng) in enumerate(zip(splits, repeat_rngs, strict=True), 1):
        if not options.given:
            sizes = options.sizes(labelled, classes, fold=int(np.sum(split == TEST)))
            _draw(split, fresh[split[fresh] == UNUSED], labels, sizes, options.train_per_class, repeat_rng)
        elif not np.any(split == VAL):
            train = _stratified(np.flatnonzero(split == TRAIN), labels, repeat_rng)
            split[train[-max(1, round(INNER_VAL * len(train))) :]] = VAL
        for role, name in ROLE_NAMES.items():
            if not np.any(split == role):
                raise InputError(f"split {number} of {dataset.name} has no labelled {name} item")
    return splits


def _draw(
    split: np.ndarray,
    free: np.ndarray,
    labels: np.ndarray,
    sizes: tuple[int, int, int],
    per_class: int | None,
    rng: np.random.Generator,
) -> None:
    """Fills one repeat's three sets up to `sizes` from the `free` items."""
    wanted = np.maximum(0, np.array(sizes) - np.bincount(split, minlength=4)[TRAIN:])
    if per_class:
        free, rank, size = _by_class(free, labels, rng)
        present = np.bincount(labels[split == TRAIN], minlength=labels.max() + 1)[labels[free]]
        # A class that cannot spare that many keeps half of its members for validation and test.
        chosen = rank < np.where(size + present >= per_class, per_class - present, (size + 1) // 2)
        split[free[chosen]] = TRAIN
        free, wanted[0] = free[~chosen], 0
    order = _stratified(free, labels, rng, cover=not per_class)
    drawn = np.repeat([TRAIN, VAL, TEST], wanted)[: len(order)]
    split[order[: len(drawn)]] = drawn


def _by_class(items: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The items shuffled within each class, with each one's rank in its class and the size of that class."""
    items = rng.permutation(items)
    items = items[np.argsort(labels[items], kind="stable")]
    sizes = np.bincount(labels[items])
    return items, np.arange(len(items)) - (np.cumsum(sizes) - sizes)[labels[items]], sizes[labels[items]]


def _stratified(items: np.ndarray, labels: np.ndarray, rng: np.random.Generator, *, cover: bool = True) -> np.ndarray:
    """A random order in which any stretch has the classes in proportion. With `cover`, one of each comes first."""
    items, rank, size = _by_class(items, labels, rng)
    place = (rank + rng.random(labels.max(initial=0) + 1)[labels[items]]) / size
    return items[np.argsort(place - (cover & (rank == 0)), kind="stable")]
