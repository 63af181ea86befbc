"""Users' own models."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from gnnsearch.data.graph import Task
from gnnsearch.models.base import Neural, Reach

if TYPE_CHECKING:
    from torch import nn

    from gnnsearch.models.nn.network import Frame, Network


class TorchModel(Neural):
    """Any PyTorch Geometric module, with typed options. Its repeats are trained one after the other."""

    @abstractmethod
    def build(self, in_channels: int, out_channels: int) -> nn.Module:
        """A new module. Torch's generator is seeded for the repeat, here and in training.

        Its `forward` may take `(data)`, `(x)` or `(x, edge_index)`, the last with `edge_weight` and `batch` if it
        names them. It returns `out_channels` logits for each node or, in a graph task, for each graph; there, logits
        for each node are averaged by graph.
        """

    def reach(self, task: Task) -> Reach:
        return Reach(everywhere=True, fused=False)

    def network(self, frame: Frame) -> Network:
        from gnnsearch.models.nn.wrapped import Wrapped

        return Wrapped(frame, self.build(frame.width, frame.classes))
