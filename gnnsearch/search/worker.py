"""Runs trials, one after another, in a worker process."""

import copy
import json
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from cachetools import LRUCache

from gnnsearch.data.graph import TEST, VAL
from gnnsearch.errors import GnnsearchError
from gnnsearch.features.base import Context, Store
from gnnsearch.features.inputs import Inputs, build_inputs
from gnnsearch.search.messages import Order, Report
from gnnsearch.search.record import Curve
from gnnsearch.spec.configuration import Configuration
from gnnsearch.training.bundle import bundle
from gnnsearch.training.problem import Problem, Progress

CURVE_POINTS = 40


class Worker:
    """Keeps the latest datasets and features, since training reuses its plans for the same objects."""

    def __init__(
        self,
        load: Callable[[str], Problem],
        context: Callable[[str, Store], Context],
        locate: Callable[[Path], Path] = Path,
    ) -> None:
        self._load = lru_cache(4)(lambda dataset: copy.deepcopy(load(dataset)))  # Torch wants writable memory.
        self._problem = lru_cache(16)(self._narrowed)
        self._context, self._locate = context, locate
        self._inputs: LRUCache[tuple[str, str], Inputs] = LRUCache(4)

    def run(self, order: Order, store: Store) -> Iterator[Report]:
        """A report at each rung and at the end. An error is a report too, so the process lives on."""
        began = time.monotonic()
        try:
            for report in self._train(order, store):
                yield replace(report, seconds=time.monotonic() - began, host=socket.gethostname())
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, GnnsearchError) else f"{type(error).__name__}: {error}"
            yield Report(error=reason[:2000], seconds=time.monotonic() - began, host=socket.gethostname())

    def _train(self, order: Order, store: Store) -> Iterator[Report]:
        from gnnsearch.training.loop import start  # The driver imports this module, and has no use for torch.

        configuration = Configuration.from_json(order.configuration).relocated(self._locate)
        features, (model,), (options,) = (
            configuration.features.parts,
            configuration.model.parts,
            configuration.train.parts,
        )
        problem, context = self._problem(order.dataset, order.repeat), self._context(order.dataset, store)
        graph, key = problem.dataset.graph, (order.dataset, configuration.features.identity)
        if key not in self._inputs:
            self._inputs[key] = build_inputs(features, graph, context)
        inputs = self._inputs[key]
        training = start(problem, inputs.blocks, model, options, device=context.device, lanes=order.lanes)
        for epoch in [*(rung for rung in order.rungs if rung < options.epochs), options.epochs]:
            progress = training.advance(epoch)
            report = _report(progress)
            if progress.finished:
                leads = fmean(report.val) >= order.bar
                arrays = bundle(training.weights(), features, inputs, graph.task) if leads else None
                held_out, validation = training.held_out(), None
                if order.averaged:
                    found = training.probabilities()
                    held_out = replace(held_out, probabilities=found[problem.splits == TEST])
                    validation = found[problem.splits == VAL]
                yield replace(report, held_out=held_out, validation=validation, bundle=arrays)
                return
            yield report

    def _narrowed(self, dataset: str, repeat: int | None) -> Problem:
        problem = self._load(dataset)
        if repeat is None:
            return problem
        return replace(problem, splits=problem.splits[repeat : repeat + 1], seeds=problem.seeds[repeat : repeat + 1])


def _report(progress: Progress) -> Report:
    if not np.isfinite(progress.val).all():
        raise GnnsearchError("the validation score is undefined; roc_auc needs both classes in every validation set")
    details: dict[str, Any] = json.loads(json.dumps(progress.details))
    curves = {name: _thinned(curve) for name, curve in progress.curves.items()}
    return Report(
        finished=progress.finished, epoch=progress.epoch, val=progress.val.tolist(), curves=curves, details=details
    )


def _thinned(curve: np.ndarray) -> Curve:
    """Points that lie closer together at the start, where curves change fastest."""
    places = np.unique(np.round(np.linspace(0, 1, CURVE_POINTS) ** 1.5 * (len(curve) - 1)).astype(int))
    return [(int(i) + 1, float(f"{curve[i]:.5g}")) for i in places if len(curve) and np.isfinite(curve[i])]
