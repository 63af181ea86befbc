import networkx as nx
import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Batch, Data, HeteroData

from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL
from gnnsearch.data.objects import from_object
from gnnsearch.data.sources import GraphFile, TUFolder
from gnnsearch.errors import InputError

PATH = np.array([[0, 1, 2], [1, 2, 3]])
X = np.float32([[1, 5], [2, 6], [3, 7], [4, 8]])
Y = np.array([3, -1, 3, 7])


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def club():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"é{node}")
    nx.set_node_attributes(graph, {node: index % 2 for index, node in enumerate(graph)}, "odd")
    return graph


@pytest.mark.parametrize("file", [None, "club.graphml", "club.graphml.gz", "club.gml"])
def test_networkx_and_its_files(file, tmp_path):
    graph = club()
    if file:
        (nx.write_gml if file.endswith(".gml") else nx.write_graphml)(graph, tmp_path / file)
    dataset = GraphFile(graph=tmp_path / file, label="club").load() if file else from_object(graph, label="club")
    assert dataset.ids == tuple(graph)
    np.testing.assert_array_equal(dataset.graph.adjacency.toarray(), nx.to_numpy_array(graph))
    assert [dataset.classes[label] for label in dataset.labels] == [name for _, name in graph.nodes(data="club")]
    assert dense(dataset.graph.attributes)[:, 0].tolist() == [0, 1] * 17


def test_networkx_with_directions_gaps_and_vectors():
    graph = nx.MultiDiGraph([(1, (0, 0), {"weight": 2}), (1, (0, 0)), ((0, 0), "c")])
    graph.add_nodes_from([(1, {"y": 0, "x": np.array([0, 1])}), ((0, 0), {"y": 1, "x": [1, 0]})])
    dataset = from_object(graph, label="y", directed=True)
    assert (dataset.ids, dataset.classes) == (("1", "(0, 0)", "c"), ("0", "1"))
    assert dataset.labels.tolist() == [0, 1, UNLABELLED]
    assert dataset.graph.adjacency.toarray().tolist() == [[0, 0, 0], [3, 0, 0], [0, 1, 0]]
    assert dense(dataset.graph.attributes).tolist() == [[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1]]
    graph.add_node("1")
    with pytest.raises(InputError, match="several nodes with the id '1'"):
        from_object(graph, label="y")


def test_gml_with_repeated_edges_and_classes_under_label(tmp_path):
    nodes = "".join(f'node [ id {index} label "{name}" ]\n' for index, name in enumerate(["ü", "b"]))
    (tmp_path / "g.gml").write_text(f"graph [\n{nodes}" + "edge [ source 0 target 1 ]\n" * 2 + "]", encoding="utf-8")
    dataset = GraphFile(graph=tmp_path / "g.gml", label="label").load()
    assert (dataset.ids, dataset.classes, dataset.outline.edges) == (("0", "1"), ("b", "ü"), 2)


def csr_parts(prefix, matrix):
    return {
        f"{prefix}_{part}": getattr(sparse.csr_array(matrix), part) for part in ("data", "indices", "indptr", "shape")
    }


@pytest.mark.parametrize(
    "arrays",
    [
        {"edge_index": PATH, "x": X, "y": Y},
        {"edges": PATH.T, "node_features": X, "node_labels": np.array(["3", "", "3", "7"])},
        csr_parts("adj", np.eye(4, k=1)) | csr_parts("attr", X) | {"labels": Y, "meta": np.array({"never": "read"})},
        Data(edge_index=torch.tensor(PATH), x=torch.tensor(X), y=torch.tensor(Y)[:, None]),
        [Data(edge_index=torch.tensor(PATH), x=torch.tensor(X).to_sparse(), y=torch.tensor([3, torch.nan, 3, 7]))],
    ],
)
def test_npz_and_pyg(arrays, tmp_path):
    if isinstance(arrays, dict):
        np.savez(tmp_path / "g.npz", **arrays)
    dataset = GraphFile(graph=tmp_path / "g.npz").load() if isinstance(arrays, dict) else from_object(arrays)
    np.testing.assert_array_equal(dataset.graph.adjacency.toarray(), np.eye(4, k=1) + np.eye(4, k=-1))
    np.testing.assert_array_equal(dataset.graph.attributes, X)
    assert (dataset.classes, dataset.labels.tolist()) == (("3", "7"), [0, UNLABELLED, 0, 1])


