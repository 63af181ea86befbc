"""Trains one configuration with all its repeats."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import TRAIN, UNLABELLED, VAL
from gnnsearch.errors import GnnsearchError, InputError
from gnnsearch.features.base import Block
from gnnsearch.models.base import ClosedForm, Model, Neural, Setting
from gnnsearch.training import sizing
from gnnsearch.training.averaging import margins
from gnnsearch.training.chunk import Chunk, Trial
from gnnsearch.training.history import History, curve
from gnnsearch.training.metrics import score
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.predict import lay_out, network_probabilities
from gnnsearch.training.problem import HeldOut, Problem, Progress
from gnnsearch.training.runtime import fast_arithmetic, in_lanes, out_of_memory, within_memory


class _Scored(NamedTuple):
    probabilities: np.ndarray
    val: np.ndarray
    held_out: HeldOut


class Training(ABC):
    """A trial in progress.

    Its final scores come from the very computation that `predict` runs, so stored weights reproduce them exactly.
    """

    def __init__(self, problem: Problem, setting: Setting) -> None:
        self._problem, self._setting = problem, setting
        self._final: _Scored | None = None

    def advance(self, epoch: int) -> Progress:
        """Trains up to `epoch`. Raises GnnsearchError if training diverges or does not fit in memory."""
        with within_memory(self._setting.device):
            progress = self._advance(epoch)
            if not progress.finished:
                return progress
            self._final = self._final or self._score()
        return replace(progress, val=self._final.val)

    def held_out(self) -> HeldOut:
        """The results on the test items, at each repeat's best epoch so far."""
        held_out = (self._final or self._score()).held_out
        return replace(held_out, curves=self._test_curves(held_out) if self._problem.test_curves else None)

    def probabilities(self) -> np.ndarray:
        """float32 [repeats, items, classes], at each repeat's best epoch so far."""
        return (self._final or self._score()).probabilities

    def _score(self) -> _Scored:
        problem, probabilities = self._problem, self._probabilities()
        if not np.isfinite(probabilities).all():
            raise GnnsearchError("the model's predictions are not finite. Lower train.lr, or scale the features down")
        labels, roles = problem.dataset.labels, (VAL, problem.held_out_role)
        val, test = (score(probabilities, labels, problem.splits, role, problem.metric) for role in roles)
        tested = probabilities[problem.splits == problem.held_out_role]
        held_out = HeldOut(scores=test, predicted=tested.argmax(1).astype(np.int32), margin=margins(tested))
        return _Scored(probabilities, val, held_out)

    @abstractmethod
    def weights(self) -> Arrays:
        """What `predict` needs: every repeat's weights at its best epoch."""

    @abstractmethod
    def _advance(self, epoch: int) -> Progress: ...

    @abstractmethod
    def _probabilities(self) -> np.ndarray: ...

    @abstractmethod
    def _test_curves(self, held_out: HeldOut) -> np.ndarray: ...


class _Solving(Training):
    def __init__(self, problem: Problem, setting: Setting, model: ClosedForm) -> None:
        super().__init__(problem, setting)
        self._model = model
        self._weights: Arrays | None = None

    def weights(self) -> Arrays:
        if self._weights is None:
            known = np.where(self._problem.splits == TRAIN, self._problem.dataset.labels, UNLABELLED)
            self._weights = self._model.solve(self._setting, known)
        return self._weights

    def _advance(self, epoch: int) -> Progress:
        self._final = self._final or self._score()
        val = self._final.val
        return Progress(epoch=1, val=val, finished=True, curves={"val_score": val.mean(keepdims=True)})

    def _probabilities(self) -> np.ndarray:
        return self._model.probabilities(self._setting, self.weights())

    def _test_curves(self, held_out: HeldOut) -> np.ndarray:
        return held_out.scores[:, None].astype(np.float32)


