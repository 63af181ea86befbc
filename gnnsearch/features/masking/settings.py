"""The options of masked pretraining."""

from pydantic import Field

from gnnsearch.options import Options


class Masking(Options):
    """All that a pretrained encoder depends on, besides the graph and the seed."""

    dim: int = Field(512, ge=1, le=16384)
    """The width of the encoder's layers, and so the number of columns."""
    layers: int = Field(2, ge=1, le=16)
    """The encoder's GCN layers."""
    mask_rate: float = Field(0.5, gt=0, lt=1)
    """The share of the nodes whose attributes are hidden in each epoch."""
    input_dropout: float = Field(0.5, ge=0, lt=1)
    """Dropout on the attributes that stay visible."""
    standardize: bool = False
    """Gives all attributes the same variance first. That suits columns in different units, and overrates rare words."""
    gamma: float = Field(3.0, ge=1, le=10)
    """The power of 1 - cosine in the loss. A larger one gives the worst reconstructions more weight."""
    epochs: int = Field(150, ge=1)
    """Steps of Adam, each on the whole graph with a new mask."""
    lr: float = Field(1e-3, gt=0, le=1)
    """The first learning rate, which falls to zero along a cosine."""
    weight_decay: float = Field(2e-4, ge=0, le=1)
    """L2 penalty, added to the gradient."""
