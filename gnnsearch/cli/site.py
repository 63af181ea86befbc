"""The arguments of every command that runs a sweep."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gnnsearch.tracking.settings import redacted

if TYPE_CHECKING:
    from gnnsearch.workflows.sweeping import Site

SweepFile = Annotated[str, typer.Argument(help="A sweep file, or the name of a bundled one such as quickstart.")]
Workspace = Annotated[Path, typer.Option(help="The folder for results and MLflow's database.", file_okay=False)]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Changes the sweep, as in search.trials=50.")
]
Address = Annotated[str | None, typer.Option(help="A Ray cluster to join: HOST:PORT, or auto. Default: RAY_ADDRESS.")]
TrackingUri = Annotated[str | None, typer.Option(help="An MLflow server. Default: MLFLOW_TRACKING_URI.")]
RUNS = Path("runs")


def site(workspace: Path, address: str | None, tracking_uri: str | None) -> "Site":
    if tracking_uri and redacted(tracking_uri) != tracking_uri:
        _restart_without(tracking_uri)
    from gnnsearch.workflows.sweeping import Site

    return Site(workspace=workspace, address=address, tracking_uri=tracking_uri)


def _restart_without(uri: str) -> None:
    """Moves a URI with a credential to the environment, since Ray records the command line and `ps` shows it."""
    words = [word for word in sys.orig_argv if word not in ("--tracking-uri", uri, f"--tracking-uri={uri}")]
    os.execve(sys.executable, [sys.executable, *words[1:]], os.environ | {"MLFLOW_TRACKING_URI": uri})
