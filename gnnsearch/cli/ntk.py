"""The command that measures a graph with the neural tangent kernel."""

import re
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gnnsearch.cli import graphs
from gnnsearch.cli.site import RUNS
from gnnsearch.errors import InputError, unknown

if TYPE_CHECKING:
    from gnnsearch.analysis.ntk import Subject
    from gnnsearch.data.sources import Source
    from gnnsearch.features.base import Feature
    from gnnsearch.models.gntk import Gntk

Listed = Annotated[list[str], typer.Option(metavar="A,B,...", help="The values to compare, with commas between.")]
Measure = Annotated[
    Literal["zeta", "relative", "correlation", "accuracy"] | None,
    typer.Option(help="What the table shows; the CSV has all. Default: correlation, or zeta for a population."),
]


def ntk(
    edges: graphs.Edges = None,
    nodes: graphs.Nodes = None,
    id_column: graphs.Id = None,
    label: graphs.Label = None,
    graph: graphs.GraphFile = None,
    tu: graphs.Tu = None,
    dataset: graphs.DatasetName = None,
    population: Annotated[
        bool, typer.Option("--population", help="Use a dcsbm's expected adjacency, not a sample; alone, of 200 nodes.")
    ] = False,
    features: Annotated[
        str | None, typer.Option(help="As in a sweep file. Default: original, or one_hot without attributes.")
    ] = None,
    norm: Listed = ["row,sym,col,adj"],  # noqa: B006 (typer copies these)
    activation: Listed = ["linear,relu"],  # noqa: B006
    skip: Listed = ["none,pc,alpha"],  # noqa: B006
    layers: Listed = ["1,2,4,8"],  # noqa: B006
    alpha: Annotated[float, typer.Option(help="The input's share with skip alpha.")] = 0.1,
    self_loops: Annotated[bool | None, typer.Option(help="Default: on, but off for a population.")] = None,
    measure: Measure = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the split, as search.seed does.")] = 0,
    output: Annotated[
        Path | None, typer.Option(help="The folder for ntk.csv and ntk.html. Default: runs/ntk/NAME.", file_okay=False)
    ] = None,
) -> None:
    """Show class separability by normalisation, depth, activation and skip, without training."""
    entry = graphs.dataset_entry(dataset, edges=edges, nodes=nodes, id=id_column, label=label, graph=graph, tu=tu)
    source = graphs.source_of({"dcsbm": {"nodes": 200}} if population and entry is None else entry)
    if population and (features or measure == "accuracy"):
        raise InputError("a population has no features to choose and no accuracy; leave out --population to sample it")
    fixed = {"alpha": alpha, "self_loops": not population if self_loops is None else self_loops}
    models = _models(fixed, activation=activation, skip=skip, norm=norm, layers=layers)
    subject = _population(source) if population else _graph(source, features, models, seed)
    name = re.sub(r"\W+", "-", source.title).strip("-")[:100] or "graph"
    folder = output or RUNS / "ntk" / (name + "-population" * population)
    _show(subject, models, measure or ("zeta" if population else "correlation"), folder)


def _models(fixed: dict[str, Any], **listed: list[str]) -> list["Gntk"]:
    """Every combination, with the last option changing fastest."""
    from gnnsearch.models.gntk import Gntk
    from gnnsearch.spec.document import Document, Place

    place = Place(Document({}))
    values = [re.split(r"[,\s]+", ",".join(given).lower().strip(", ")) for given in listed.values()]
    points = (fixed | dict(zip(listed, point, strict=True)) for point in product(*values))
    return list(dict.fromkeys(place.options(Gntk, point) for point in points))


def _feature(written: str) -> "Feature":
    from gnnsearch.features.base import FEATURES
    from gnnsearch.spec.alternatives import as_mapping
    from gnnsearch.spec.document import Document, Place, parse_yaml

    place = Place(Document({})) / "--features"
    given = place.mapping(as_mapping(parse_yaml(written, "--features")[0]))
    if len(given) != 1:
        raise place.error("name one feature, as in one_hot or '{eigen: {k: 16}}'")
    [(name, options)] = given.items()
    if name not in FEATURES:
        raise place.error(unknown("feature", name, FEATURES))
    return place.options(FEATURES[name], place.mapping(options))


def _population(source: "Source") -> "Subject":
    from gnnsearch.analysis.ntk import population_of
    from gnnsearch.data.sources import DCSBM

    if not isinstance(source, DCSBM):
        raise InputError("--population needs a DC-SBM, as in --dataset '{dcsbm: {p: 0.8, q: 0.2}}'")
    return population_of(source)


def _graph(source: "Source", features: str | None, models: list["Gntk"], seed: int) -> "Subject":
    dataset = source.load()
    for model in models:
        model.adapted(dataset.outline)
    feature = _feature(features or ("original" if dataset.outline.attributes else "one_hot"))
    from gnnsearch.analysis.ntk import training_nodes_of

    for note in dataset.notes:
        print(note)
    return training_nodes_of(dataset, feature, seed)


def _show(subject: "Subject", models: list["Gntk"], measure: str, folder: Path) -> None:
    from rich.progress import track

    from gnnsearch.analysis import ntk as analysis
    from gnnsearch.analysis.ntk_measures import MEASURES
    from gnnsearch.analysis.ntk_page import write_heat_maps
    from gnnsearch.analysis.spreadsheet import write_csv
    from gnnsearch.workflows.console import plain_console

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; give another --output") from None
    console = plain_console()
    console.print(f"Graph NTK of {subject.title}")
    pending, quiet = analysis.survey(subject, models), not console.is_terminal
    readings = list(track(pending, "kernels", len(models), console=console, transient=True, disable=quiet))
    table = analysis.readings_table(readings)
    console.print(f"Shown: {MEASURES[measure]}.\n")
    console.print(analysis.by_depth(table, measure), soft_wrap=False)
    if not subject.population:
        console.print(f"\n{analysis.favourite(table)}")
    write_csv(table, folder / "ntk.csv")
    write_heat_maps(subject, readings, measure, folder / "ntk.html")
    console.print(f"\nAll measures: {folder / 'ntk.csv'}\nHeat maps: {folder / 'ntk.html'}")
