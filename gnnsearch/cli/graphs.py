"""The arguments that name a graph."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gnnsearch.errors import InputError

if TYPE_CHECKING:
    from gnnsearch.data.sources import Source

Edges = Annotated[Path | None, typer.Option(help="An edge list: CSV, TSV, plain text or Parquet.")]
Nodes = Annotated[Path | None, typer.Option(help="A node table with ids, labels and any attributes.")]
Id = Annotated[str | None, typer.Option("--id", help="The node table's id column. Default: the first.")]
Label = Annotated[str | None, typer.Option(help="The column or attribute to predict.")]
GraphFile = Annotated[Path | None, typer.Option("--graph", help="A GraphML, GML or .npz file.")]
Tu = Annotated[Path | None, typer.Option(help="A folder of graphs in the TU format.")]
DatasetName = Annotated[
    str | None,
    typer.Option("--dataset", help="A benchmark, or any dataset as a sweep file writes it: '{csbm: {phi: 1}}'."),
]


def dataset_entry(dataset: str | None = None, **given: Path | str | None) -> Any:
    """What a sweep file would have under `dataset`, or None if no graph was named."""
    from gnnsearch.spec.document import parse_yaml

    entry = {key: str(v.absolute()) if isinstance(v, Path) else v for key, v in given.items() if v is not None}
    kinds = [f"--{kind}" for kind in ("edges", "graph", "tu") if kind in entry] + ["--dataset"] * bool(dataset)
    if len(kinds) > 1:
        raise InputError(f"give one graph, not {' and '.join(kinds)}")
    if entry and kinds in ([], ["--dataset"]):
        raise InputError(f"--{next(iter(entry))} goes with --edges, --graph or --tu")
    return parse_yaml(dataset, "--dataset")[0] if dataset else entry or None


def required(entry: Any) -> Any:
    if entry is None:
        raise InputError("name a graph: --edges F --nodes F, or --graph F, or --tu DIR, or --dataset NAME")
    return entry


def source_of(entry: Any) -> "Source":
    from gnnsearch.spec.datasets import one_source

    return one_source(required(entry))
