"""The `train` section of a sweep file."""

from typing import ClassVar, Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from gnnsearch.data.graph import Outline
from gnnsearch.options import Searchable


class TrainOptions(Searchable):
    """How a model is fitted, with Adam."""

    name: ClassVar[str] = "train"

    lr: PositiveFloat = 0.01
    """Learning rate."""
    weight_decay: NonNegativeFloat = 5e-4
    """L2 penalty, added to the gradient."""
    epochs: PositiveInt = 200
    """The most epochs to run."""
    patience: PositiveInt | None = 50
    """A repeat ends after this many epochs without a better validation result; `null` runs every epoch."""
    select: Literal["metric", "loss"] | None = None
    """What makes an epoch the best: validation `metric` or `loss`. By default the metric, unless the model's method
    says otherwise."""
    batch_size: PositiveInt = 32
    """Graphs in a mini-batch (graph tasks)."""

    def inactive(self, outline: Outline) -> set[str]:
        return {"batch_size"} if outline.task == "node" else set()
