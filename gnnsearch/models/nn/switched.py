"""MPGNN's network and its schedule: the transition matrix and the switch learn in turn with the MLP."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from gnnsearch.models.mpgnn import SATURATION, Mpgnn
from gnnsearch.models.nn.adam import Adam, Group
from gnnsearch.models.nn.diffusion import ScoringNetwork, pagerank
from gnnsearch.models.nn.folds import FOLDS, Folds
from gnnsearch.models.nn.mean_field import centred, mean_field
from gnnsearch.models.nn.network import Batch, Frame, cross_entropy
from gnnsearch.models.nn.view import View

WARM_UP_STEPS = 40
TRANSITION_LR = 0.05
TRANSITION_PENALTY = 0.25
"""Times the squared logits of T, against the summed loss: it keeps T uniform where few labels say little."""
NEIGHBOUR_STEPS, NEIGHBOUR_SHARE = 2, 0.35
"""The non-informative branch trains the MLP mostly on a node's own scores, and by this share through a few steps of
inference. Gradients through all the steps are erratic, and without any the MLP learns nothing from neighbours."""


class SwitchedNetwork(ScoringNetwork):
    """g Z + (1 - g) N + b, where b is the MLP's mean and both branches propagate the rest of its scores."""

    epochs_alike = False

    folds: Folds
    held_out_losses: Tensor
    """[repeats, folds, 3]: the latest calibrated loss of Z, of N and of the scores that entered them."""

    def __init__(self, frame: Frame, options: Mpgnn) -> None:
        super().__init__(frame, options, options.dropout)
        self._frame, self._options, self._epoch = frame, options, 0
        self._bound = SATURATION * options.temperature
        starts = {"learned": options.switch_init, "homophily": self._bound, "noninformative": -self._bound}
        self.switch = nn.Parameter(frame.repeats.full((), starts[options.switch]))
        self.affinity = nn.Parameter(frame.repeats.full((frame.classes, frame.classes), 0))
        self.register_buffer("held_out_losses", frame.repeats.full((FOLDS, 3), 0), persistent=False)
        self.take_stock()

    def take_stock(self) -> None:
        """Notes which branches any repeat still needs. A settled switch never moves again, so a note that is out of
        date costs only a branch with weight 0."""
        gate = self.gate()
        needs = torch.stack([gate > 0, gate < 1, self._undecided()]).any(1)
        self._needs_homophily, self._needs_inference, self._choosing = needs.tolist()

    def _undecided(self) -> Tensor:
        return self.switch.detach().abs() < self._bound

    def gate(self) -> Tensor:
        """[repeats] weights g of the homophily branch."""
        switch = self.switch.detach()
        return torch.where(self._undecided(), (switch / self._options.temperature).sigmoid(), switch > 0)

    def transition(self) -> Tensor:
        """[repeats, classes, classes]: T."""
        return (self.affinity + self.affinity.mT).softmax(2)

    def propagate(self, scores: Tensor, view: View) -> Tensor:
        gate, mean = self.gate()[:, None, None], scores.mean(2, keepdim=True)
        logits, rest = mean, scores - mean
        if self._needs_homophily:
            logits = logits.addcmul(gate, pagerank(rest, view, self.alpha, self.steps))
        if self._needs_inference:
            logits = logits.addcmul(1 - gate, mean_field(rest, self.transition(), view, self.steps))
        return logits

    def groups(self, lr: float, weight_decay: float) -> dict[str, Group]:
        return self.groups_without([self.affinity, self.switch], lr, weight_decay) | {
            "transition": Group([self.affinity], TRANSITION_LR),
            "switch": Group([self.switch], self._options.switch_lr),
        }

    def prepare(self, batch: Batch, optimiser: Adam) -> None:
        """Fits T before the MLP has a say, or both could settle on a matrix of the wrong sign."""
        if not self._needs_inference:
            return
        self.folds = folds = Folds(self._frame, self.inputs.eval(), batch)
        for step in range(WARM_UP_STEPS):
            self._fit_transition(folds.probed[:, step % FOLDS], step % FOLDS, batch.view, optimiser)
        if self._choosing:
            for fold in range(FOLDS):
                self._compare(fold, batch.view)

    def learn(self, batch: Batch, optimiser: Adam) -> Tensor:
        view, fold = batch.view, self._epoch % FOLDS
        self._epoch += 1
        if self._needs_inference:
            with torch.no_grad():
                scores = centred(self.eval().scores(view))
            self._fit_transition(scores, fold, view, optimiser)
        if self._choosing:
            self._compare(fold, view)
            self._fit_switch(optimiser)
        losses = self.train()._mlp_losses(batch)
        optimiser.step(losses, "mlp")
        return losses

    def _fit_transition(self, scores: Tensor, fold: int, view: View, optimiser: Adam) -> None:
        """One step on T, for the loss of N on a held-out fold."""
        folds = self.folds
        inferred = mean_field(folds.evidence(scores, fold), self.transition(), view, self.steps)
        penalty = TRANSITION_PENALTY * (self.affinity + self.affinity.mT).square().sum((1, 2)) / folds.size
        before = self.affinity.detach().clone()
        optimiser.step(folds.loss(*folds.held_out(inferred, fold)) + penalty, "transition")
        # A repeat that has settled on homophily would have skipped this step had it been trained alone.
        self.affinity.data.copy_(torch.where(self.gate()[:, None, None] == 1, before, self.affinity.detach()))

    @torch.no_grad()
    def _compare(self, fold: int, view: View) -> None:
        """Notes how each branch does on a fold. It reads the probes, for the MLP favours the branch that trained it."""
        folds = self.folds
        evidence = folds.evidence(folds.probed[:, fold], fold)
        alike = pagerank(evidence, view, self.alpha, self.steps)
        inferred = mean_field(evidence, self.transition(), view, self.steps)
        losses = [folds.calibrated(*folds.held_out(branch, fold))[0] for branch in (alike, inferred, evidence)]
        self.held_out_losses[:, fold] = torch.stack(losses, 1)

    def _fit_switch(self, optimiser: Adam) -> None:
        """One step towards the branch with the lower held-out loss."""
        alike, inferred, own = self.held_out_losses.mean(1).unbind(1)
        # T was fitted on these folds, which flatters N by about one nat for each free entry. It is charged twice
        # that, since the MLP gains more from being trained through Z. A uniform T costs nothing, and gives `own`.
        classes = self._frame.classes
        inferred = inferred + (classes * (classes + 1) - 2) / self.folds.size
        optimiser.step(self.switch * (alike - inferred.minimum(own)) * self._undecided(), "switch")
        self.switch.data.clamp_(-self._bound, self._bound)

    def _mlp_losses(self, batch: Batch) -> Tensor:
        view, gate = batch.view, self.gate()
        scores = self.scores(view)
        mean = scores.mean(2, keepdim=True)
        rest = scores - mean

        def loss(branch: Tensor) -> Tensor:
            return cross_entropy(view.readout((branch + mean).mT), batch.labels)

        # The mask is drawn even if no repeat needs it, so that a repeat's random stream does not depend on the others.
        dropped, losses = self.dropped(rest, view), torch.zeros_like(gate)
        if self._needs_homophily:
            losses = losses + gate * loss(pagerank(dropped, view, self.alpha, self.steps))
        if self._needs_inference:
            inferred = mean_field(rest, self.transition().detach(), view, min(NEIGHBOUR_STEPS, self.steps))
            losses = losses + (1 - gate) * loss(rest).lerp(loss(inferred), NEIGHBOUR_SHARE)
        return losses

    def curves(self) -> dict[str, Tensor]:
        return {"switch": self.gate()}

    def details(self) -> dict[str, Tensor]:
        return {} if self._options.switch == "homophily" else {"transition": self.transition()}
