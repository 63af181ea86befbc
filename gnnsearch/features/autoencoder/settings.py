"""The options that decide what a pretrained encoder is."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from gnnsearch.options import Options


class Pretraining(Options):
    """The shape of an encoder, and how it is pretrained."""

    dim: int = Field(20, ge=1, le=1024)
    """The width of the encoding."""
    scales: tuple[Annotated[float, Field(gt=0)], ...] = Field((2.0, 4.0, 8.0, 16.0), min_length=1, max_length=16)
    """The diffusion times of the heat kernels that the encoder reads."""
    laplacian: Literal["combinatorial", "normalized"] = "combinatorial"
    """D - A divided by its largest eigenvalue, or I - D^(-1/2) A D^(-1/2)."""
    hops: tuple[Annotated[int, Field(ge=1, le=1024)], ...] = Field((1, 2, 4, 8, 16), min_length=1, max_length=16)
    """The distances that the decoder must tell for each pair of nodes."""
    target: Literal["within", "exactly"] = "within"
    """Whether a pair counts for a hop length when it is at most that far apart, or exactly that far."""
    mask: Literal["balanced", "random", "none"] = "balanced"
    """The pairs in the loss: equally many near and far ones for each hop length, a uniform sample, or all."""
    mask_cap: int | None = Field(100, ge=1)
    """Half of the most pairs that a mask takes for one graph and hop length; null sets no limit."""
    corpus: Literal["generated", "trees", "sparse", "rings", "clustered", "transductive"] = "generated"
    """The graphs to pretrain on: a mix of four generated families, one of them, or (`transductive`) the dataset's
    own graphs without their labels, test graphs included."""
    epochs: int = Field(15, ge=1)
    """Passes over the corpus of 2,000 graphs."""

    @field_validator("scales", "hops")
    @classmethod
    def _as_a_set(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(sorted(set(values)))
