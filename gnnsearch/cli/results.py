"""The commands that read finished sweeps."""

from pathlib import Path
from typing import Annotated

import typer

from gnnsearch.cli import graphs
from gnnsearch.cli.site import RUNS, Workspace

Folder = Annotated[Path, typer.Argument(metavar="SWEEP_DIR", help="A sweep's folder, such as runs/quickstart.")]


def predict(
    folder: Folder,
    output: Annotated[Path, typer.Option(help="The CSV file to write.", dir_okay=False)],
    cell: Annotated[str | None, typer.Option(help="Whose winner to use. Default: the best on validation.")] = None,
    edges: graphs.Edges = None,
    nodes: graphs.Nodes = None,
    id_column: graphs.Id = None,
    label: graphs.Label = None,
    graph: graphs.GraphFile = None,
    tu: graphs.Tu = None,
    dataset: graphs.DatasetName = None,
) -> None:
    """Write the winner's predictions, for the searched graph or a new one."""
    from gnnsearch.workflows.console import plain_console
    from gnnsearch.workflows.predicting import write_predictions

    entry = graphs.dataset_entry(dataset, edges=edges, nodes=nodes, id=id_column, label=label, graph=graph, tu=tu)
    write_predictions(folder, output, cell, entry, plain_console())


def report(
    folder: Folder,
    reveal: Annotated[bool, typer.Option("--reveal", help="Show the test scores that the sweep withheld.")] = False,
) -> None:
    """Write a sweep's tables and report again, and print its results."""
    from gnnsearch.workflows.concluding import report_again
    from gnnsearch.workflows.console import plain_console

    report_again(folder, reveal, plain_console())


def compare(first: Folder, second: Folder) -> None:
    """Show how two sweeps, or two nights, differ."""
    from gnnsearch.analysis import compare as comparing
    from gnnsearch.search.folder import read_record
    from gnnsearch.workflows.console import plain_console

    plain_console().print(comparing.compare(read_record(first), read_record(second)), soft_wrap=False)


def ui(workspace: Workspace = RUNS, port: Annotated[int, typer.Option(min=1, max=65535)] = 5000) -> None:
    """Open the MLflow UI on a workspace, for this machine only."""
    from gnnsearch.tracking.ui import serve

    serve(workspace, port)
