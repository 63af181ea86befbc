"""The command to schedule."""

from datetime import date, datetime
from typing import Annotated

import typer

from gnnsearch.cli.site import RUNS, Address, Assignments, SweepFile, TrackingUri, Workspace, site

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
    where = site(workspace, address, tracking_uri)
    from gnnsearch.spec.overrides import parse_assignments
    from gnnsearch.workflows.nightly import load_for_night, run_night

    tonight = day.date() if day else date.today()
    loaded = load_for_night(sweep, parse_assignments(assignments or ()), where, tonight)
    raise typer.Exit(run_night(loaded, where, tonight, accept=accept).exit_status or 0)
