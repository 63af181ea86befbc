"""A search in this process, with the product's own ledger and worker but without Ray or MLflow.

For experiments and tests that run hundreds of searches, where starting Ray would be most of the cost.
"""

import math
from pathlib import Path

from gnnsearch.features.base import Context
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.ledger import Ledger
from gnnsearch.search.worker import Worker
from gnnsearch.spec.sweep import load_sweep
from gnnsearch.workflows.console import plain_console
from gnnsearch.workflows.membership import plan_in, write_members
from gnnsearch.workflows.progress import Display
from gnnsearch.workflows.sweeping import earlier_trials


def search_serially(sweep, workspace, changes=None, *, most=math.inf, run=None):
    """Runs or resumes a sweep for at most `most` trials, and returns its record.

    `run(worker, order)` may stand in for the worker, to give reports that were recorded earlier.
    """
    sweep = load_sweep(sweep, changes)
    folder = SweepFolder(Path(workspace, sweep.name))
    plan, members = plan_in(folder, sweep)
    folder.begin(plan, "serial")
    write_members(folder, members)
    run_serially(plan, folder, earlier_trials(plan.sweep), most=most, run=run)
    return folder.read()


def run_serially(plan, folder, earlier=(), *, most=math.inf, run=None):
    """Runs the trials that a begun folder lacks, starting warm from the `earlier` ones."""
    display = Display(plain_console(quiet=True), {cell.name: cell.dataset for cell in plan.cells})
    ledger = Ledger(plan, folder, display, earlier)
    seed, largest = plan.sweep.search.seed, {name: plan.largest(name) for name in plan.problems}
    worker = Worker(plan.problems.get, lambda name, store: Context(store=store, seed=seed, largest=largest[name]))
    while most > 0 and (order := ledger.order()):
        most -= 1
        for report in run(worker, order) if run else worker.run(order, DiskStore()):
            if not ledger.report(order.number, report):
                break
