"""Repeats that are trained as one network."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, VAL
from gnnsearch.errors import GnnsearchError
from gnnsearch.features.base import Block
from gnnsearch.models.base import Neural
from gnnsearch.models.nn.adam import Adam
from gnnsearch.models.nn.layout import Layout
from gnnsearch.models.nn.network import Batch, Frame, cross_entropy
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.training import capture
from gnnsearch.training.batches import labelled, mini_batches, scoring_views
from gnnsearch.training.history import History
from gnnsearch.training.metrics import METRICS
from gnnsearch.training.options import TrainOptions
from gnnsearch.training.problem import Problem
from gnnsearch.training.runtime import GlobalRandomness


@dataclass(frozen=True, eq=False)
class Trial:
    """What all the chunks of a trial share."""

    problem: Problem
    blocks: Sequence[Block]
    model: Neural
    options: TrainOptions
    layout: Layout

    @property
    def self_contained(self) -> bool:
        """Whether the network is known to keep its state in its own tensors, and to draw only from its repeats."""
        return self.layout.reach.fused and type(self.model).__module__.startswith("gnnsearch.models.")

    @property
    def replayable(self) -> bool:
        """Whether its epochs may be captured. Those of a graph task have other shapes each time."""
        return capture.available(self.layout.device) and self.self_contained and self.layout.graph.task == "node"

    def items(self, repeat: int, role: int) -> np.ndarray:
        return np.flatnonzero((self.problem.splits[repeat] == role) & (self.problem.dataset.labels != UNLABELLED))


class _Data:
    """The batches of some repeats, and the replay of an epoch on them if they have one."""

    def __init__(self, trial: Trial, repeats: Sequence[int], steady_input: bool, replay: capture.Replay | None) -> None:
        self._trial, self._repeats, self._labels = trial, repeats, trial.problem.dataset.labels
        self._train = self._choices(TRAIN)
        self.val, self.replay = self._scored(VAL), replay
        self.full_batch = None
        if trial.layout.graph.task == "node":
            self.full_batch = labelled(trial.layout.view(self._train, training=True), self._labels)
            if steady_input and replay is None:  # A replay would read the product of the epoch before its capture.
                self.full_batch.view.alternate_with(self.val[0].view)

    def _choices(self, role: int) -> list[np.ndarray]:
        return [self._trial.items(repeat, role) for repeat in self._repeats]

    def _scored(self, role: int) -> list[Batch]:
        return [labelled(view, self._labels) for view in scoring_views(self._trial.layout, self._choices(role))]

    @cached_property
    def test(self) -> list[Batch]:
        return self._scored(TEST)

    def epoch(self, shufflers: Sequence[np.random.Generator]) -> Iterator[Batch]:
        if self.full_batch is not None:
            yield self.full_batch
        else:
            trial = self._trial
            yield from mini_batches(trial.layout, self._train, shufflers, trial.options.batch_size, self._labels)


class Chunk:
    """Trains some repeats in step, writing to their histories. A repeat that has finished is no longer computed."""

    def __init__(self, trial: Trial, histories: dict[int, History]) -> None:
        self._trial, self._running = trial, dict(histories)
        dataset, device = trial.problem.dataset, trial.layout.device
        seeds = [trial.problem.seeds[repeat] for repeat in histories]
        self._shufflers = [np.random.default_rng([seed, 2]) for seed in seeds]
        self._seeded = nullcontext if trial.self_contained else GlobalRandomness(seeds[0], device).active
        self._epoch = 0
        repeats = Repeats(seeds, device)
        frame = Frame(graph=dataset.graph, blocks=trial.blocks, classes=len(dataset.classes), repeats=repeats)
        with self._seeded():
            self._network = trial.model.network(frame)
            # A captured epoch keeps its memory to itself, which defeats splitting a trial into chunks.
            whole_trial = len(histories) == len(trial.problem.seeds)
            self._replays = trial.replayable and whole_trial and self._network.epochs_alike
            self._data: _Data | None = self._new_data()
            self._network.materialise(self._data.val[0].view)
        self._optimiser = Adam(self._network.groups(trial.options.lr, trial.options.weight_decay))

    def advance(self, epoch: int) -> None:
        with self._seeded():
            while self._running and self._epoch < epoch:
                self._data = data = self._data or self._new_data()
                if self._epoch == 0 and data.full_batch is not None:
                    self._network.prepare(data.full_batch, self._optimiser)
                self._epoch += 1
                self._record(data.replay.run(partial(self._run, data)) if data.replay else self._run(data))
                self._drop_finished()
                self._network.take_stock()

    def release(self) -> None:
        """Frees what the next `advance` can build again."""
        self._data = None

    def _new_data(self) -> _Data:
        replay = capture.Replay(self._network.repeats.on_device) if self._replays else None
        return _Data(self._trial, list(self._running), self._network.inputs.steady, replay)

    def _run(self, data: _Data) -> dict[str, Tensor]:
        """One epoch, in which the host never waits for the device."""
        return {"train_loss": self._train(data)} | self._evaluate(data)

    def _train(self, data: _Data) -> Tensor:
        self._network.train()
        losses, sizes = [], []
        for batch in data.epoch(self._shufflers):
            losses.append(self._network.learn(batch, self._optimiser).detach())
            sizes.append(batch.labels)
        if len(losses) == 1:
            return losses[0]
        counts = torch.stack([(labels != UNLABELLED).sum(1) for labels in sizes])
        return (torch.stack(losses) * counts).sum(0) / counts.sum(0)

    @torch.no_grad()
    def _evaluate(self, data: _Data) -> dict[str, Tensor]:
        self._network.eval()
        metric = METRICS[self._trial.problem.metric]
        val = self._logits(data.val)
        values = {"val_loss": cross_entropy(*val), "val_score": metric(*val)} | self._network.curves()
        if self._trial.problem.test_curves:
            values["test_score"] = metric(*self._logits(data.test))
        return values

    def _logits(self, batches: list[Batch]) -> tuple[Tensor, Tensor]:
        logits, labels = [self._network(batch.view) for batch in batches], [batch.labels for batch in batches]
        return (logits[0], labels[0]) if len(batches) == 1 else (torch.cat(logits, 1), torch.cat(labels, 1))

    @torch.no_grad()
    def _record(self, values: dict[str, Tensor]) -> None:
        options = self._trial.options
        select = options.select or self._trial.model.select
        # This is where the host waits for the device: at the end of the epoch.
        table = torch.stack([value.double() for value in values.values()], 1).cpu().numpy()
        if not np.isfinite(table[:, :2]).all():
            raise GnnsearchError(
                f"training diverged: the loss is not finite in epoch {self._epoch}. "
                "Lower train.lr, or scale the features down"
            )
        best = [
            (position, history)
            for position, (history, row) in enumerate(zip(self._running.values(), table.tolist(), strict=True))
            if history.record(dict(zip(values, row, strict=True)), select, options.epochs, options.patience)
        ]
        if best:
            weights, details = _on_host(self._network.state()), _on_host(self._network.details())
            for position, history in best:
                history.weights = {name: np.array(value[position]) for name, value in weights.items()}
                history.details = {name: np.array(value[position]) for name, value in details.items()}

    def _drop_finished(self) -> None:
        kept = [position for position, history in enumerate(self._running.values()) if not history.finished]
        if len(kept) == len(self._running):
            return
        self._running = {repeat: history for repeat, history in self._running.items() if not history.finished}
        self._data = None
        if kept:
            self._shufflers = [self._shufflers[position] for position in kept]
            self._network.keep(kept)
            self._optimiser.keep(torch.tensor(kept, device=self._trial.layout.device))


def _on_host(tensors: dict[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
