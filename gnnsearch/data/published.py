"""Where each family of benchmarks is published, and how its files are read. Node order follows PyG's."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnsearch.data.build import adjacency, compact, numbered, roles
from gnnsearch.data.download import checked_files, unzipped_files
from gnnsearch.data.graph import UNLABELLED, Dataset, Graph
from gnnsearch.data.tu import read_tu

GITHUB = "https://raw.githubusercontent.com"
TU_DORTMUND = "https://www.chrsmrrs.com/graphkerneldatasets"

# Zachary's karate club (1977): each member's friends with a higher number, and those who sided with the officer.
KARATE = {
    0: "1 2 3 4 5 6 7 8 10 11 12 13 17 19 21 31", 1: "2 3 7 13 17 19 21 30", 2: "3 7 8 9 13 27 28 32",
    3: "7 12 13", 4: "6 10", 5: "6 10 16", 6: "16", 8: "30 32 33", 9: "33", 13: "33", 14: "32 33", 15: "32 33",
    18: "32 33", 19: "33", 20: "32 33", 22: "32 33", 23: "25 27 29 32 33", 24: "25 27 31", 25: "31", 26: "29 33",
    27: "33", 28: "31 33", 29: "32 33", 30: "32 33", 31: "32 33", 32: "33",
}  # fmt: skip
OFFICER = [9, 14, 15, 18, 20, *range(22, 34)]


def karate() -> Dataset:
    edges = np.array([(member, int(friend)) for member, friends in KARATE.items() for friend in friends.split()])
    return _dataset(edges, np.isin(np.arange(34), OFFICER), classes=("Mr. Hi", "Officer"))


def planetoid(name: str) -> Dataset:
    parts = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
    files = {part: f"ind.{name.lower()}.{part}" for part in parts}
    folder = _github(f"Planetoid/{name}", "kimiyoung/planetoid/master", [f"data/{file}" for file in files.values()])
    test = np.loadtxt(folder / files.pop("test.index"), np.int64)
    with warnings.catch_warnings(action="ignore"):  # The pickles name modules that SciPy and NumPy have moved.
        raw = {part: pickle.loads((folder / file).read_bytes(), encoding="latin1") for part, file in files.items()}
    nodes, train = test.max() + 1, len(raw["y"])
    # Fifteen CiteSeer nodes are in no table, so they have neither attributes nor a label.
    listed = np.concatenate([np.arange(len(raw["ally"])), test])
    labels = np.full(nodes, UNLABELLED)
    labels[listed] = np.vstack([raw["ally"], raw["ty"]]).argmax(axis=1)
    words = sparse.vstack([raw["allx"], raw["tx"]]).tocoo()
    attributes = sparse.csr_array((words.data, (listed[words.row], words.col)), shape=(nodes, words.shape[1]))
    edges = np.array([(node, other) for node, others in raw["graph"].items() for other in others])
    index = np.arange(nodes)
    public = roles(index < train, (train <= index) & (index < train + 500), np.isin(index, test))
    return _dataset(edges, labels, attributes, public=public)


def airports(name: str) -> Dataset:
    paths = [f"graph/{name}-airports.edgelist", f"graph/labels-{name}-airports.txt"]
    folder = _github(f"Airports/{name}", "leoribeiro/struc2vec/master", paths)
    ids, labels = np.loadtxt(folder / Path(paths[1]).name, np.int64, skiprows=1).T
    position = np.zeros(ids.max() + 1, np.int64)
    position[ids] = np.arange(len(ids))
    return _dataset(position[np.loadtxt(folder / Path(paths[0]).name, np.int64)], labels, ids=tuple(map(str, ids)))


def geom_gcn(place: str, name: str) -> Dataset:
    splits = [f"{name}_split_0.6_0.2_{number}.npz" for number in range(10)]
    paths = [f"new_data/{name}/out1_{part}.txt" for part in ("node_feature_label", "graph_edges")]
    folder = _github(place, "graphdml-uiuc-jlu/geom-gcn/master", paths + [f"splits/{file}" for file in splits])
    lines = (folder / "out1_node_feature_label.txt").read_text().splitlines()[1:]
    rows = sorted((line.split("\t") for line in lines), key=lambda row: int(row[0]))
    values = [np.array(row[1].split(","), np.int64) for row in rows]
    if name == "film":  # It lists the positions of each node's words, where the others list every count.
        attributes = np.zeros((len(rows), max(map(np.max, values)) + 1), bool)
        attributes[np.repeat(np.arange(len(rows)), list(map(len, values))), np.concatenate(values)] = True
    else:
        attributes = np.array(values)
    masks = [_npz(folder / file) for file in splits]
    public = np.vstack([roles(mask["train_mask"], mask["val_mask"], mask["test_mask"]) for mask in masks])
    edges = np.loadtxt(folder / "out1_graph_edges.txt", np.int64, skiprows=1)
    return _dataset(edges, np.array([int(row[2]) for row in rows]), attributes, public=public)


def heterophilous(place: str, name: str) -> Dataset:
    folder = _github(f"{place}/{name}", "yandex-research/heterophilous-graphs/main", [f"data/{name}.npz"])
    raw = _npz(folder / f"{name}.npz")
    public = roles(raw["train_masks"], raw["val_masks"], raw["test_masks"])
    return _dataset(raw["edges"], raw["node_labels"], raw["node_features"], public=public)


def dblp() -> Dataset:
    folder = _github("DBLP-ProNE", "THUDM/ProNE/master", ["data/dblp.ungraph", "data/dblp.cmty"])
    edges = np.loadtxt(folder / "dblp.ungraph", np.int64)
    labels = np.full(edges.max() + 1, UNLABELLED)
    for label, line in enumerate((folder / "dblp.cmty").read_text().splitlines()):
        labels[np.array(line.split(), np.int64)] = label
    return _dataset(edges, labels)


def tu(name: str) -> Dataset:
    # Published scores on PROTEINS, like PyG's default, leave its one continuous attribute out.
    return read_tu(unzipped_files(f"TUDataset/{name}", f"{TU_DORTMUND}/{name}.zip", name), name, continuous=False)


def _github(folder: str, repository: str, paths: list[str]) -> Path:
    return checked_files(folder, {Path(path).name: f"{GITHUB}/{repository}/{path}" for path in paths})


def _npz(path: Path) -> dict[str, np.ndarray]:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def _dataset(edges: np.ndarray, labels: np.ndarray, attributes: Any = None, **more: Any) -> Dataset:
    more.setdefault("classes", numbered(int(labels.max()) + 1))
    return Dataset(
        name="",
        graph=Graph(adjacency(edges[:, 0], edges[:, 1], len(labels)), compact(attributes)),
        labels=labels.astype(np.int64),
        schema={} if attributes is None else {"width": attributes.shape[1]},
        **more,
    )
