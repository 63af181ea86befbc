from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from gnnsearch.features import cache
from gnnsearch.features.base import Stage
from gnnsearch.features.cache import DiskStore
from gnnsearch.features.deepwalk import DeepWalk
from gnnsearch.features.pagerank import PageRank
from tests.features.graphs import collection, columns, fresh, graph_of, irregular, weighted

STAGE = Stage("example", {"k": 3})


class Counted:
    calls = 0

    def __call__(self):
        self.calls += 1
        return {"values": np.arange(600.0).reshape(20, 30).T}


def test_a_second_store_on_the_folder_computes_nothing(tmp_path):
    compute = Counted()
    first, second = (DiskStore(tmp_path).fetch(STAGE, compute) for _ in range(2))
    assert compute.calls == 1
    assert list(second) == ["values"]
    np.testing.assert_array_equal(first["values"], second["values"])


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: b"text", lambda data: data[:999] + b"?" + data[1000:]],
    ids=["empty", "cut short", "foreign", "one byte"],
)
def test_a_damaged_entry_is_computed_again_and_mended(tmp_path, damage):
    store, compute = DiskStore(tmp_path), Counted()
    expected = store.fetch(STAGE, compute)["values"]
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(store.fetch(STAGE, compute)["values"], expected)
    assert compute.calls == 2


def test_an_entry_in_another_format_is_not_read(tmp_path, monkeypatch):
    DiskStore(tmp_path).fetch(STAGE, Counted())
    monkeypatch.setattr(cache, "FORMAT", cache.FORMAT + 1)
    assert DiskStore(tmp_path).get(STAGE.key) is None


def test_an_unwritable_cache_is_no_failure(tmp_path):
    (tmp_path / "file").touch()
    assert DiskStore(tmp_path / "file" / "cache").fetch(STAGE, Counted())["values"].shape == (30, 20)


def test_entries_follow_the_edges_and_not_the_attributes_or_the_seed():
    context, graph = fresh(), graph_of(irregular())
    columns(PageRank(), graph, context)
    columns(PageRank(dim=2), replace(graph, attributes=None), replace(context, seed=1))
    assert len(context.store.computed) == 1
    pair = [nx.path_graph(3), nx.path_graph(4)]
    for other in [graph_of(weighted(irregular())), collection(pair), graph_of(nx.disjoint_union_all(pair))]:
        columns(PageRank(), other, context)
    assert len(context.store.computed) == 4


def test_a_random_feature_follows_the_seed():
    context, graph = fresh(), graph_of(irregular())
    first, second = (columns(DeepWalk(walks=1), graph, replace(context, seed=seed)) for seed in (0, 1))
    assert not np.allclose(first, second)
