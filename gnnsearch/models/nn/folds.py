"""Scores for the training nodes as if they were new, from probes that never saw their labels.

A network soon knows its training nodes by heart, after which they can no longer tell one prior from another.
"""

import numpy as np
import torch
from torch import Tensor, nn

from gnnsearch.data.graph import UNLABELLED
from gnnsearch.models.nn.adam import Adam, Group
from gnnsearch.models.nn.inputs import Input, Inputs
from gnnsearch.models.nn.layers import Linear
from gnnsearch.models.nn.mean_field import centred
from gnnsearch.models.nn.network import Batch, Frame, cross_entropy
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.rows import Rows
from gnnsearch.models.nn.sparse import on_device
from gnnsearch.models.nn.view import View

FOLDS = 4
LABEL_SCORE = 4.0
"""How far a known label lifts its class above the others."""
PROBE_WIDTH, PROBE_LR, PROBE_WEIGHT_DECAY = 32, 0.02, 5e-4
PROBE_STAGES = (5, 5, 10, 20)
"""Steps between two looks at the held-out loss."""
SCALES = 2 ** np.arange(-4, 3.1, 0.25)
"""The sizes that calibration tries for a branch's scores, as root mean squares."""


class Folds(nn.Module):
    """Each repeat's training nodes, dealt class by class into folds that are held out in turn."""

    fold: Tensor
    """[repeats, 1, nodes]: the fold of each training node, and -1 for the others."""
    known: Tensor
    """[repeats, classes, nodes]: the training labels as scores."""
    probed: Tensor
    """[repeats, folds, classes, nodes]: the calibrated scores of the probe that was trained without each fold."""
    nodes: Tensor
    labels: Tensor
    """[repeats, folds, members]: the folds' nodes and their labels, which are UNLABELLED for padding."""
    prior: Tensor
    """[repeats, classes, 1]: the logarithm of each class's size among the training nodes."""

    def __init__(self, frame: Frame, inputs: Inputs, batch: Batch) -> None:
        super().__init__()
        items, labels = batch.view.items, batch.labels.cpu().numpy()
        label, fold = np.full((2, items.repeats, items.universe), UNLABELLED)
        for repeat, (size, generator) in enumerate(zip(items.sizes, frame.repeats.generators, strict=True)):
            ids = items.ids[repeat, :size]
            label[repeat, ids] = labels[repeat, :size]
            fold[repeat, ids[np.lexsort((generator.random(size), label[repeat, ids]))]] = np.arange(size) % FOLDS
        members = Rows.of([np.flatnonzero(row == k) for row in fold for k in range(FOLDS)], items.universe)
        nodes = members.ids.reshape(items.repeats, FOLDS, -1)
        one_hot = (label[:, None] == np.arange(frame.classes)[:, None]).astype(np.float32)
        arrays = {
            "fold": fold[:, None],
            "known": LABEL_SCORE * (one_hot - 1 / frame.classes),
            "nodes": np.maximum(nodes, 0),
            "labels": np.where(nodes < 0, UNLABELLED, np.take_along_axis(label[:, None], nodes, 2)),
            "prior": np.log1p(one_hot.sum(2, keepdims=True)),
        }
        for name, array in arrays.items():
            self.register_buffer(name, on_device(array, frame.repeats.device), persistent=False)
        self._scales = on_device(SCALES[:, None], frame.repeats.device, np.float32)
        self.register_buffer("probed", self._cross_fit(frame, inputs, batch), persistent=False)

    @property
    def size(self) -> Tensor:
        """[repeats] numbers of training nodes."""
        return (self.labels != UNLABELLED).sum((1, 2))

    def evidence(self, scores: Tensor, fold: int) -> Tensor:
        """The scores, with its probe's on the fold and the labels on the other training nodes."""
        on_training_nodes = torch.where(self.fold == fold, self.probed[:, fold], self.known)
        return centred(torch.where(self.fold < 0, scores, on_training_nodes))

    def held_out(self, scores: Tensor, fold: int) -> tuple[Tensor, Tensor]:
        """The fold's scores and its labels."""
        return scores.gather(2, self.nodes[:, fold, None].expand(-1, scores.shape[1], -1)), self.labels[:, fold]

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """[repeats] cross-entropies of centred scores, to which the classes' sizes are added."""
        return cross_entropy((scores + self.prior).mT, labels)

    @torch.no_grad()
    def calibrated(self, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The lowest loss of any multiple of the scores, and that factor: [repeats] each."""
        real = labels != UNLABELLED
        spread = ((scores.var(1, correction=0) * real).sum(1) / real.sum(1).clamp(min=1)).sqrt().clamp(min=1e-6)
        factors = self._scales / spread
        scaled = (factors[:, :, None, None] * scores + self.prior).flatten(0, 1)
        losses, best = cross_entropy(scaled.mT, labels.repeat(len(factors), 1)).view_as(factors).min(0)
        return losses, factors.gather(0, best[None])[0]

    def _cross_fit(self, frame: Frame, inputs: Inputs, batch: Batch) -> Tensor:
        view, items = batch.view, batch.view.items
        with torch.no_grad():
            everywhere, on_items = inputs(view), inputs(View(view.layout, items, [items], [], None))
        ids = on_device(np.maximum(items.ids, 0), self.fold.device)
        fold = self.fold.gather(2, ids[:, None])
        probes = _Probes(frame.repeats, frame.width, frame.classes)
        self._fit(probes, on_items, fold, batch.labels)
        with torch.no_grad():
            scores = centred(probes(everywhere))
            _, factor = self.calibrated(view.readout(_own_fold(scores, self.fold).mT).mT, batch.labels)
            return factor[:, None, None, None] * scores

    def _fit(self, probes: "_Probes", features: Input | Tensor, fold: Tensor, labels: Tensor) -> None:
        """Leaves each repeat's probes as they were after its best stage."""
        weights: list[Tensor] = list(probes.parameters())
        optimiser = Adam({"probes": Group(weights, PROBE_LR, PROBE_WEIGHT_DECAY)})
        seen = torch.where(fold == torch.arange(FOLDS, device=fold.device)[:, None], UNLABELLED, labels[:, None])
        losses, stages = [], []
        for steps in PROBE_STAGES:
            for _ in range(steps):
                logits = (probes(features) + self.prior[:, None]).flatten(0, 1)
                optimiser.step(cross_entropy(logits.mT, seen.flatten(0, 1)))
            with torch.no_grad():
                losses.append(self.calibrated(_own_fold(probes(features), fold), labels)[0])
                stages.append([weight.clone() for weight in weights])
        best = torch.stack(losses).argmin(0)
        for weight, versions in zip(weights, zip(*stages, strict=True), strict=True):
            weight.data = torch.stack(versions)[best, torch.arange(len(best), device=best.device)]


def _own_fold(scores: Tensor, fold: Tensor) -> Tensor:
    """Each node's scores from the probe of its fold."""
    return scores.take_along_dim(fold.clamp(min=0)[:, None], 1)[:, 0]


class _Probes(nn.Module):
    """A small MLP for each fold, side by side."""

    def __init__(self, repeats: Repeats, columns: int, classes: int) -> None:
        super().__init__()
        self.hidden = Linear(repeats, columns, FOLDS * PROBE_WIDTH)
        self.output = nn.Parameter(repeats.uniform((FOLDS, classes, PROBE_WIDTH), PROBE_WIDTH**-0.5))

    def forward(self, features: Input | Tensor) -> Tensor:
        """[repeats, folds, classes, rows]."""
        return self.output @ self.hidden(features).relu().unflatten(2, (FOLDS, -1)).permute(0, 2, 3, 1)
