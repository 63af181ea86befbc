import gzip
import io
from datetime import date

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gnnsearch.arrays import digest
from gnnsearch.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL
from gnnsearch.data.objects import from_object
from gnnsearch.data.sources import EdgeList
from gnnsearch.errors import InputError

EDGES = "source,target,weight\n007,7,1.5\n7,NA,2\nNA,José,0.25\nJosé,=1+1,1250.5\n"
NODES = """id,group,age,city
007,red,20.5,Oslo
7,blue,30,New York
NA,red,,Oslo
José,,1040.25,Oslo
=1+1,blue,-4,New York
alone,red,50,Oslo
"""
PAIRS = "source,target\nann,bob\nbob,cy\ncy,di\n"
LABELS = "id,label\nann,x\nbob,y\ncy,x\ndi,y\n"


@pytest.fixture
def source(tmp_path):
    def write(edges=EDGES, nodes=NODES, **options):
        for name, text in (("edges.csv", edges), ("nodes.csv", nodes or "")):
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        if nodes and "group" in str(nodes).lower():
            options.setdefault("label", "group")
        return EdgeList(edges=tmp_path / "edges.csv", nodes=nodes and tmp_path / "nodes.csv", **options)

    return write


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def content(dataset):
    return dataset.ids, dataset.classes, dataset.labels.tolist(), digest(dataset.graph.to_arrays())


def frame(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values="", dtype={"id": str, "source": str})


def test_reads_ids_labels_weights_and_attributes(source):
    dataset = source().load()
    assert dataset.ids == ("007", "7", "NA", "José", "=1+1", "alone")
    assert (dataset.classes, dataset.labels.tolist()) == (("blue", "red"), [1, 0, 1, UNLABELLED, 0, 1])
    upper = np.diag([1.5, 2, 0.25, 1250.5, 0], 1)
    np.testing.assert_array_equal(dataset.graph.adjacency.toarray(), upper + upper.T)
    age = np.array([20.5, 30, np.nan, 1040.25, -4, 50])
    oslo = np.array([1, 0, 1, 1, 0, 1])
    expected = [np.nan_to_num((age - np.nanmean(age)) / np.nanstd(age)), np.isnan(age), 1 - oslo, oslo]
    np.testing.assert_allclose(dense(dataset.graph.attributes).T, expected, rtol=1e-6)
    assert dataset.notes[0] == "6 nodes, 4 undirected edges, 4 attribute columns"
    assert "nodes without an edge: 1" in dataset.notes


def german(text):
    return text.replace(",", ";").replace(".", ",")


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SAVED_AS = {
    "semicolons and decimal commas": german,
    "grouped thousands": lambda text: german(text).replace("1040", "1.040").replace("1250", "1.250"),
    "quoted thousands": lambda text: text.replace("1040.25", '"$1,040.25"').replace("1250.5", '"1,250.5"'),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "header case and spaces": header(lambda line: f" {line.upper().replace(',', ' , ')} "),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "title": lambda text: "Our graph,,\nExported on May 4, 2026\n\n" + text,
    "separator line": lambda text: "sep=;\n" + german(text),
    "comments": lambda text: '# made by hand, with "care, and, more, commas\n' + text + "# the end\n",
    "commented header": lambda text: "# " + text,
    "margins": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "everything quoted": lambda text: "".join('"' + line.replace(",", '", "') + '"\n' for line in text.splitlines()),
    "quotes that matter": lambda text: text.replace("New York", '"New ""York"",\nNY"'),
    "repeated header": lambda text: text + text.partition("\n")[0],
    "saved index": lambda text: frame(text).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_tables_as_people_save_them_give_the_same_graph(source, form):
    clean = content(source().load())
    assert content(source(SAVED_AS[form](EDGES), SAVED_AS[form](NODES)).load()) == clean


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        (EDGES.partition("\n")[2], NODES),
        (EDGES.replace("é", "e\u0301"), NODES),
        (EDGES, NODES + "Total,,1136.75,\n"),
        (EDGES, NODES + "\nExported by our system\n"),
        (EDGES, NODES + "7,blue,30,New York\n"),
        (EDGES, NODES.replace("alone,red", "alone, Red ").replace(",,Oslo", ",n/a,oslo")),
        ("weight,to,from\n1.5,7,007\n2,NA,7\n0.25,José,NA\n1250.5,=1+1,José", NODES),
    ],
)
def test_other_spellings_of_the_same_graph(source, edges, nodes):
    clean = content(source().load())
    assert content(source(edges, nodes).load()) == clean


