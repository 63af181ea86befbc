"""The command that saves a wavelet encoder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gnnsearch.cli import graphs
from gnnsearch.errors import InputError

if TYPE_CHECKING:
    from gnnsearch.data.graph import Graph
    from gnnsearch.features.autoencoder.settings import Pretraining


def pretrain(
    output: Annotated[Path, typer.Option(help="The file to write, in the safetensors format.", dir_okay=False)],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="OPTION=VALUE", help="An option of `wavelet`, as in mask=random or hops=[1,2]."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the corpus, the weights and the masks.")] = 0,
    edges: graphs.Edges = None,
    graph: graphs.GraphFile = None,
    tu: graphs.Tu = None,
    dataset: graphs.DatasetName = None,
) -> None:
    """Pretrain an encoder for `wavelet: {checkpoint: FILE}`, on generated graphs or on the ones named."""
    entry = graphs.dataset_entry(dataset, edges=edges, graph=graph, tu=tu)
    settings = _settings(assignments or [], own_graphs=entry is not None)
    output = output.expanduser()
    _refuse_other_files(output)
    corpus = None if entry is None else graphs.source_of(entry).load_like({}, ()).graph
    _run(output, settings, seed, corpus)


def _settings(assignments: list[str], *, own_graphs: bool) -> "Pretraining":
    from gnnsearch.features.autoencoder.settings import Pretraining
    from gnnsearch.spec.document import Document, Place
    from gnnsearch.spec.overrides import parse_assignments

    given = ({"corpus": "transductive"} if own_graphs else {}) | parse_assignments(assignments)
    settings = Place(Document({}, places={(): "--set"})).options(Pretraining, given)
    if own_graphs and settings.corpus != "transductive":
        raise InputError(f"give either a graph or --set corpus={settings.corpus}, which is generated")
    return settings


def _refuse_other_files(output: Path) -> None:
    from gnnsearch.features.autoencoder.checkpoint import read_checkpoint

    try:
        if output.exists():
            read_checkpoint(output)
    except InputError:
        raise InputError(f"{output} exists and is not an encoder that may be replaced; give another --output") from None


def _run(output: Path, settings: "Pretraining", seed: int, corpus: "Graph | None") -> None:
    from rich.progress import Progress

    from gnnsearch.features.base import Context, Stage
    from gnnsearch.features.cache import DiskStore
    from gnnsearch.features.wavelet import save_encoder
    from gnnsearch.workflows.console import plain_console

    console = plain_console()
    console.print(f"Pretraining with the mask {settings.mask} on the corpus {settings.corpus}")
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    epochs = bar.add_task("epochs", total=settings.epochs)

    class Watched(DiskStore):
        def progress(self, stage: Stage, done: int, total: int) -> None:
            bar.update(epochs, completed=done)
            if done and not console.is_terminal:
                console.print(f"epoch {done} of {total}")

    with bar:
        curves = save_encoder(output, settings, Context(store=Watched(), seed=seed), corpus)
    for hop in settings.hops:
        if (curve := curves.get(f"accuracy_hop_{hop}")) is None:
            console.print(f"hop {hop}: nothing to tell apart in these graphs")
        else:
            console.print(f"hop {hop}: {curve[curves['val_loss'].argmin()]:.1%} balanced accuracy in validation")
    console.print(f"Saved {output}. In a sweep file, give it as `checkpoint` under `wavelet`.")
