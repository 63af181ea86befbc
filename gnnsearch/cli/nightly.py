"""The command to schedule."""

from datetime import date, datetime
from typing import Annotated

import typer

from gnnsearch.cli.site import RUNS, Address, Assignments, SweepFile, TrackingUri, Workspace, site
from gnnsearch.cli.sweeps import load

Day = Annotated[
    datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Default: today.")
]
Accept = Annotated[bool, typer.Option("--accept", help="Take a regression as the new normal, and measure from there.")]


def nightly(
    sweep: SweepFile,
    day: Day = None,
    accept: Accept = False,
    workspace: Workspace = RUNS,
    assignments: Assignments = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Search tonight's data, defend the champion, and exit with 3 if it has regressed."""
    loaded = load(sweep, assignments)
    where = site(workspace, address, tracking_uri)
    from gnnsearch.workflows.nightly import run_night

    status = run_night(loaded, where, day.date() if day else date.today(), accept=accept)
    raise typer.Exit(status.exit_status or 0)