@pytest.mark.parametrize("nodes", [LABELS, LABELS.partition("\n")[2], LABELS.replace("id,label", "who,team")])
@pytest.mark.parametrize(
    "edges",
    [
        "ann,bob\nbob,cy\ncy,di",
        "follower,followed\nann,bob\nbob,cy\ncy,di",
        "Friends, May 2026\nfollower,followed\nann,bob\nbob,cy\ncy,di",
        "#A graph\n# FromNodeId\tToNodeId\nann  bob\n bob\tcy # a remark\ncy di\n",
        "ann bob {}\nbob cy {'colour': 'red', 'since': 3}\ncy di {}\n",
        "ann bob 1700000000\nbob cy 1700000001\ncy di 1700000002\n",
    ],
)
def test_two_columns_with_or_without_a_header(source, edges, nodes):
    clean = content(source(PAIRS, LABELS).load())
    assert content(source(edges, nodes).load()) == clean


def test_gzip_parquet_frames_and_other_encodings(source, tmp_path):
    clean = content(source().load())
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(EDGES.encode()))
    frame(NODES).to_parquet(tmp_path / "n.parquet")
    packed = EdgeList(edges=tmp_path / "e.csv.gz", nodes=tmp_path / "n.parquet", label="group")
    assert (packed.title, content(packed.load())) == ("e", clean)
    assert content(from_object({"edges": frame(EDGES), "nodes": frame(NODES).set_index("id")}, label="group")) == clean
    assert content(source(EDGES.encode("cp1252"), NODES.encode("cp1252"), encoding="cp1252").load()) == clean


@pytest.mark.parametrize("columns", [["label"], ["size", "label"]])
def test_a_frames_unnamed_index_can_hold_the_ids(columns):
    nodes = pd.DataFrame({"size": [0.5, 1, 2], "label": [True, None, False]}, index=[7, 5, 6])[columns]
    dataset = from_object({"edges": pd.DataFrame([[5.0, 6.0]]), "nodes": nodes}, label="label")
    assert (dataset.ids, dataset.labels.tolist()) == (("7", "5", "6"), [1, UNLABELLED, 0])
    assert dataset.graph.adjacency.sum(axis=0).tolist() == [0, 1, 1]


def test_a_first_row_without_a_label_or_an_edge_is_a_node(source):
    assert source(PAIRS, "zoe,\nann,x\nbob,y\n").load().ids[:3] == ("zoe", "ann", "bob")


def test_ids_that_look_like_comments_or_headers(source):
    dataset = source("source,target\n#py,source\nsource,#rust\n", "id,label\n#py,x\nsource,y\n#rust,x\n").load()
    assert (dataset.ids, dataset.outline.edges) == (("#py", "source", "#rust"), 4)


def test_networkx_edge_lists_keep_their_weights(source):
    graph = nx.karate_club_graph()
    nodes = "".join(f"{node},{club}\n" for node, club in graph.nodes(data="club"))
    dataset = source("\n".join(nx.generate_edgelist(graph)), nodes).load()
    np.testing.assert_array_equal(dataset.graph.adjacency.toarray(), nx.to_numpy_array(graph))


@pytest.mark.parametrize("directed", [False, True])
def test_the_order_of_edges_does_not_matter(source, directed):
    rng = np.random.default_rng(0)
    rows = [f"n{a},n{b},{w:.3f}\n" for a, b, w in zip(*rng.integers(0, 30, (2, 300)), rng.random(300), strict=True)]
    graphs = {
        str(content(source("".join(rng.permutation(rows)), "n3,x\nn20,y\n", directed=directed).load()))
        for _ in range(3)
    }
    assert len(graphs) == 1


