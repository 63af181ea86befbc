"""One sweep from start to finish."""

import math
import shlex
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from gnnsearch.errors import GnnsearchError
from gnnsearch.search.connection import connected, lasting
from gnnsearch.search.folder import SweepFolder, read_record
from gnnsearch.search.ledger import Ledger
from gnnsearch.search.record import SweepRecord, TrialRecord
from gnnsearch.spec.plan import Plan
from gnnsearch.spec.sweep import Sweep, load_sweep
from gnnsearch.tracking.settings import chosen_uri, redacted
from gnnsearch.tracking.tracker import Tracking, tracked
from gnnsearch.workflows.checking import describe_plan
from gnnsearch.workflows.console import plain_console
from gnnsearch.workflows.interrupts import Interrupts, Stopped
from gnnsearch.workflows.membership import plan_in, write_members
from gnnsearch.workflows.progress import Display

if TYPE_CHECKING:
    from gnnsearch.analysis.result import Result


@dataclass(frozen=True, kw_only=True)
class Site:
    """Where a sweep runs, logs and prints."""

    workspace: Path = Path("runs")
    address: str | None = None
    tracking_uri: str | None = field(default=None, repr=False)
    console: Console = field(default_factory=plain_console)
    command: str = field(default_factory=lambda: redacted(shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])))

    def __post_init__(self) -> None:
        object.__setattr__(self, "workspace", lasting(self.workspace.expanduser()))
        chosen_uri(self.workspace, self.tracking_uri)  # A malformed one is refused before anything is stored.


def run(
    sweep: str | Path | Mapping[str, Any],
    *,
    workspace: str | Path = "runs",
    set: Mapping[str, Any] | None = None,
    dataset: Any = None,
    address: str | None = None,
    tracking_uri: str | None = None,
    quiet: bool = False,
) -> "Result":
    """Runs or resumes a sweep, and returns its tables as pandas frames.

    Args:
        sweep: A sweep file, the name of a bundled one, or a file's contents as a dict.
        workspace: The folder for results and for MLflow's database.
        set: Changes to the sweep by dotted key, as in `{"search.trials": 50}`.
        dataset: Replaces the sweep's dataset. As there, it may be a PyG `Data` or dataset, a NetworkX graph, or
            `{"edges": frame, "nodes": frame, "label": column}`.
        address: A Ray cluster to join. By default `RAY_ADDRESS`, or else a private Ray on this machine.
        tracking_uri: An MLflow server. By default `MLFLOW_TRACKING_URI`, or else the workspace's database.
        quiet: Prints nothing.

    Raises:
        InputError: If the sweep or its data cannot be used.
    """
    changes = dict(set or {}) | ({} if dataset is None else {"dataset": dataset})
    site = Site(workspace=Path(workspace), address=address, tracking_uri=tracking_uri, console=plain_console(quiet))
    try:
        return run_sweep(load_sweep(sweep, changes), site)
    except Stopped as stopped:
        raise KeyboardInterrupt(str(stopped)) from None  # A loop over sweeps that catches errors must still stop.


def run_sweep(sweep: Sweep, site: Site) -> "Result":
    folder = SweepFolder(site.workspace / sweep.name)
    earlier = earlier_trials(sweep)
    plan, members = plan_in(folder, sweep)
    with opened(plan, folder, site) as tracking:
        write_members(folder, members)
        stopped = search(plan, folder, site, earlier)
        # Imported late, so that Ray and MLflow start first.
        from gnnsearch.analysis.result import Result
        from gnnsearch.workflows.concluding import conclude, show

        record = folder.read()
        conclude(record, stopped=bool(stopped)).write(folder.path)
    show(record, site.console, site.workspace, tracking)
    if stopped:
        raise Stopped(stopped)
    return Result(record)


@contextmanager
def opened(plan: Plan, folder: SweepFolder, site: Site) -> Iterator[Tracking]:
    """The sweep's folder, locked, begun or resumed, and mirrored to MLflow."""
    try:
        with folder.locked():
            folder.begin(plan, site.command)
            describe_plan(plan, site.console)
            waiting = partial(site.console.print, "The results are saved. Waiting for MLflow to take the last runs.")
            with tracked(site.workspace, folder.path, site.tracking_uri, waiting) as tracking:
                yield tracking
    except OSError as error:
        raise GnnsearchError(
            f"could not write the sweep in {folder.path}: {error}. "
            "Finished trials are saved; put that right, and run the same command again to resume."
        ) from error


def search(plan: Plan, folder: SweepFolder, site: Site, earlier: Sequence[TrialRecord] = ()) -> int | None:
    """Runs the trials that the journal lacks. Returns the signal that stopped it, if one did."""
    datasets = {cell.name: cell.dataset for cell in plan.cells}
    with Interrupts() as interrupts, Display(site.console, datasets) as display:
        ledger = Ledger(plan, folder, display, earlier)
        if not ledger.done:
            with connected(site.address):
                interrupts.listen()
                from gnnsearch.search.tuning import tune_trials

                display.deadline = deadline = time.monotonic() + 60 * (plan.sweep.search.minutes or math.inf)
                tune_trials(plan, ledger, display, lambda: bool(interrupts.received) or time.monotonic() > deadline)
    return interrupts.received


def earlier_trials(sweep: Sweep) -> list[TrialRecord]:
    if sweep.search.warm_start is None:
        return []
    with (sweep.place / "search" / "warm_start").blamed():
        record: SweepRecord = read_record(sweep.search.warm_start)
    return record.trials
