"""The `gnnsearch` command. Commands import what they need themselves, so that `--help` and `check` are quick."""

import gc
import sys
from typing import Annotated

import typer

from gnnsearch import __version__
from gnnsearch.cli import nightly, ntk, pretrain, results, sweeps
from gnnsearch.errors import GnnsearchError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    sweeps.run,
    sweeps.check,
    sweeps.auto,
    nightly.nightly,
    results.predict,
    results.report,
    results.compare,
    results.ui,
    ntk.ntk,
    pretrain.pretrain,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gnnsearch {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Finds which node features, model and settings work best on a graph. Try: gnnsearch run quickstart"""


def main() -> None:
    gc.set_threshold(50_000)  # Importing makes many objects and no garbage.
    try:
        app(prog_name="gnnsearch")
    except GnnsearchError as error:
        print(f"{error.heading}{error}", file=sys.stderr)
        sys.exit(error.exit_status)
    finally:
        gc.freeze()  # Spares the last collection of every imported module, which takes half a second.
