"""What a model is: a network that is trained by epochs, or a method that is solved in one go."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from gnnsearch.arrays import Arrays
from gnnsearch.data.graph import Graph, Task
from gnnsearch.features.base import Block
from gnnsearch.models.convolution import Convolution
from gnnsearch.options import Registry, Searchable

if TYPE_CHECKING:
    from gnnsearch.models.nn.network import Frame, Network


class Model(Searchable):
    """A classifier of nodes or graphs."""

    trains: ClassVar[bool] = True
    """False if the `train` options have no effect on it."""


@dataclass(frozen=True, kw_only=True)
class Reach:
    """Which rows a network must compute for its output to be right on the items that are asked for.

    Level 0 is the input, and each hop leads to the next level.
    """

    hops: int = 0
    convolution: Convolution = Convolution()  # noqa: RUF009 (it is frozen)
    width: int = 64
    """About the widest hidden row, from which the repeats to train at once are worked out."""
    everywhere: bool = False
    """Every level holds all nodes."""
    normalised: int | None = None
    """The last level with batch norm. In training, that level and those before it hold all nodes."""
    colours: bool = False
    """Nothing random acts on single nodes, so that a graph task may compute nodes of one colour once."""
    fused: bool = True
    """False if the network holds a module without a repeat axis. Its repeats are then trained one at a time."""


class Neural(Model):
    """A model that the training loop fits by gradient descent."""

    select: ClassVar[Literal["metric", "loss"]] = "metric"
    """What makes an epoch the best unless `train.select` says."""

    @abstractmethod
    def reach(self, task: Task) -> Reach: ...

    @abstractmethod
    def network(self, frame: Frame) -> Network:
        """A new network, in its starting state, for the repeats of `frame`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    """What a model is applied to. It holds no labels."""

    graph: Graph
    blocks: Sequence[Block]
    classes: int
    seeds: Sequence[int]
    device: str = "cpu"


class ClosedForm(Model):
    """A model without epochs."""

    trains: ClassVar[bool] = False

    @abstractmethod
    def solve(self, setting: Setting, known: np.ndarray) -> Arrays:
        """Weights of any shape, from int64 [repeats, items] labels that are UNLABELLED but for training items."""

    @abstractmethod
    def probabilities(self, setting: Setting, weights: Arrays) -> np.ndarray:
        """float32 [repeats, items, classes]."""


MODELS: Registry[Model] = Registry("gnnsearch.models")
