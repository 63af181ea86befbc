import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gnnsearch.arrays import digest
from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, VAL
from gnnsearch.data.sources import BENCHMARKS, Benchmark
from gnnsearch.errors import GnnsearchError, InputError

PYG = [
    ("cora", "Planetoid", "Cora"),
    ("citeseer", "Planetoid", "CiteSeer"),
    ("airports-brazil", "Airports", "brazil"),
    ("texas", "WebKB", "texas"),
    ("actor", "Actor", ""),
    ("minesweeper", "HeterophilousGraphDataset", "minesweeper"),
    ("mutag", "TUDataset", "MUTAG"),
    ("proteins", "TUDataset", "PROTEINS"),
]


@pytest.fixture(autouse=True)
def cold_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GNNSEARCH_CACHE", str(tmp_path / "cache"))


def writable_copy(source, target):
    (target / "raw").mkdir(parents=True)
    for file in (source / "raw").iterdir():
        shutil.copyfile(file, target / "raw" / file.name)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("name", BENCHMARKS)
def test_outline_is_that_of_the_loaded_dataset_and_the_cache_changes_nothing(name, benchmarks):
    cold, warm = Benchmark(name=name).load(), Benchmark(name=name.upper()).load()
    assert cold.outline == Benchmark(name=name).outline()
    assert digest(cold.to_arrays()) == digest(warm.to_arrays())


@pytest.mark.parametrize(("name", "reader", "folder"), PYG)
def test_equals_what_pyg_reads(name, reader, folder, benchmarks, tmp_path):
    from torch_geometric import datasets
    from torch_geometric.data import Batch
    from torch_geometric.utils import remove_self_loops, to_undirected

    writable_copy(benchmarks / reader / folder, tmp_path / folder)
    theirs = getattr(datasets, reader)(str(tmp_path), *([folder] if folder else []))
    data = Batch.from_data_list(list(theirs))
    ours = Benchmark(name=name).load()

    edges = to_undirected(remove_self_loops(data.edge_index)[0])
    np.testing.assert_array_equal(ours.graph.adjacency.nonzero(), edges)
    labelled = ours.labels != UNLABELLED
    assert np.sum(~labelled) == (15 if name == "citeseer" else 0)
    np.testing.assert_array_equal(ours.labels[labelled], data.y[labelled])
    if reader != "Airports":
        np.testing.assert_array_equal(dense(ours.graph.attributes), data.x)
    if reader == "TUDataset":
        np.testing.assert_array_equal(ours.graph.graph_ptr, data.ptr)
    for role, mask in ((TRAIN, "train_mask"), (VAL, "val_mask"), (TEST, "test_mask")) if "val_mask" in data else ():
        np.testing.assert_array_equal(role == ours.public.T, data[mask].reshape(data.num_nodes, -1))


def test_karate_equals_networkx():
    ours, theirs = Benchmark(name="karate").load(), nx.karate_club_graph()
    np.testing.assert_array_equal(ours.graph.adjacency.toarray(), nx.to_numpy_array(theirs, weight=None))
    assert [ours.classes[label] for label in ours.labels] == [club for _, club in theirs.nodes(data="club")]


def test_loading_needs_no_heavy_library():
    code = (
        "import sys; from gnnsearch.data import sources, splits; sources.Benchmark(name='karate').load();"
        "print(sorted({'torch', 'pandas', 'pyarrow', 'sklearn', 'networkx', 'pooch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_unknown_name_suggests_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'cora'"):
        Benchmark(name="corra")


def test_damaged_cache_is_rebuilt(tmp_path):
    Benchmark(name="karate").load()
    (stored,) = (tmp_path / "cache" / "datasets").iterdir()
    stored.write_bytes(stored.read_bytes()[:100])
    assert Benchmark(name="karate").load().outline.nodes == 34


def test_a_changed_pickle_is_refused_before_it_is_read(tmp_path, monkeypatch):
    raw, witness = tmp_path / "Planetoid" / "Cora" / "raw", tmp_path / "unpickled"
    raw.mkdir(parents=True)
    for part in ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index"):
        (raw / f"ind.cora.{part}").write_bytes(f"cos\nmkdir\n(V{witness}\ntR.".encode())
    monkeypatch.setenv("GNNSEARCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match="checksum differs"):
        Benchmark(name="cora").load()
    assert not witness.exists()


def test_a_truncated_tu_copy_is_refused(benchmarks, tmp_path, monkeypatch):
    writable_copy(benchmarks / "TUDataset" / "MUTAG", tmp_path / "TUDataset" / "MUTAG")
    edges = tmp_path / "TUDataset" / "MUTAG" / "raw" / "MUTAG_A.txt"
    edges.write_text("\n".join(edges.read_text().splitlines()[:5000]))
    monkeypatch.setenv("GNNSEARCH_DATA", str(tmp_path))
    with pytest.raises(GnnsearchError, match="published dataset has 7,442"):
        Benchmark(name="mutag").load()
