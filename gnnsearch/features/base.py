"""What a feature is, and what it hands to training."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from pydantic import Field

from gnnsearch.arrays import Arrays, Matrix, digest, from_json
from gnnsearch.data.graph import Graph, Outline, Task
from gnnsearch.options import Registry, Searchable

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True, eq=False)
class Fixed:
    """Columns that all repeats share: float32 [nodes, width], dense or sparse."""

    values: Matrix


@dataclass(frozen=True)
class Drawn:
    """A table of N(0, 1) entries, [nodes, width], that training draws for each repeat from that repeat's seed."""

    width: int
    trainable: bool


@dataclass(frozen=True, eq=False)
class Learned:
    """Columns from a network that is trained with the model. Each repeat has a copy of its own."""

    width: int
    make: Callable[[], torch.nn.Module]
    """Returns a new module, in its starting state. It maps int64 [b] indices of graphs (always [0] in a node task)
    to [their nodes in that order, width]. Its `state_dict` holds weights only, nothing of the graph."""


Block: TypeAlias = Fixed | Drawn | Learned


@dataclass(frozen=True)
class Stage:
    """A computation worth doing once per cluster, named by all that its result depends on."""

    name: str
    params: Mapping[str, Any]
    """JSON: the graph's digest, the options, the seed if it is random, and a version."""

    @property
    def key(self) -> str:
        return f"{self.name}-{digest({'params': from_json(dict(self.params))})}"


class Store(Protocol):
    """Remembers the results of stages."""

    def fetch(self, stage: Stage, compute: Callable[[], Arrays]) -> Arrays:
        """The stored result, or that of `compute`, which is then stored. Treat it as read-only.

        A stage that trains a network includes float [epochs] curves named `history/...`, which MLflow and the
        report show.
        """

    def progress(self, stage: Stage, done: int, total: int) -> None:
        """Called by a long `compute` now and then, for the progress display."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that a feature may depend on besides its options and the graph."""

    store: Store
    seed: int = 0
    device: str = "cpu"
    largest: Mapping[str, float] = field(default_factory=dict)
    """The largest value that the sweep gives each numeric option, as in {"eigen.k": 128}."""


# The options of every feature. They cannot apply to columns that change during training.
SMOOTHING = frozenset({"smooth", "smooth_alpha", "unit_rows"})


class Feature(Searchable):
    """Columns of input for every node, computed without labels."""

    smooth: int = Field(0, ge=0, le=100)
    """Steps of personalised PageRank that spread the columns over the graph before training."""
    smooth_alpha: float = Field(0.1, ge=0, lt=1)
    """The share of a node's own values that each smoothing step restores."""
    unit_rows: bool = False
    """Scales each node's row to unit length, after any smoothing."""

    def transfers(self, task: Task) -> bool:
        """Whether the columns mean the same on another graph, so that a model trained on them can predict there."""
        return True

    def inactive(self, outline: Outline) -> set[str]:
        return set() if self.smooth else {"smooth_alpha"}

    def fit(self, graph: Graph, context: Context) -> Arrays:
        """What must stay the same on a new graph, such as bucket cut points. It is stored with the winner."""
        return {}

    @abstractmethod
    def compute(self, graph: Graph, fitted: Arrays, context: Context) -> Block:
        """The columns for `graph`, given what `fit` returned for the searched graph."""


FEATURES: Registry[Feature] = Registry("gnnsearch.features")
