"""The sections of a sweep file that are not searched."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from gnnsearch.data.graph import Metric
from gnnsearch.data.splits import SplitOptions
from gnnsearch.options import Options
from gnnsearch.training.problem import PaperFigure

MAX_TRIALS = 100_000
DEFAULT_TRIALS = 20


class Evaluate(SplitOptions):
    """How a configuration is scored."""

    test: bool | Annotated[int, Field(ge=1)] | None = None
    """The number of test items, instead of `fractions`; or `false`, which withholds test scores until
    `gnnsearch report --reveal`."""
    reveal: bool = True
    """`false` withholds test scores too, for when `test` is a count."""
    metric: Metric | None = None
    """By default the dataset's usual one, which is accuracy unless it is a benchmark scored otherwise."""
    nested: bool = False
    """Searches each repeat on its own, so that the sampler and scheduler see no other split. `search.trials` then
    counts per repeat, and repeats are not fused."""
    also_report: tuple[PaperFigure, ...] = ()
    """Papers' figures to show beside ours, labelled as such. The two maxima select on test data."""
    ensemble: PositiveInt = 1
    """Scores and predicts with the mean class probabilities of this many of each cell's best trials."""

    @model_validator(mode="before")
    @classmethod
    def _written_out(cls, given: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given.get("test"), bool):
            given = given | {"test": None, "reveal": given["test"] and given.get("reveal", True)}
        if isinstance(given.get("also_report"), str):
            given = given | {"also_report": [given["also_report"]]}
        return given

    @model_validator(mode="after")
    def _one_curve(self) -> Self:
        if self.also_report and self.ensemble > 1:
            raise ValueError("also_report reads one trial's epochs, and an ensemble has none; leave out one of the two")
        return self

    @field_validator("fractions", mode="before")
    @classmethod
    def _three(cls, fractions: Any) -> Any:
        if isinstance(fractions, list) and len(fractions) != 3:
            raise ValueError("expected three shares: training, validation and test")
        return fractions

    @field_validator("test", mode="before")
    @classmethod
    def _a_count(cls, test: Any) -> Any:
        if test is not None and (not isinstance(test, int | float) or not 1 <= test < math.inf):
            raise ValueError("expected a number of test items, or false")
        return int(test) if test and test == int(test) else test


class Search(Options):
    """How configurations are chosen and stopped."""

    method: Literal["grid", "random", "bayes"] = "bayes"
    """`bayes` is Optuna's tree-structured Parzen estimator. No method tries a configuration twice."""
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    """The budget of each cell. By default the whole grid; otherwise 20, or as many as fit in `minutes`."""
    scheduler: Literal["none", "asha", "median"] | None = None
    """Stops weak trials early, by their mean over repeats. By default `asha` with `bayes`, and otherwise `none`."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the sampler, the splits, the repeats and random features."""
    minutes: PositiveFloat | None = None
    """Ends the sweep this long after Ray has started, with the best so far."""
    trial_minutes: PositiveFloat | None = None
    """Fails a trial that takes longer than this."""
    start: tuple[dict[str, Any], ...] = ()
    """Configurations to try first and in full, by flat name, as in `[{features: eigen, features.k: 32}]`.
    A searched option that is left out takes its first value."""
    warm_start: Path | None = None
    """The folder of an earlier sweep. Its best configurations are tried first, and its trials guide `bayes`."""

    def resolved(self) -> Self:
        return self.model_copy(update={"scheduler": self.scheduler or ("asha" if self.method == "bayes" else "none")})


class Resources(Options):
    """What each trial may use."""

    cpus: PositiveFloat = 1
    """Cores per trial."""
    gpus: NonNegativeFloat | None = None
    """GPUs per trial; a fraction shares a card. By default 0.25 if the cluster has any."""
    max_concurrent: PositiveInt | None = None
    """The most trials at once. By default as many as fit."""

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))

    @field_validator("gpus")
    @classmethod
    def _one_card(cls, gpus: float | None) -> float | None:
        if gpus and gpus > 1:
            raise ValueError("a trial trains on one card, so this is at most 1")
        return gpus


class Nightly(Options):
    """How `gnnsearch nightly` judges and keeps its nights."""

    tolerance: float = Field(0.01, ge=0, lt=1)
    """How far the champion's validation score may fall, beyond noise, before it is a regression; a fraction."""
    keep: PositiveInt = 7
    """The latest nights whose weights are kept. Champions' weights and all records are always kept."""


SETTINGS: dict[str, type[Options]] = {
    "evaluate": Evaluate,
    "search": Search,
    "resources": Resources,
    "nightly": Nightly,
}
"""A key that is added to one of these must default to what sweeps did without it, since stored ones get that value."""
