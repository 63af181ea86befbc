"""Networks that are a stack of like layers, with a head on top."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor, nn

from gnnsearch.models.nn.inputs import Input
from gnnsearch.models.nn.layers import BatchNorm, Convolve, Dropout, Linear, Start
from gnnsearch.models.nn.matmul import affine
from gnnsearch.models.nn.network import Frame, Network
from gnnsearch.models.nn.view import View

if TYPE_CHECKING:
    from gnnsearch.models.gin import Gin
    from gnnsearch.models.stacked import Stacked


class Finish(nn.Module):
    """What follows a hidden layer's weights: batch norm, ReLU and dropout, each if asked for."""

    def __init__(self, frame: Frame, columns: int, *, batch_norm: bool, relu: bool = True, dropout: float = 0) -> None:
        super().__init__()
        self.norm = BatchNorm(frame.repeats, columns, relu=relu) if batch_norm else None
        self.dropout = Dropout(frame.repeats, dropout, relu=relu and not batch_norm)

    def forward(self, x: Tensor, view: View, level: int) -> Tensor:
        return self.dropout(x if self.norm is None else self.norm(x, view.census(level)), view.levels[level])


class Head(nn.Module):
    """Class scores from the items' embeddings, through one hidden layer."""

    def __init__(self, frame: Frame, columns: int, dropout: float) -> None:
        super().__init__()
        self.hidden = Linear(frame.repeats, columns, columns)
        self.dropout = Dropout(frame.repeats, dropout, relu=True)
        self.scores = Linear(frame.repeats, columns, frame.classes)

    def forward(self, x: Tensor, view: View) -> Tensor:
        return self.scores(self.dropout(self.hidden(x), view.items))


class Stack(Network):
    """Layers that each take one hop, or none if the model's reach has no hops."""

    def __init__(
        self,
        frame: Frame,
        options: Stacked,
        *,
        root: bool = False,
        start: Start = "linear",
        relu: bool = True,
        columns: int | None = None,
    ) -> None:
        super().__init__(frame, options.input_dropout)
        task, repeats = frame.graph.task, frame.repeats
        self.options, self.propagates = options, options.reach(task).hops > 0
        self.layers, self.finishes = nn.ModuleList(), nn.ModuleList()
        columns = columns or frame.width
        for depth in range(options.layers):
            hidden = depth < options.hidden_layers(task)
            out = options.hidden if hidden else frame.classes
            bias = not (hidden and options.batch_norm)  # Batch norm would take it away again.
            self.layers.append(
                Convolve(repeats, columns, out, bias=bias, start=start, root=root)
                if self.propagates
                else Linear(repeats, columns, out, bias=bias)
            )
            if hidden:
                self.finishes.append(
                    Finish(frame, out, batch_norm=options.batch_norm, relu=relu, dropout=options.dropout)
                )
            columns = out
        self.head = Head(frame, columns, options.dropout) if task == "graph" else None
        self.scores = Linear(repeats, columns, frame.classes) if task == "node" and options.head == "linear" else None

    def forward(self, view: View) -> Tensor:
        x = self.inputs(view)
        for depth, layer in enumerate(self.layers):
            x = self.finish(layer(x, view.hops[depth]) if self.propagates else layer(x), x, view, depth)
        return self.classify(x, view)

    def finish(self, y: Tensor, before: Tensor | Input, view: View, depth: int) -> Tensor:
        """A layer's output, from the product `y` and the output of the layer before."""
        if depth == len(self.finishes):
            return y
        y = self.finishes[depth](y, view, depth + 1 if self.propagates else 0)
        if self.options.residual and depth:
            assert isinstance(before, Tensor)
            return y + (view.hops[depth].keep(before) if self.propagates else before)
        return y

    def classify(self, x: Tensor, view: View) -> Tensor:
        x = view.readout(x, self.options.pool)
        if self.head is not None:
            return self.head(x, view)
        return x if self.scores is None else self.scores(x)


class SkipStack(Stack):
    """Every layer also reads H0, a linear map of the input: S (x + H0), or (1 - alpha) S x + alpha H0."""

    def __init__(self, frame: Frame, options: Stacked, *, relu: bool, alpha: float | None) -> None:
        super().__init__(frame, options, start="glorot", relu=relu, columns=options.hidden)
        self.alpha = alpha
        self.embed = Linear(frame.repeats, frame.width, options.hidden, bias=False, start="glorot")

    def forward(self, view: View) -> Tensor:
        x = first = self.embed(self.inputs(view))
        for depth, (layer, hop) in enumerate(zip(self.layers, view.hops, strict=True)):
            skipped, first = first, hop.keep(first)
            if self.alpha is None:
                y = layer(x + skipped if depth else x, hop)
            else:
                assert isinstance(layer, Convolve)
                y = affine(hop.spread(x).lerp(first, self.alpha), layer.weight, layer.bias)
            x = self.finish(y, x, view, depth)
        return self.classify(x, view)


class GinStack(Network):
    """Each layer sums a node with its neighbours and applies Linear, batch norm, ReLU, Linear, ReLU."""

    def __init__(self, frame: Frame, options: Gin) -> None:
        super().__init__(frame, options.input_dropout)
        repeats, hidden, depths = frame.repeats, options.hidden, range(options.layers)
        self.options = options
        self.sums = nn.ModuleList(
            Convolve(repeats, hidden if depth else frame.width, hidden, bias=not options.batch_norm) for depth in depths
        )
        self.finishes = nn.ModuleList(Finish(frame, hidden, batch_norm=options.batch_norm) for _ in depths)
        self.outputs = nn.ModuleList(Linear(repeats, hidden, hidden) for _ in depths)
        self.head = Head(frame, hidden, options.dropout)

    def forward(self, view: View) -> Tensor:
        x = self.inputs(view)
        for depth, (hop, total, finish, output) in enumerate(
            zip(view.hops, self.sums, self.finishes, self.outputs, strict=True)
        ):
            assert isinstance(output, Linear)
            y = affine(finish(total(x, hop), view, depth + 1), output.weight, output.bias, relu=True)
            x = y + hop.keep(x) if self.options.residual and depth else y
        return self.head(view.readout(x, self.options.pool), view)