@pytest.mark.parametrize(
    ("rows", "options", "a_to_b", "b_to_a"),
    [
        ("a,b,2\na,b,3\na,a,9", {}, 5, 5),
        ("a,b,2\nb,a,3", {}, 5, 5),
        ("a,b,2\nb,a,2", {}, 2, 2),
        ("a,b,2\nb,a,3\na,b,4", {"weight": False}, 1, 1),
        ("a,b,2\na,b,3", {"directed": True}, 5, 0),
        ("a,b,0", {}, 0, 0),
    ],
)
def test_repeated_looped_and_directed_edges(source, rows, options, a_to_b, b_to_a):
    graph = source("source,target,weight\n" + rows, "id,label\na,x\nb,y", **options).load().graph
    assert graph.adjacency.toarray().tolist() == [[0, b_to_a], [a_to_b, 0]]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("10 2.0 2 NA", ("2", "10")),
        ("EU NA EU AS", ("AS", "EU", "NA")),
        ("cat NA None cat", ("cat", "None")),
        ("Co CO Co ?", ("CO", "Co")),
    ],
)
def test_classes_and_missing_labels(source, labels, classes):
    rows = "".join(f"{node},{label}\n" for node, label in zip(["ann", "bob", "cy", "di"], labels.split(), strict=True))
    assert source(PAIRS, "id,label\n" + rows).load().classes == classes


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "words"),
    [
        (PAIRS, "n,who,group\n1,ann,x\n2,bob,y\n", {}, "Column 'who' would match"),
        ("s,t\n1,2\n2,5\n5,3", "row,key,group\n1,5,x\n2,3,y\n3,2,x\n4,1,y", {}, "Column 'key' would match"),
        (
            "day,a,b\n1,ann,bob\n2,cy,di\n3,ann,di\n",
            LABELS.replace("ann", "x"),
            {"source": "a", "target": "c"},
            "'day'",
        ),
        ("1,2\n2,3\n", "id,label\n001,x\n002,y\n003,x", {}, "007 is not 7"),
        (PAIRS.replace("di", "Di"), LABELS, {}, "'Di' where nodes.csv has 'di'"),
        (EDGES, NODES, {"label": "team"}, "no label column 'team'. Its columns are 'id', 'group', 'age', 'city'"),
        (EDGES, NODES, {"label": None}, "as `label`. Its columns are 'id'"),
        (EDGES, NODES + "\n7,red,30,New York\n", {}, "rows 3 and 9 both have the id '7'"),
        (EDGES, NODES + "7,blue,31,New York\n", {}, "'age' is '30' in one and '31' in the other"),
        (EDGES, NODES + "x,red,about 5,Oslo\n", {}, "row 8, column 'age': 'about 5' is not a number"),
        (EDGES, NODES + "x,red,5,Paris, Texas\n", {}, "row 8, has more cells"),
        (PAIRS + "ann,bob\n" * 300 + "a,b,c\n", LABELS, {}, "row 305, has more cells"),
        (EDGES, NODES + ",red,5,Oslo\n", {}, "has a label but no id"),
        (EDGES, NODES + 'x,red,5,"Oslo\n', {}, "never closed"),
        (EDGES, NODES.replace("city", "age"), {}, "more than one column named 'age'"),
        (EDGES, NODES, {"columns": ["age", "group"]}, "which is the label"),
        (EDGES.replace(",2\n", ",-2\n"), NODES, {}, "row 3, column 'weight'"),
        ("source;target;weight\nann;bob;1.250\n", LABELS, {}, "could be 1.25 or 1250"),
        ("eve,fay\nann,bob\ngus,hal\n", LABELS, {}, "could be a header or an edge"),
        (EDGES, NODES.encode("cp1252"), {}, "Save it as UTF-8"),
        (EDGES, NODES.replace("blue", "red"), {}, "only 'red'"),
        (EDGES, None, {}, "no labels to learn from"),
        ("", NODES, {}, "has no rows"),
    ],
)
def test_bad_or_ambiguous_tables_name_the_cause(source, edges, nodes, options, words):
    with pytest.raises(InputError) as failure:
        source(edges, nodes, **options).load()
    assert words in str(failure.value)


def people(**columns):
    """Frames of 90 people in three groups, sorted by group. Each of `columns` is a function of group and generator."""
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 30)
    nodes = pd.DataFrame({"id": [f"p{index}" for index in range(90)], "group": np.array(["a", "b", "c"])[group]})
    nodes = nodes.assign(**{name: make(group, rng) for name, make in columns.items()})
    return {"edges": pd.DataFrame({"u": ["p0"], "v": ["p1"]}), "nodes": nodes, "label": "group"}


