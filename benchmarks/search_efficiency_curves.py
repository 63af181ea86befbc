"""Trains every point of a finite space once, so that searches over it can be replayed in milliseconds."""

import json
import time
from dataclasses import asdict, dataclass

from gnnsearch.features.base import Context
from gnnsearch.features.cache import DiskStore
from gnnsearch.features.inputs import build_inputs
from gnnsearch.files import write_json
from gnnsearch.search.messages import Report
from gnnsearch.spec.plan import make_plan
from gnnsearch.spec.sweep import load_sweep

FORMAT = 1


@dataclass(frozen=True)
class Curve:
    """One configuration, trained until its epochs or its patience ran out."""

    val: list[list[float]]
    """After each epoch, each repeat's best validation score so far."""
    seconds: list[float]
    """After each epoch, the CPU time so far, with that of building the network."""
    test: float

    def reports(self, rungs):
        """What a worker would report."""
        last = len(self.val)
        for epoch in [*(rung for rung in rungs if rung < last), last]:
            yield Report(finished=epoch == last, epoch=epoch, val=self.val[epoch - 1], seconds=self.seconds[epoch - 1])


def trained(problem, blocks, configuration):
    from gnnsearch.training.loop import start  # Replaying needs no torch.

    (model,), (options,) = configuration.model.parts, configuration.train.parts
    began, val, seconds = time.process_time(), [], []
    training = start(problem, blocks, model, options)
    for epoch in range(1, options.epochs + 1):
        progress = training.advance(epoch)
        val.append(progress.val.tolist())
        seconds.append(time.process_time() - began)
        if progress.finished:
            break
    return Curve(val, seconds, float(training.held_out().scores.mean()))


def record(sweep):
    """The curve of each point of a sweep with one cell and fixed features, by the point's key."""
    plan = make_plan(load_sweep(sweep))
    (cell,), (problem,) = plan.cells, plan.problems.values()
    points = list(cell.space.points())
    context = Context(store=DiskStore(), seed=0, largest=plan.largest(cell.dataset))
    blocks = build_inputs(points[0].features.parts, problem.dataset.graph, context).blocks
    trained(problem, blocks, points[0])  # Imports and first calls are not training time.
    return {point.key: trained(problem, blocks, point) for point in points}


def recorded(sweep, folder):
    """The same, from `folder` if it holds a recording of this very sweep."""
    file, about = folder / f"{sweep['dataset']}.json", {"format": FORMAT, "sweep": sweep}
    if not file.exists() or json.loads(file.read_text())["about"] != about:
        write_json(file, {"about": about, "curves": {key: asdict(curve) for key, curve in record(sweep).items()}})
    return {key: Curve(**curve) for key, curve in json.loads(file.read_text())["curves"].items()}
