"""Blocks of features as the arrays that models read."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gnnsearch.arrays import Matrix
from gnnsearch.features.base import Block, Fixed


def width(blocks: Sequence[Block]) -> int:
    return sum(block.values.shape[1] if isinstance(block, Fixed) else block.width for block in blocks)


def drawn_table(seed: int, position: int, nodes: int, columns: int) -> np.ndarray:
    """float32 [nodes, columns]: what a repeat draws for the Drawn block at `position` among the blocks."""
    return np.random.default_rng([seed, 3, position]).standard_normal((nodes, columns), np.float32)


def side_by_side(matrices: Sequence[Matrix]) -> Matrix:
    """The matrices' columns together, dense or sparse: whichever multiplies faster."""
    nodes, columns = matrices[0].shape[0], sum(matrix.shape[1] for matrix in matrices)
    stored = sum(matrix.size if isinstance(matrix, np.ndarray) else matrix.nnz for matrix in matrices)
    # A stored entry of a sparse matrix costs about as much as four dense ones, and a row as sixteen.
    if 4 * stored + 16 * nodes < nodes * columns:
        return sparse.hstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    dense = [matrix if isinstance(matrix, np.ndarray) else matrix.toarray() for matrix in matrices]
    return dense[0] if len(dense) == 1 else np.hstack(dense)


def fixed_columns(blocks: Sequence[Block]) -> Matrix | None:
    """All the columns that repeats share. Models read these first, then the other blocks in their order."""
    matrices = [block.values for block in blocks if isinstance(block, Fixed)]
    return side_by_side(matrices) if matrices else None
