"""Everything that a sweep's `dataset` can be."""

from gnnsearch.data.base import Source
from gnnsearch.data.benchmarks import BENCHMARKS, Benchmark
from gnnsearch.data.generators import CSBM, DCSBM
from gnnsearch.data.user import EdgeList, GraphFile, TUFolder

__all__ = [
    "BENCHMARKS",
    "CSBM",
    "DCSBM",
    "FILE_SOURCES",
    "GENERATORS",
    "Benchmark",
    "EdgeList",
    "GraphFile",
    "Source",
    "TUFolder",
]

GENERATORS: dict[str, type[Source]] = {"csbm": CSBM, "dcsbm": DCSBM}
FILE_SOURCES: dict[str, type[Source]] = {"edges": EdgeList, "graph": GraphFile, "tu": TUFolder}