class _Descent(Training):
    def __init__(self, problem: Problem, setting: Setting, model: Neural, options: TrainOptions, lanes: int) -> None:
        super().__init__(problem, setting)
        self._trial = Trial(problem, setting.blocks, model, options, lay_out(setting, model))
        self._histories = [History() for _ in problem.seeds]
        each = sizing.Footprint.of(self._trial)
        sizing.check_fits(each, self._trial.layout.device)
        self._lanes = min(lanes, sizing.most_lanes(self._trial, each))
        self._large = each.batches * len(problem.seeds) > sizing.KEPT_BYTES
        self._chunks: dict[tuple[int, ...], Chunk | None] = dict.fromkeys(map(tuple, sizing.chunks(self._trial, each)))

    def weights(self) -> Arrays:
        return _stacked([history.weights for history in self._histories])

    def _advance(self, epoch: int) -> Progress:
        epoch = max(epoch, 1)
        with fast_arithmetic():
            if self._lanes > 1 and len(self._chunks) > 1:
                in_lanes(partial(self._advance_in_lane, epoch=epoch), list(self._chunks), self._lanes)
            waiting = list(self._chunks)
            while waiting:
                repeats = waiting.pop(0)
                try:
                    self._advance_chunk(repeats, epoch)
                except (MemoryError, RuntimeError) as error:
                    if len(repeats) == 1 or not out_of_memory(error):
                        raise
                    waiting += self._halve(repeats)
        return self._progress()

    def _advance_chunk(self, repeats: tuple[int, ...], epoch: int) -> None:
        histories = {repeat: self._histories[repeat] for repeat in repeats}
        chunk = self._chunks[repeats] = self._chunks[repeats] or Chunk(self._trial, histories)
        chunk.advance(epoch)
        if all(history.finished for history in histories.values()):
            del self._chunks[repeats]
        elif self._large:
            chunk.release()

    def _advance_in_lane(self, repeats: tuple[int, ...], epoch: int) -> None:
        """A chunk that runs out of memory beside others is left to try again alone."""
        try:
            self._advance_chunk(repeats, epoch)
        except (MemoryError, RuntimeError) as error:
            if not out_of_memory(error):
                raise
            self._lanes = 1
            self._restart(repeats)

    def _restart(self, repeats: tuple[int, ...]) -> None:
        """Forgets what the repeats have learned: a step that failed may have been half taken."""
        self._chunks[repeats] = None
        for repeat in repeats:
            self._histories[repeat] = History()

    def _halve(self, repeats: tuple[int, ...]) -> list[tuple[int, ...]]:
        """Starts the repeats again in two chunks."""
        self._restart(repeats)
        del self._chunks[repeats]
        halves = [repeats[: len(repeats) // 2], repeats[len(repeats) // 2 :]]
        self._chunks |= dict.fromkeys(halves)
        return halves

    def _progress(self) -> Progress:
        histories = self._histories
        details = _stacked([history.details for history in histories])
        return Progress(
            epoch=max(history.epochs for history in histories),
            val=np.array([history.best_score for history in histories]),
            finished=not self._chunks,
            curves={name: curve(histories, name).mean(0) for name in histories[0].curves if name != "test_score"},
            details={name: values.mean(0).tolist() for name, values in details.items()},
        )

    def _probabilities(self) -> np.ndarray:
        return network_probabilities(self._setting, self._trial.model, self._trial.layout, self.weights())

    def _test_curves(self, held_out: HeldOut) -> np.ndarray:
        return curve(self._histories, "test_score").astype(np.float32)


def _stacked(each: Sequence[Arrays]) -> Arrays:
    return {name: np.stack([arrays[name] for arrays in each]) for name in each[0]}


def start(
    problem: Problem,
    blocks: Sequence[Block],
    model: Model,
    options: TrainOptions,
    *,
    device: str = "cpu",
    lanes: int = 1,
) -> Training:
    """A trial that has not run an epoch yet. Up to `lanes` of its chunks train side by side, with the same results."""
    dataset = problem.dataset
    for role, word in ((TRAIN, "training"), (VAL, "validation")):
        if not ((problem.splits == role) & (dataset.labels != UNLABELLED)).any(1).all():
            raise InputError(
                f"a split of {dataset.name} has no labelled {word} items; change the sizes under `evaluate`"
            )
    if problem.metric == "roc_auc" and len(dataset.classes) != 2:
        raise InputError(f"roc_auc needs two classes, but {dataset.name} has {len(dataset.classes)}")
    classes = len(dataset.classes)
    setting = Setting(graph=dataset.graph, blocks=blocks, classes=classes, seeds=problem.seeds, device=device)
    if isinstance(model, ClosedForm):
        return _Solving(problem, setting, model)
    assert isinstance(model, Neural)
    with within_memory(device):
        return _Descent(problem, setting, model, options, lanes)
