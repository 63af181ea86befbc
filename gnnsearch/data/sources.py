"""Everything that a sweep's `dataset` can be."""

from gnnsearch.data.base import Source
from gnnsearch.data.benchmarks import BENCHMARKS, Benchmark
from gnnsearch.data.generators import CSBM, DCSBM

__all__ = ["BENCHMARKS", "CSBM", "DCSBM", "FILE_SOURCES", "GENERATORS", "Benchmark", "Source"]

GENERATORS: dict[str, type[Source]] = {"csbm": CSBM, "dcsbm": DCSBM}
FILE_SOURCES: dict[str, type[Source]] = {}
