"""The randomness of the repeats that are trained together."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

_LEVELS = 2**16


class Repeats:
    """One stream of random numbers per repeat, so that none depends on which others it is trained with."""

    def __init__(self, seeds: Sequence[int], device: torch.device) -> None:
        self.seeds = list(seeds)
        self.device = device
        self.generators = [np.random.Generator(np.random.SFC64([seed, 1])) for seed in seeds]
        on_host = device.type == "cpu"
        self.on_device = [] if on_host else [torch.Generator(device).manual_seed(seed) for seed in seeds]

    def __len__(self) -> int:
        return len(self.seeds)

    def keep(self, kept: Sequence[int]) -> None:
        self.seeds = [self.seeds[index] for index in kept]
        self.generators = [self.generators[index] for index in kept]
        if self.on_device:
            self.on_device = [self.on_device[index] for index in kept]

    def uniform(self, shape: tuple[int, ...], bound: float) -> Tensor:
        """[repeats, *shape], uniform between -bound and bound."""
        unit = np.stack([generator.random(shape, np.float32) for generator in self.generators])
        return torch.from_numpy(unit).mul_(2 * bound).sub_(bound).to(self.device)

    def full(self, shape: tuple[int, ...], value: float) -> Tensor:
        return torch.full((len(self), *shape), float(value), device=self.device)

    def mask(self, counts: np.ndarray, length: int, rate: float) -> Tensor:
        """float32 [repeats, length]: 0 with probability `rate`, else 1.

        Repeat r draws only its first counts[r] entries. The rest are padding, whose length other repeats decide.
        """
        if not self.on_device:
            return unpacked(self.mask_words(counts, length, rate), 0, length, rate)
        mask = torch.zeros(len(self), length, device=self.device)
        for row, count, generator in zip(mask, counts.tolist(), self.on_device, strict=True):
            row[:count].bernoulli_(1 - rate, generator=generator)
        return mask

    def mask_words(self, counts: np.ndarray, length: int, rate: float) -> np.ndarray:
        """A CPU's `mask` as the raw bits that it is made from, which are far cheaper than torch's Bernoulli numbers."""
        per_word = _per_word(rate)
        words = np.zeros((len(self), -(-length // per_word)), np.uint64)
        for row, count, stream in zip(words, (-(-counts // per_word)).tolist(), self.generators, strict=True):
            row[:count] = stream.bit_generator.random_raw(count)
        return words


def _per_word(rate: float) -> int:
    """The usual rate needs one bit an entry. Any other is met to within 1 in 65,536."""
    return 64 if rate == 0.5 else 4


def unpacked(words: np.ndarray, first: int, length: int, rate: float) -> Tensor:
    """`length` entries of a mask, from entry `first`, which is a multiple of 64."""
    words = words[:, first // _per_word(rate) :]
    if rate == 0.5:
        kept = np.unpackbits(words.view(np.uint8), axis=1, count=length)
    else:
        kept = (words.view(np.uint16)[:, :length] >= min(round(rate * _LEVELS), _LEVELS - 1)).view(np.uint8)
    return torch.from_numpy(kept).float()
