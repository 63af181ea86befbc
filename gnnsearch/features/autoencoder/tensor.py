"""What the autoencoder reads of a graph, and what it must give back."""

import numpy as np

from gnnsearch.features.topology import inverse


def wavelet_tensor(adjacency: np.ndarray, scales: tuple[float, ...], laplacian: str) -> np.ndarray:
    """Heat kernels exp(-scale L), float32 [graphs, n, n, scales], of symmetric adjacencies [graphs, n, n]."""
    degree = adjacency.sum(axis=2, dtype=np.float64)
    matrix = degree[:, :, None] * np.eye(degree.shape[1]) - adjacency
    if laplacian == "normalized":
        scale = inverse(np.sqrt(degree))
        matrix *= scale[:, :, None] * scale[:, None, :]
    values, vectors = np.linalg.eigh(matrix)
    if laplacian == "combinatorial":
        values *= inverse(values[:, -1:])
    tensor = np.empty((*adjacency.shape, len(scales)), np.float32)
    for channel, time in enumerate(scales):
        kernel = (vectors * np.exp(-time * values.clip(0))[:, None, :]) @ vectors.mT
        tensor[..., channel] = kernel.clip(0)  # Rounding leaves tiny negative entries between distant nodes.
    return tensor


def hop_distances(adjacency: np.ndarray) -> np.ndarray:
    """int16 [graphs, n, n]: the edges on a shortest path; 0 on the diagonal and between components."""
    edges = (adjacency > 0).astype(np.float32)
    distances = np.zeros(adjacency.shape, np.int16)
    seen = frontier = np.broadcast_to(np.eye(adjacency.shape[1], dtype=bool), adjacency.shape)
    for hop in range(1, adjacency.shape[1]):
        frontier = (frontier @ edges > 0) & ~seen
        distances[frontier] = hop
        seen = seen | frontier
    return distances
