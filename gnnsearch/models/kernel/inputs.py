"""Blocks of features as the matrix X, of which a kernel sees only G = X X'."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.errors import NotApplicableError
from gnnsearch.features.base import Block, Drawn, Fixed, Learned
from gnnsearch.models.columns import drawn_table


def input_matrix(blocks: Sequence[Block], nodes: int, seed: int) -> Matrix:
    """float64 [nodes, width]. A table to be learned for each node (`one_hot`) adds I to G, whatever its width."""
    parts: list[Matrix] = []
    for position, block in enumerate(blocks):
        if isinstance(block, Learned):
            raise NotApplicableError("gntk trains nothing, so it cannot fine-tune an encoder; use `encoder: frozen`")
        if isinstance(block, Fixed):
            parts.append(block.values)
        elif block.trainable:
            parts.append(sparse.eye_array(nodes, format="csr"))
        else:
            parts.append(drawn_table(seed, position, nodes, block.width))
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.hstack(parts, dtype=np.float64)
    return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr", dtype=np.float64)


def differs_by_seed(blocks: Sequence[Block]) -> bool:
    return any(isinstance(block, Drawn) and not block.trainable for block in blocks)
