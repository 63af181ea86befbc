"""Users' own files as sources, and the options that say how to read them."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from gnnsearch.data.base import Like, Source
from gnnsearch.data.graph import Dataset
from gnnsearch.errors import InputError
from gnnsearch.options import Options


class Named(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = Field(None, min_length=1)
    """The dataset's name in tables; by default that of the file."""
    directed: bool = False
    """Whether edges keep their direction. By default they are mirrored."""

    def is_directed(self, like: Like | None) -> bool:
        """A new graph is read as the searched one was."""
        return self.directed if like is None else like.schema.get("directed", False)


class Reading(Named):
    """Which columns of a graph's tables mean what. In a table without a header, columns are 1, 2, and so on."""

    label: str | None = None
    """The column or attribute that holds the classes. It may be omitted if there is no other."""
    id: str | None = None
    """The node table's column of ids; by default the first."""
    source: str | None = None
    """The column that edges start from; by default `source`, `src` or `from`, or else the first."""
    target: str | None = None
    """The column that edges lead to; by default `target`, `dst` or `to`, or else the second."""
    weight: str | Literal[False] | None = None
    """The column of edge weights, or `false` for none; by default `weight`, or the third of three without a header."""
    columns: tuple[str, ...] | None = None
    """The attributes to use; by default all but ids, free text and columns that give the label away."""
    split_column: str | None = None
    """The column that gives the split. A sweep sets it from `evaluate.split`."""

    @field_validator("columns", mode="before")
    @classmethod
    def _one_or_many(cls, columns: Any) -> Any:
        return [columns] if isinstance(columns, str | int) else columns


class FileSource(Named, Source):
    @abstractmethod
    def _read(self, like: Like | None) -> Dataset: ...

    def load(self) -> Dataset:
        return self._read(None)

    def load_like(self, schema: dict[str, Any], classes: Sequence[str], *, attributes: bool = True) -> Dataset:
        return self._read(Like(schema, classes, attributes))


class TextSource(Reading, FileSource):
    encoding: str = "utf-8"
    """The encoding of text files, such as `utf-16` or `cp1252`."""

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError as error:
            raise ValueError(str(error)) from error
        return encoding


class EdgeList(TextSource):
    """An edge list and a node table: CSV, TSV, whitespace-separated text or Parquet. Text may be gzipped."""

    edges: Path
    """The edge list."""
    nodes: Path | None = None
    """The node table, with ids, labels and any attributes. Only a graph to predict on can do without."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for tables whose numbers do not tell."""

    @property
    def title(self) -> str:
        return self.name or _stem(self.edges)

    def _read(self, like: Like | None) -> Dataset:
        from gnnsearch.data.own.headers import read_tables
        from gnnsearch.data.own.tables import from_tables

        return from_tables(*read_tables(self), self, self.title, like)


class GraphFile(TextSource):
    """A graph in one file: GraphML, GML or .npz."""

    graph: Path
    """The file, whose ending gives its format."""

    @property
    def title(self) -> str:
        return self.name or _stem(self.graph)

    def _read(self, like: Like | None) -> Dataset:
        ending = Path(self.graph.name.lower().removesuffix(".gz")).suffix
        if ending == ".npz":
            from gnnsearch.data.own.matrices import Npz, from_arrays

            return from_arrays(Npz(self.graph), self, self.title, like)
        if ending not in (".graphml", ".xml", ".gml"):
            raise InputError(
                f"{self.graph} must end in .graphml, .gml or .npz. Give an edge list as `edges`. "
                "Pickles, .pt files among them, are never read; pass such a graph from Python"
            )
        from gnnsearch.data.own.networks import from_networkx, read_gml, read_graphml

        label = self.label or (like and like.read.get("label")) or None
        graph = read_gml(self.graph, self.encoding, label) if ending == ".gml" else read_graphml(self.graph)
        return from_networkx(graph, self, self.title, like, self.graph.name)


class TUFolder(FileSource):
    """A collection of graphs in the TU Dortmund format."""

    tu: Path
    """The folder; it, or its `raw/`, holds `*_A.txt`."""
    split_column: None = None
    """The format has no place for a split."""

    @property
    def title(self) -> str:
        return self.name or (self.tu.parent if self.tu.name == "raw" else self.tu).name

    def _read(self, like: Like | None) -> Dataset:
        from gnnsearch.data.own.finish import finish
        from gnnsearch.data.tu import read_tu

        schema = None if like is None else like.attributes_as("width", "node_labels")
        return finish(read_tu(self.tu, self.title, directed=self.is_directed(like), like=schema), like)


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