@pytest.mark.parametrize(
    "options", [{}, {"weight": False}, {"weight": "strength"}, {"columns": "other"}, {"id": "names"}], ids=str
)
def test_a_new_npz_is_read_as_the_searched_one_was(options, tmp_path):
    more = {"edge_weight": [2, 3, 4], "strength": [5, 6, 7], "other": -X, "names": list("abcd")}
    np.savez(tmp_path / "g.npz", edge_index=PATH, x=X, y=Y, **more)
    old = GraphFile(graph=tmp_path / "g.npz", **options).load()
    new = GraphFile(graph=tmp_path / "g.npz").load_like(old.schema, old.classes)
    np.testing.assert_equal(new.to_arrays(), old.to_arrays())


def test_a_new_pyg_graph_has_weights_only_if_the_searched_one_had():
    plain = Data(edge_index=torch.tensor(PATH), y=torch.tensor(Y), num_nodes=4)
    weighted = plain.clone().update({"edge_weight": torch.tensor([2.0, 3, 4])})
    old = from_object(plain)
    assert set(from_object(weighted, like=(old.schema, old.classes)).graph.adjacency.data) == {1}
    old = from_object(weighted)
    with pytest.raises(InputError, match="weighted edges by 'edge_weight'"):
        from_object(plain, like=(old.schema, old.classes))


def test_a_new_networkx_graph_is_named_by_the_searched_ones_id():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: f"member {node}" for node in graph}, "name")
    old = from_object(graph, label="club", id="name")
    assert from_object(graph, like=(old.schema, old.classes)).ids == old.ids == tuple(f"member {n}" for n in graph)


@pytest.mark.parametrize("key", ["y", "labels"])
def test_the_label_array_cannot_be_an_attribute(key, tmp_path):
    np.savez(tmp_path / "g.npz", edge_index=PATH, x=X, **{key: Y})
    with pytest.raises(InputError, match="cannot be an attribute"):
        GraphFile(graph=tmp_path / "g.npz", columns=["x", key]).load()


def test_pyg_masks_become_public_splits():
    masks = {
        f"{role}_mask": torch.eye(4, dtype=torch.bool)[:, [i, i + 1]] for i, role in enumerate(["train", "val", "test"])
    }
    dataset = from_object(Data(edge_index=torch.tensor(PATH), y=torch.tensor([0, 1, 0, 1]), num_nodes=4, **masks))
    assert dataset.public.tolist() == [[TRAIN, VAL, TEST, UNUSED], [UNUSED, TRAIN, VAL, TEST]]


def test_a_label_among_the_columns_of_x_is_named():
    y = torch.arange(40) % 2
    x = torch.cat([torch.rand(40, 300, generator=torch.Generator().manual_seed(0)), y[:, None]], dim=1)
    notes = from_object(Data(edge_index=torch.tensor(PATH), x=x, y=y)).notes
    assert any(note.startswith("gives the label away: attribute column 300.") for note in notes)


