"""The commands that run sweeps."""

from typing import TYPE_CHECKING

from gnnsearch.cli.site import RUNS, Address, Assignments, SweepFile, TrackingUri, Workspace, site
from gnnsearch.errors import GnnsearchError

if TYPE_CHECKING:
    from gnnsearch.search.record import SweepRecord
    from gnnsearch.spec.sweep import Sweep


def run(
    sweep: SweepFile,
    workspace: Workspace = RUNS,
    assignments: Assignments = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Run a sweep, or resume it."""
    loaded = load(sweep, assignments)
    where = site(workspace, address, tracking_uri)
    from gnnsearch.workflows.sweeping import run_sweep

    require_winners(run_sweep(loaded, where).record)


def check(sweep: SweepFile, assignments: Assignments = None) -> None:
    """Validate a sweep, and print its cells and trial counts."""
    from gnnsearch.workflows import checking
    from gnnsearch.workflows.console import plain_console

    checking.check(load(sweep, assignments), plain_console())


def load(sweep: str, assignments: list[str] | None) -> "Sweep":
    from gnnsearch.spec.overrides import parse_assignments
    from gnnsearch.spec.sweep import load_sweep

    return load_sweep(sweep, parse_assignments(assignments or ()))


def require_winners(record: "SweepRecord") -> None:
    from gnnsearch.workflows.concluding import unfinished_cells

    if cells := unfinished_cells(record):
        errors = [trial.error for trial in record.trials if trial.error and trial.cell in cells]
        why = f"The first failure: {errors[0]}" if errors else "Allow more minutes, or run it again to go on."
        raise GnnsearchError(f"no trial finished in {', '.join(cells[:5])}{', ...' * (len(cells) > 5)}. {why}")
