"""The commands that run sweeps."""

from typing import TYPE_CHECKING, Annotated

import typer

from gnnsearch.cli import graphs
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


def auto(
    edges: graphs.Edges = None,
    nodes: graphs.Nodes = None,
    id_column: graphs.Id = None,
    label: graphs.Label = None,
    graph: graphs.GraphFile = None,
    tu: graphs.Tu = None,
    dataset: graphs.DatasetName = None,
    minutes: Annotated[float, typer.Option(help="How long to search.")] = 5,
    name: Annotated[str | None, typer.Option(help="The sweep's name. Default: the graph's.")] = None,
    workspace: Workspace = RUNS,
    assignments: Assignments = None,
    address: Address = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Search features and models on a graph, with no sweep file."""
    entry = graphs.dataset_entry(dataset, edges=edges, nodes=nodes, id=id_column, label=label, graph=graph, tu=tu)
    where = site(workspace, address, tracking_uri)
    from gnnsearch.spec.overrides import parse_assignments
    from gnnsearch.workflows.automatic import design_sweep, write_sweep
    from gnnsearch.workflows.sweeping import run_sweep

    sweep, seen = design_sweep(graphs.required(entry), name, minutes, parse_assignments(assignments or ()))
    where.console.print(f"{seen}\nThe search is written out in {write_sweep(sweep, workspace)}")
    require_winners(run_sweep(sweep, where).record)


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