LEAKS = {
    "code": lambda group, rng: np.array([5, 1, 3])[group],
    "finer name": lambda group, rng: [f"{g}{rng.choice(['x', 'y'])}" for g in group],
    "score": lambda group, rng: group + rng.random(90),
    "one class": lambda group, rng: group == 1,
    "partial copy": lambda group, rng: np.where(rng.random(90) < 0.5, group, np.nan),
    "filled for one class": lambda group, rng: np.where(group == 2, rng.random(90), np.nan),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_that_gives_the_label_away_is_named_and_left_out(name):
    frames = people(useful=lambda group, rng: group + rng.normal(size=90), **{name: LEAKS[name]})
    dataset = from_object(frames)
    assert [column["name"] for column in dataset.schema["columns"]] == ["useful"]
    assert any(note.startswith(f"gives the label away: {name!r}") for note in dataset.notes)
    assert [column["name"] for column in from_object(frames, columns=[name]).schema["columns"]] == [name]


def test_ids_free_text_and_constants_are_left_out():
    dataset = from_object(
        people(
            position=lambda group, rng: np.arange(90),
            customer_id=lambda group, rng: rng.choice(10**6, 90, replace=False),
            remark=lambda group, rng: [f"word {index}" for index in range(90)],
            joined=lambda group, rng: [date.fromordinal(day) for day in rng.integers(730000, 740000, 90)],
            planet=lambda group, rng: "Earth",
            fold=lambda group, rng: rng.choice(["train", "test"], 90),
            income=lambda group, rng: rng.choice(10**6, 90, replace=False),
            postcode=lambda group, rng: rng.choice(["01067", "80331"], 90),
            shop=lambda group, rng: pd.Categorical(rng.choice([4, 9], 90)),
            vector=lambda group, rng: list(rng.random((90, 2))),
        )
    )
    used = {column["name"]: column.get("categories") for column in dataset.schema["columns"]}
    assert used == {"income": None, "postcode": ["01067", "80331"], "shop": ["4", "9"]} | dict.fromkeys(
        ["vector[0]", "vector[1]"]
    )
    left_out = " ".join(note for note in dataset.notes if note.startswith("left out"))
    assert all(name in left_out for name in ("position", "customer_id", "remark", "joined", "planet", "fold"))


def test_a_split_column_becomes_the_public_split_and_no_attribute(source):
    nodes = "id,label,set\nann,x,Train\nbob,y,validation\ncy,x,test\ndi,y,\n"
    dataset = source(PAIRS + "di,eve\n", nodes, split_column="set").load()
    assert dataset.public.tolist() == [[TRAIN, VAL, TEST, UNUSED, UNUSED]]
    assert dataset.graph.attributes is None
    with pytest.raises(InputError, match="row 4, column 'set': 'tset'"):
        source(PAIRS, nodes.replace("test", "tset"), split_column="set").load()


def test_a_new_graph_is_encoded_as_the_searched_one(source):
    old = source(directed=True).load()
    nodes = "City,ID,Age\nNew York,a,30\nRome,b,20.5\n"
    new = source("source,target,weight\na,b,1\nb,c,1\n", nodes).load_like(old.schema, old.classes)
    before, after = dense(old.graph.attributes), dense(new.graph.attributes)
    np.testing.assert_array_equal(after, [before[1], [before[0, 0], 0, 0, 0], [0, 1, 0, 0]])
    assert (new.classes, new.labels.tolist(), new.graph.directed) == (old.classes, [UNLABELLED] * 3, True)

    with pytest.raises(InputError, match="no attribute column 'city'"):
        source(EDGES, NODES.replace("city", "town")).load_like(old.schema, old.classes)
    with pytest.raises(InputError, match="needs a node table"):
        source(EDGES, None).load_like(old.schema, old.classes)
    assert source(EDGES, None).load_like(old.schema, old.classes, attributes=False).outline.nodes == 5


def test_a_new_graphs_labels_index_the_searched_classes(source):
    old = source(PAIRS, LABELS).load()
    new = source(PAIRS, "id,label\nann,y\nbob,z\n").load_like(old.schema, old.classes)
    assert new.labels.tolist() == [1, UNLABELLED, UNLABELLED, UNLABELLED]
    assert source(PAIRS, "id\nzoe\ndi\n").load_like(old.schema, old.classes).ids == ("zoe", "di", "cy", "ann", "bob")
