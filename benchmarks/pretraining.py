"""Times the wavelet encoder's pretraining with each mask, and scores it on graphs that it has not seen.

    python benchmarks/pretraining.py [--masks balanced random none] [--seed 0]

The graphs come from NetworkX's generators, not from those of the corpus.
"""

import argparse
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np

from gnnsearch.arrays import unnest
from gnnsearch.features.autoencoder.network import Autoencoder, load_weights
from gnnsearch.features.autoencoder.pretraining import Corpus, evaluate
from gnnsearch.features.autoencoder.settings import Pretraining
from gnnsearch.features.base import Context
from gnnsearch.features.cache import DiskStore
from gnnsearch.features.wavelet import pretrain

HOPS = (1, 2, 4, 8)


def unseen_graphs(count: int = 600) -> list[np.ndarray]:
    """Uniform random trees, the same with extra edges, and rings with shortcuts, of 10 to 30 nodes."""
    rng = np.random.default_rng(12345)
    graphs = []
    for index in range(count):
        size, seed = int(rng.integers(10, 31)), int(rng.integers(2**31))
        graph = nx.cycle_graph(size) if index % 3 == 2 else nx.random_labeled_tree(size, seed=seed)
        if index % 3:
            missing = np.array(list(nx.non_edges(graph)))
            graph.add_edges_from(rng.choice(missing, rng.integers(2, 7), replace=False).tolist())
        graphs.append(nx.to_numpy_array(graph))
    return graphs


def measure(settings: Pretraining, seed: int) -> tuple[float, list[float]]:
    """The processor seconds that pretraining takes from a cold cache, and the balanced accuracy at each of HOPS."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        arrays = pretrain(settings, Context(store=DiskStore(Path(folder)), seed=seed))
        seconds = time.process_time() - start
    network = Autoencoder(len(settings.scales), settings.dim, len(settings.hops), seed)
    load_weights(network.encoder, unnest("encoder", arrays))
    load_weights(network.decoder, unnest("decoder", arrays))
    scores = evaluate(network, Corpus(unseen_graphs(), settings))
    return seconds, [scores[f"accuracy_hop_{hop}"] for hop in HOPS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    masks = ["balanced", "random", "none"]
    parser.add_argument("--masks", nargs="+", choices=masks, default=masks)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| `mask` | Seconds | " + " | ".join(f"Hop {hop}" for hop in HOPS) + " |")
    print("|---" + "|--:" * (len(HOPS) + 1) + "|")
    for mask in arguments.masks:
        seconds, accuracies = measure(Pretraining(mask=mask), arguments.seed)
        print(f"| `{mask}` | {seconds:.0f} | " + " | ".join(f"{value:.1%}" for value in accuracies) + " |", flush=True)


if __name__ == "__main__":
    main()
