"""What the training loop asks of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import torch
from torch import Tensor, nn

from gnnsearch.data.graph import UNLABELLED, Graph
from gnnsearch.features.base import Block
from gnnsearch.models.columns import width
from gnnsearch.models.nn.adam import Adam, Group
from gnnsearch.models.nn.foreign import Foreign
from gnnsearch.models.nn.inputs import Inputs
from gnnsearch.models.nn.matmul import NARROW
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.view import View


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """What a network is built for."""

    graph: Graph
    blocks: Sequence[Block]
    classes: int
    repeats: Repeats

    @property
    def width(self) -> int:
        """Columns of input."""
        return width(self.blocks)


@dataclass(frozen=True, eq=False)
class Batch:
    """Each repeat's items, with their labels."""

    view: View
    labels: Tensor
    """int64 [repeats, items], UNLABELLED where `view.items` has padding."""


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """[repeats] means over the items that have a label."""
    if logits.shape[2] < NARROW:  # Softmax is vectorised along the last axis, which had better be the long one.
        each = nn.functional.cross_entropy(logits.mT, labels, ignore_index=UNLABELLED, reduction="none")
    else:
        each = nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.ravel(), ignore_index=UNLABELLED, reduction="none"
        )
    return each.view(labels.shape).sum(1) / (labels != UNLABELLED).sum(1).clamp_(min=1)


class Network(nn.Module):
    """A model for several repeats. Every parameter and buffer has the repeat axis first, and repeats never mix.

    A subclass writes `forward`. One with an update schedule of its own also overrides `groups`, `prepare` or `learn`.
    """

    epochs_alike: ClassVar[bool] = True
    """False if Python decides from epoch to epoch what to compute, so that one epoch cannot be replayed as the next."""

    def __init__(self, frame: Frame, input_dropout: float = 0.0) -> None:
        super().__init__()
        self.repeats = frame.repeats
        self.inputs = Inputs(frame.blocks, frame.graph.num_nodes, frame.repeats, input_dropout)

    def forward(self, view: View) -> Tensor:
        """[repeats, items, classes] logits."""
        raise NotImplementedError

    def materialise(self, view: View) -> None:
        """Creates any weights whose shapes only a first pass can tell."""

    def groups(self, lr: float, weight_decay: float) -> dict[str, Group]:
        """The parameters to train, given the `train` options."""
        return {
            "all": Group([parameter for parameter in self.parameters() if parameter.requires_grad], lr, weight_decay)
        }

    def prepare(self, batch: Batch, optimiser: Adam) -> None:
        """A stage before the first epoch of a node task, on the training nodes."""

    def learn(self, batch: Batch, optimiser: Adam) -> Tensor:
        """Trains on one batch, and returns its [repeats] losses."""
        losses = cross_entropy(self(batch.view), batch.labels)
        optimiser.step(losses)
        return losses

    def take_stock(self) -> None:
        """Called between epochs and after weights are loaded: the only times to read tensors on the host."""

    def curves(self) -> dict[str, Tensor]:
        """[repeats] values to record after every epoch."""
        return {}

    def details(self) -> dict[str, Tensor]:
        """[repeats, ...] values worth showing. They are read at each repeat's best epoch, and averaged."""
        return {}

    def state(self) -> dict[str, Tensor]:
        """The weights and running statistics themselves, not copies, each with the repeat axis."""
        foreign = tuple(f"{name}." for name, module in self.named_modules() if isinstance(module, Foreign))
        return {name: value[None] if name.startswith(foreign) else value for name, value in self.state_dict().items()}

    def keep(self, kept: Sequence[int]) -> None:
        """Forgets all repeats but these."""
        self.repeats.keep(kept)
        index = torch.tensor(kept, device=self.repeats.device)
        for tensor in chain(self.parameters(), self.buffers()):
            tensor.data = tensor.data[index]
