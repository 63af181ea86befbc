"""How well a kernel tells classes apart. Each function takes the kernel among some nodes, and their labels."""

import numpy as np

MEASURES = {
    "zeta": "ζ, the mean entry within a class less the mean entry between classes",
    "relative": "ζ over the mean size of an entry, which does not depend on the kernel's scale",
    "correlation": "the correlation between two different nodes' entry and their being of one class",
    "accuracy": "the accuracy of kernel regression on each node when it is left out",
}
ROUNDING = 1e-11


def separability(kernel: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """ζ counts the diagonal as within a class, as its closed forms do.

    On a sparse graph the diagonal is large whatever the labels are. The correlation leaves it out, so it is about 0
    for shuffled labels, and 1 for a kernel that is constant on blocks.
    """
    same, size = labels[:, None] == labels, float(np.abs(kernel).mean())
    if not size:
        return {"zeta": 0.0, "relative": 0.0, "correlation": 0.0}
    relative = float(kernel.mean(where=same) - kernel.mean(where=~same)) / size
    pairs = np.tri(len(kernel), k=-1, dtype=bool)
    entries = kernel[pairs] / size
    correlation = float(np.corrcoef(entries, same[pairs])[0, 1]) if entries.std() > ROUNDING else 0.0
    return {"zeta": relative * size, "relative": relative, "correlation": correlation}


def left_out_accuracy(kernel: np.ndarray, labels: np.ndarray, ridge: float) -> float:
    """One inverse gives every node's prediction from all the others (Allen's PRESS identity)."""
    targets = (labels[:, None] == np.unique(labels)).astype(float)
    inverse = np.linalg.inv(kernel / (kernel.max() or 1) + ridge * np.eye(len(kernel)))
    outputs = targets - inverse @ targets / inverse.diagonal()[:, None]
    # A node that nothing reaches scores 0 for every class. Rounding must not break that tie in its own label's favour.
    best = outputs >= outputs.max(axis=1, keepdims=True) - ROUNDING
    return float(np.mean((best * targets).sum(axis=1) / best.sum(axis=1)))


def binned(kernel: np.ndarray, bins: int) -> np.ndarray:
    """Means over at most `bins` runs of consecutive nodes, without the diagonal, which would drown the rest."""
    starts = np.unique(np.arange(bins) * len(kernel) // bins)
    sizes = np.diff(starts, append=len(kernel))
    sums = np.add.reduceat(np.add.reduceat(kernel - np.diag(kernel.diagonal()), starts, axis=1), starts)
    counts = np.outer(sizes, sizes) - np.diag(sizes)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