@pytest.mark.parametrize("pack", [list, Batch.from_data_list])
def test_several_pyg_graphs_are_a_graph_task(pack):
    one = Data(edge_index=torch.empty(2, 0, dtype=torch.long), x=torch.ones(1, 2), y=torch.tensor([-1]))
    four = Data(edge_index=torch.tensor(PATH), x=torch.tensor(X), y=torch.tensor([1]))
    dataset = from_object(pack([one, four]))
    assert (dataset.graph.graph_ptr.tolist(), dataset.classes) == ([0, 1, 5], ("-1", "1"))
    assert dataset.graph.adjacency.sum(axis=1).tolist() == [0, 1, 2, 2, 1]
    del four.y
    new = from_object(four, like=(dataset.schema, dataset.classes, True, "graph"))
    assert (new.graph.graph_ptr.tolist(), new.labels.tolist()) == ([0, 4], [UNLABELLED])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": np.array([{}, {}, {}, {}])}, "plain numbers or text"),
        ({"edge_index": PATH + 1}, "run from 1 to 4"),
        ({"y": Y[:3]}, r"shape \[4\]"),
        ({"y": np.ones((4, 2))}, "several labels"),
        ({"x": X * np.nan}, "NaN"),
        ({"edge_weight": np.array([1, -1, 1])}, "from 0 up"),
        ({"train_mask": np.ones(4, bool), "test_mask": np.ones(4, bool)}, "overlap"),
        ({"train_mask": np.array([0, 2]), "test_mask": np.array([3])}, "true or false"),
    ],
)
def test_bad_arrays_name_the_cause(change, words, tmp_path):
    np.savez(tmp_path / "g.npz", **{"edge_index": PATH, "x": X, "y": Y} | change)
    with pytest.raises(InputError, match=words):
        GraphFile(graph=tmp_path / "g.npz").load()


@pytest.mark.parametrize("name", ["g.graphml", "g.gml", "g.npz", "g.pt", "g.graphml.gz", "absent.gml"])
def test_an_unreadable_file_is_bad_input(name, tmp_path):
    (tmp_path / name.replace("absent", "other")).write_text("not a graph [")
    with pytest.raises(InputError, match=name):
        GraphFile(graph=tmp_path / name, label="y").load()


@pytest.mark.parametrize("thing", [HeteroData(), np.eye(3), [], {"edges": "file.csv"}])
def test_other_objects_are_refused(thing):
    with pytest.raises(InputError, match="must"):
        from_object(thing)


def tu_folder(folder, **changes):
    parts = {
        "A": "1, 3\n3, 1\n",
        "graph_indicator": "1\n2\n1\n",
        "graph_labels": "1\n-1\n",
        "node_labels": "5\n9\n5\n",
        "node_attributes": "0.5\n1.5\n2.5\n",
    }
    (folder / "raw").mkdir(parents=True)
    for part, text in (parts | changes).items():
        if text is not None:
            (folder / "raw" / f"MINE_{part}.txt").write_text(text)
    return TUFolder(tu=folder)


def test_a_tu_folder_and_an_unlabelled_one_like_it(tmp_path):
    old = tu_folder(tmp_path / "old").load()
    assert (old.name, old.ids, old.classes, old.labels.tolist()) == ("old", ("1", "2"), ("-1", "1"), [1, 0])
    assert (old.graph.graph_ptr.tolist(), old.graph.adjacency.indices.tolist()) == ([0, 2, 3], [1, 0])
    assert dense(old.graph.attributes).tolist() == [[0.5, 1, 0], [2.5, 1, 0], [1.5, 0, 1]]
    new = tu_folder(tmp_path / "new", A="", graph_labels=None, node_labels="9\n6\n9\n").load_like(
        old.schema, old.classes
    )
    assert dense(new.graph.attributes).tolist() == [[0.5, 0, 1], [2.5, 0, 1], [1.5, 0, 0]]
    assert (new.classes, new.labels.tolist()) == (old.classes, [UNLABELLED] * 2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"A": None}, r"\*_A.txt; found none"),
        ({"A": "0, 2\n"}, "from 1 to 3"),
        ({"A": "1, 2\n"}, "two different graphs"),
        ({"graph_labels": None}, "MINE_graph_labels.txt"),
        ({"graph_labels": "1\n"}, "calls for 2"),
        ({"graph_labels": "1\n0.5\n"}, "line 2: 0.5 is not a whole number"),
    ],
)
def test_bad_tu_folders_name_the_cause(change, words, tmp_path):
    with pytest.raises(InputError, match=words):
        tu_folder(tmp_path, **change).load()
