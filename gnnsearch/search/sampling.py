"""Chooses the next configuration of a cell, and never the same one twice."""

import json
import random
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, Trial, TrialState
from pydantic import ValidationError

from gnnsearch.errors import InputError
from gnnsearch.search.journal import Answers
from gnnsearch.spec.configuration import Configuration
from gnnsearch.spec.dimensions import Choice, Dimension
from gnnsearch.spec.space import Chooser, Question, Space, like

RANDOM_START = 10
"""Trials before the Bayesian model is trusted; fewer with a small budget."""
BAYES_TRIES = 4
NEIGHBOUR_TRIES = (1,) * 10 + (2,) * 10 + (3,) * 10
"""How many options are drawn anew in each try at a point near one that has been tried."""
RANDOM_TRIES = 200
REMEMBERED = 150
"""The estimator's time grows with its history, so it keeps this many of the best trials and of the latest."""


@dataclass(frozen=True, eq=False)
class Proposal:
    configuration: Configuration
    answers: Answers
    asked: Trial | None = None
    """The running trial that keeps the estimator away from this point until its result is in."""
    favoured: bool = False
    """Known to be strong, so it is never stopped for starting slowly."""


class Sampler:
    """Proposes the `first` points that lie in the space, then what the method chooses."""

    def __init__(
        self, space: Space, method: str, *, seed: int, name: str, budget: int, first: Iterable[dict[str, Any]] = ()
    ) -> None:
        self._space, self._method, self._budget = space, method, budget
        self._seed = zlib.crc32(name.encode(), seed)
        self._seen: set[str] = set()
        self._history: list[FrozenTrial] = []
        self._bayes: optuna.Study | None = None
        self._random = optuna.create_study(sampler=optuna.samplers.RandomSampler(self._seed))
        self._chance = random.Random(self._seed)
        self._first = (replace(point, favoured=True) for params in first if (point := self.locate(params)))
        self._rest = self._listed()

    def propose(self) -> Proposal | None:
        """A configuration that has not been proposed or remembered, or None if there is none left."""
        for proposal in self._candidates():
            if proposal and proposal.configuration.key not in self._seen:
                self._seen.add(proposal.configuration.key)
                return proposal
            self.withdraw(proposal)
        return None

    def remember(self, trial: FrozenTrial, key: str | None = None) -> None:
        """Learns from a result. Without its `key` the configuration may still be proposed, as after a warm start."""
        if key:
            self._seen.add(key)
        if self._method == "bayes" and trial.state != TrialState.FAIL:
            self._history.append(trial)
            if len(self._history) > 3 * REMEMBERED:
                older = sorted(self._history[:-REMEMBERED], key=lambda t: (t.state == TrialState.COMPLETE, t.value))
                self._history, self._bayes = older[-REMEMBERED:] + self._history[-REMEMBERED:], None
            elif self._bayes:
                self._bayes.add_trial(trial)

    def withdraw(self, proposal: Proposal | None) -> None:
        """Ends the running trial behind a proposal. The estimator ignores failed ones."""
        if proposal and proposal.asked:
            proposal.asked.study.tell(proposal.asked, state=TrialState.FAIL)

    def locate(self, params: dict[str, Any]) -> Proposal | None:
        """The point with these flat parameters, if it lies in the space."""
        return self._draw(like(params))

    def _candidates(self) -> Iterator[Proposal | None]:
        # Loops, since `yield from` would close the long-lived iterators when this one is dropped.
        for proposal in self._first:
            yield proposal
        if self._method == "bayes":
            for _ in range(BAYES_TRIES):
                yield (favourite := self._ask(self._estimator()))
            # Among lists of choices the estimator soon repeats itself, and a random point would waste what it knows.
            if favourite:
                yield from (self._near(favourite, changes) for changes in NEIGHBOUR_TRIES)
        if self._method != "grid":
            # A resumed search draws the same sequence again, so it has to get past all that it has seen.
            yield from (self._ask(self._random) for _ in range(RANDOM_TRIES + 3 * len(self._seen)))
        for proposal in self._rest:
            yield proposal

    def _listed(self) -> Iterator[Proposal]:
        for point in self._space.points() if self._space.can_list else ():
            if point.key not in self._seen:
                located = self.locate(point.params)  # Fails only where the dataset capped a value.
                yield Proposal(point, located.answers if located else Answers())

    def _estimator(self) -> optuna.Study:
        if self._bayes is None:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                sampler = optuna.samplers.TPESampler(
                    seed=(self._seed + len(self._seen)) % 2**32,
                    n_startup_trials=min(RANDOM_START, max(3, self._budget // 3)),
                    group=True,  # Models each alternative's options jointly.
                    multivariate=True,
                )
            self._bayes = optuna.create_study(direction="maximize", sampler=sampler)
            self._bayes.add_trials(self._history)
        return self._bayes

    def _near(self, point: Proposal, changes: int) -> Proposal | None:
        """The point with some options drawn anew. Another alternative keeps the values that it too can take."""
        names, params = list(point.answers.params), point.configuration.params
        free = self._chance.sample(names, min(changes, len(names)))
        asked = self._random.ask()

        def choose(question: Question) -> Any:
            if question.name not in free and question.flat in params:
                with suppress(InputError):
                    return like(params)(question)
            return _suggested(asked, question)

        return self._proposal(asked, choose)

    def _ask(self, study: optuna.Study) -> Proposal | None:
        asked = study.ask()
        return self._proposal(asked, partial(_suggested, asked))

    def _proposal(self, asked: Trial, choose: Chooser) -> Proposal | None:
        proposal = self._draw(choose)
        if proposal is None:
            asked.study.tell(asked, state=TrialState.FAIL)
        return proposal and Proposal(proposal.configuration, proposal.answers, asked)

    def _draw(self, choose: Chooser) -> Proposal | None:
        answers = Answers()

        def recorded(question: Question) -> Any:
            value = choose(question)
            if question.dimension.size > 1:
                answers.params[question.name] = _plain(value)
                answers.distributions[question.name] = _distribution(question.dimension)
            return value

        with suppress(InputError, ValidationError):
            return Proposal(self._space.draw(recorded), answers)
        return None


def _suggested(asked: Trial, question: Question) -> Any:
    if question.dimension.size == 1:
        return question.dimension.extremes[0]
    value = asked._suggest(question.name, _distribution(question.dimension))
    if not isinstance(question.dimension, Choice):
        return value if question.dimension.step is None else round(value, 12)
    return next(choice for choice in question.dimension.values if _plain(choice) == value)


def _distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choice):
        return CategoricalDistribution([_plain(value) for value in dimension.values])
    if dimension.whole:
        return IntDistribution(int(dimension.min), int(dimension.max), dimension.log, int(dimension.step or 1))
    return FloatDistribution(dimension.min, dimension.max, dimension.log, dimension.step)


def _plain(value: Any) -> Any:
    """Optuna stores scalars only."""
    return value if value is None or isinstance(value, str | int | float) else json.dumps(value, default=str)
