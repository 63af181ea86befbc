import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnsearch.errors import InputError
from gnnsearch.files import bundled
from gnnsearch.spec.cells import plan_cells
from gnnsearch.spec.dimensions import Choice, Range
from gnnsearch.spec.overrides import parse_assignments
from gnnsearch.spec.reference import reference
from gnnsearch.spec.sweep import load_sweep


@pytest.fixture
def load(tmp_path):
    def load(text, *assignments):
        (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_sweep(tmp_path / "s.yaml", parse_assignments(assignments))

    return load


def cells(sweep):
    return {c.name: c for c in plan_cells(sweep, {name: source.outline() for name, source in sweep.datasets.items()})}


def dimension(sweep, flat):
    return sweep.alternatives[flat.split(".")[0]][0].dimension(flat)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1e-3", Choice((0.001,))),
        ("[1e-3, 1E-2, 0.001]", Choice((0.001, 0.01))),
        ("{min: 1e-3, max: 1e-1, log: true}", Range(0.001, 0.1, log=True)),
        ("{min: 1e-3, max: 1e-3}", Choice((0.001,))),
    ],
)
def test_exponents_are_numbers_in_the_file_and_in_set(load, written, expected):
    assert dimension(load(f"dataset: karate\ntrain:\n  lr: {written}"), "train.lr") == expected
    assert dimension(load("dataset: karate", f"train.lr={written}"), "train.lr") == expected


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("dataset: karate\nfeaturs: eigen", 2, ["'features'?", "evaluate"]),
        ("dataset: karate\nmodel:\n  sage:\n    hiden: 3", 4, ["model.sage.hiden", "'hidden'?", "aggr"]),
        ("dataset: karate\nmodel: sag", 2, ["'sage'?", "gcn"]),
        ("name: a\ndataset:\n  - karate\n  - kora", 4, ["'cora'?", "pubmed"]),
        ("dataset: karate\ntrain:\n  lr: {min: 0.1, max: 0.01}", 3, ["train.lr", "empty"]),
        ("dataset: karate\ntrain:\n  lr: []", 3, ["empty"]),
        ("dataset: karate\ntrain:\n  lr: {min: 0.1}", 3, ["`max`"]),
        ("dataset: karate\ntrain:\n  lr: 0,01", 3, ["number", "0,01"]),
        ("dataset: karate\ntrain:\n  lr: .nan", 3, ["finite"]),
        ("dataset: karate\ntrain:\n  epochs: true", 3, ["number"]),
        ("dataset: karate\ntrain:\n  epochs: 2.5", 3, ["integer"]),
        ("dataset: karate\ntrain:\n  weight_decay: {min: 0, max: 1, log: true}", 3, ["above 0"]),
        ("dataset: karate\ntrain:\n  epochs: {min: 1, max: 10, step: 4}", 3, ["miss the end"]),
        ("dataset: karate\nmodel:\n  sage: {aggr: [mean, max]}", 3, ["'sum'", "'max'"]),
        ("dataset: karate\nsearch:\n  method: baysian", 3, ["'bayes'"]),
        ("dataset: karate\nsearch:\n  trials: 0", 3, ["search.trials"]),
        ("dataset: karate\ncompare: [model.agr]", 2, ["'model.aggr'?"]),
        ("dataset: karate\ndataset: cora", 2, ["duplicate"]),
        ("dataset: karate\ntrain:\n\tlr: 1", 3, ["YAML"]),
        ("dataset: karate\nname: ../up", 2, ["folder"]),
        ("dataset: {edges: nowhere.csv}", 1, ["nowhere.csv"]),
        ("dataset: {csbm: {phi: 3}}", 1, ["dataset.csbm.phi"]),
        ("dataset: karate\nevaluate: {split: random, fractions: [0.6, 0.6, 0.2]}", 2, ["more than 1"]),
        ("dataset: karate\nevaluate: {fractions: [0.8, 0.2]}", 2, ["three shares"]),
        ("dataset: karate\nevaluate: {test: .inf}", 2, ["number of test items"]),
        ("dataset: cora\nevaluate: {metric: roc_auc}", 2, ["two classes"]),
        ("dataset: karate\ntrain: {lr: {min: 0.1, max: 1}}\nsearch: {method: grid}", 2, ["`step`"]),
        ("dataset: karate\nsearch:\n  start: [{model: gat}]", 3, ["outside"]),
        ("dataset: karate\nsearch:\n  start: [{model.hidden: 8}]", 3, ["fixes 64"]),
    ],
)
def test_a_mistake_is_named_with_its_place(load, text, line, words):
    with pytest.raises(InputError) as error:
        cells(load(text))
    assert f"s.yaml:{line}:" in str(error.value)
    assert all(word in str(error.value) for word in words), error.value


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, encoding):
    sweep = load("name: größe\r\ndataset: KARATE\r\ntrain: {lr: 1e-3}\r\n".encode(encoding))
    assert (sweep.name, list(sweep.datasets), dimension(sweep, "train.lr")) == ("größe", ["karate"], Choice((0.001,)))


def test_exploding_aliases_and_huge_grids_are_refused(load):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12))
    for text in (bomb, "dataset: &a [*a]"):
        with pytest.raises(InputError, match="aliases"):
            load(text)
    wide = "{min: 1, max: 1000}"
    text = f"dataset: karate\nmodel:\n  sage: {{hidden: {wide}}}\ntrain: {{epochs: {wide}, patience: {wide}}}"
    with pytest.raises(InputError, match=r"the grid has 2,000,000,000 points"):
        cells(load(text, "search.method=grid"))
    with pytest.raises(InputError, match="memory"):
        cells(load("dataset: {dcsbm: {nodes: 5000000, degree: 5}}\nfeatures: {random: {dim: 100000}}"))


def test_set_takes_paths_and_flat_names_and_leaves_aliases_alone(load):
    text = "dataset: karate\nmodel:\n  sage: &shared {hidden: 8}\n  gcn: *shared\n  gntk:"
    sage, gcn, gntk = load(text, "model.sage.hidden=16", "model.dropout=[0, 0.5]").alternatives["model"]
    assert (sage.dimension("model.hidden").values, gcn.dimension("model.hidden").values) == ((16,), (8,))
    assert sage.dimension("model.dropout") == gcn.dimension("model.dropout") == Choice((0, 0.5))
    assert not gntk.dimensions
    assert dimension(load("dataset: karate\nfeatures: eigen", "features.k=4"), "features.k") == Choice((4,))
    with pytest.raises(InputError, match=r"--set search.trails.*'trials'"):
        load("dataset: karate", "search.trails=4")


def test_an_option_that_is_a_list_takes_a_list_of_lists(load):
    text = "dataset: mutag\nfeatures:\n  wavelet: {hops: %s}"
    assert dimension(load(text % "[1, 2]"), "features.hops") == Choice(((1, 2),))
    assert dimension(load(text % "[[1], [1, 2]]"), "features.hops") == Choice(((1,), (1, 2)))


def test_cells_follow_what_is_active_capped_and_applicable(load):
    found = cells(
        load("""
        dataset: karate
        features: {eigen: {k: [4, 64, 128]}, original: , both: {use: concat, degree: , pagerank: {dim: [1, 2]}}}
        model: {sage: {aggr: [mean, sum]}, gcn: {skip: [none, alpha], alpha: [0.1, 0.2]}}
        compare: [model.aggr, features]
        search: {method: grid}
        """)
    )
    counts = {"eigen/aggr=mean": 2, "eigen/aggr=sum": 2, "eigen/gcn": 6, "both/aggr=sum": 2, "both/gcn": 6}
    assert len(found) == 9
    assert {name: found[f"karate/{name}"].trials for name in counts} == counts
    assert "attributes" in found["karate/original/gcn"].skipped
    assert found["karate/both/gcn"].space.searched()["features.pagerank.dim"] == {"choices": [1, 2]}


def test_an_option_of_the_default_features_can_be_compared(load):
    found = cells(load("dataset: [airports-usa, cora]\ncompare: features.k"))
    written = cells(load("dataset: airports-usa\nfeatures: [eigen, degree_buckets]\ncompare: features.k"))
    assert list(found) == [*written, "cora"]
    assert len(written) == 2
    with pytest.raises(InputError, match=r"features\.k"):
        load("dataset: airports-usa\nfeatures: degree\ncompare: features.k")


def test_an_option_of_the_default_features_can_be_set(load):
    for key in ("features.k", "features.eigen.k"):
        (cell,) = cells(load("dataset: cora", f"{key}=5", "dataset=karate")).values()
        assert (cell.space.seen("features"), cell.space.seen("features.k")) == (["eigen", "degree_buckets"], [5])
    assert cells(load("dataset: cora", "features.normalize=true"))["cora"].space.seen("features") == ["original"]
    with pytest.raises(InputError, match=r"unknown option 'features\.k'"):
        load("dataset: cora", "features.k=5")


def test_a_starting_point_may_name_options_of_the_default_features(load):
    k = cells(load("dataset: airports-usa"))["airports-usa"].space.seen("features.k")[0]
    assert cells(load(f"dataset: airports-usa\nsearch: {{start: [{{features: eigen, features.k: {k}}}]}}"))
    with pytest.raises(InputError, match=f"fixes {k}"):
        cells(load("dataset: airports-usa\nsearch: {start: [{features: eigen, features.k: 3}]}"))


def test_a_starting_point_may_repeat_a_fixed_value_that_the_dataset_caps(load):
    text = "dataset: karate\nfeatures: {eigen: {k: 64}}\nsearch: {start: [{features.k: 64, train.lr: 0.01}]}"
    assert cells(load(text))["karate"].space.seen("features.k") == [33]


def test_compared_values_that_are_capped_alike_or_inactive_share_a_cell(load):
    assert len(cells(load("dataset: karate\nfeatures: {eigen: {k: [4, 64, 128]}}\ncompare: features.k"))) == 2
    text = "dataset: karate\nmodel: {gcn: {skip: [none, alpha], alpha: [0.1, 0.2]}}\ncompare: [model.alpha, model.skip]"
    assert sorted(cells(load(text))) == [
        "karate/alpha=0.1/skip=alpha",
        "karate/alpha=0.2/skip=alpha",
        "karate/skip=none",
    ]


def test_a_range_without_effect_is_not_counted(load):
    text = "dataset: karate\nfeatures: degree\nmodel: {gcn: {norm: [row, sym], alpha: {min: 0.1, max: 0.9}}}"
    assert cells(load(text))["karate"].trials == cells(load(text, "search.method=grid"))["karate"].trials == 2


def test_a_sweep_in_which_nothing_applies_is_refused(load):
    with pytest.raises(InputError, match="no cell applies"):
        cells(load("dataset: karate\nfeatures: original"))


def test_a_list_in_a_generator_gives_a_dataset_for_each_value(load):
    sweep = load("dataset: {csbm: {phi: [-1, 0.5], nodes: 200}}")
    assert {name: source.phi for name, source in sweep.datasets.items()} == {"csbm phi=-1": -1, "csbm phi=0.5": 0.5}
    two = load("dataset: [{csbm: {phi: [1], nodes: 200}}, {csbm: {phi: [1], nodes: 400}}]")
    assert list(two.datasets) == ["csbm phi=1 nodes=200", "csbm phi=1 nodes=400"]


def test_test_is_a_count_or_withholds(load):
    counted, withheld = (load("dataset: cora", f"evaluate.test={value}").evaluate for value in (1000, "false"))
    assert (counted.test, counted.reveal, withheld.test, withheld.reveal) == (1000, True, None, False)


def test_a_stepped_range_has_both_ends_and_round_values():
    assert Range(0.1, 0.4, step=0.1).values == (0.1, 0.2, 0.3, 0.4)


values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 70) | st.floats() | st.sampled_from(["sage", "eigen", "concat", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["use", "min", "max", "step", "log", "k", "sage", "eigen", "lr", "csbm", "test", "edges", 1]
            ),
            inner,
            max_size=3,
        )
    ),
    max_leaves=6,
)


@given(st.sampled_from(["name", "dataset", "features", "model", "train", "evaluate", "compare", "search"]), values)
def test_any_value_gives_a_sweep_or_an_input_error(key, value):
    try:
        found = cells(load_sweep({"dataset": "karate", key: value}))
    except InputError as error:
        assert str(error)
    else:
        assert found


@pytest.mark.parametrize("file", sorted(bundled("sweeps").glob("*.yaml")), ids=lambda file: file.stem)
def test_bundled_sweeps_are_valid_and_survive_being_written_out(file):
    sweep = load_sweep(file.stem)
    trials = {name: cell.trials for name, cell in cells(sweep).items()}
    assert sum(trials.values()) > 0
    assert {name: cell.trials for name, cell in cells(load_sweep(sweep.to_json())).items()} == trials


def test_check_imports_nothing_heavy():
    heavy = "{'torch', 'ray', 'optuna', 'mlflow', 'pandas', 'sklearn'}"
    program = f"""
import sys
from gnnsearch.cli import app
app(['check', 'quickstart'], standalone_mode=False)
print({heavy} & set(sys.modules))
"""
    lines = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert "36 trials" in lines[-2]
    assert lines[-1] == "set()"


def test_the_reference_page_is_current():
    page = subprocess.check_output([sys.executable, "-m", reference.__module__], text=True)
    assert (Path(__file__).parents[2] / "docs/reference.md").read_text() == page, "run `make reference`"


def contents(sweep, section):
    return {name: [a.label for a in cell.space.alternatives[section]] for name, cell in cells(sweep).items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "model: {gcn: , appnp: {alpha: [0.1, 0.2]}}\ncompare: model.alpha",
            {"karate/gcn": ["gcn"], "karate/alpha=0.1": ["appnp"], "karate/alpha=0.2": ["appnp"]},
        ),
        (
            "model: [gcn, gntk]\ntrain: {lr: [0.1, 0.2]}\ncompare: train.lr",
            {"karate/gntk": ["gntk"], "karate/lr=0.1": ["gcn"], "karate/lr=0.2": ["gcn"]},
        ),
    ],
)
def test_a_model_on_which_the_compared_option_has_no_effect_cannot_win_its_cells(load, text, expected):
    assert contents(load(f"dataset: karate\n{text}"), "model") == expected


def test_a_cap_on_one_alternative_takes_no_cell_from_another(load):
    text = "dataset: karate\nfeatures: {random: &dim {dim: [8, 64, 128]}, netmf: *dim}\ncompare: features.dim"
    assert contents(load(text), "features") == {
        "karate/dim=8": ["random", "netmf"],
        "karate/dim=64": ["random"],
        "karate/dim=128": ["random"],
        "karate/dim=34": ["netmf"],
    }


def test_set_reaches_short_forms_and_applies_in_order(load):
    for text, flat in [("{concat: [degree, eigen]}", "features.eigen.k"), ("{1: {use: eigen}}", "features.k")]:
        assert dimension(load(f"dataset: karate\nfeatures: {text}", f"{flat}=3"), flat) == Choice((3,))
    sweep = load("dataset: karate", "model.hidden=8", "model=gcn", "model.hidden=16")
    assert dimension(sweep, "model.hidden") == Choice((16,))


@pytest.mark.parametrize(("written", "given"), [("5", "false"), ("false", "5")])
def test_set_keeps_the_other_meaning_of_test(load, written, given):
    evaluate = load(f"dataset: karate\nevaluate: {{test: {written}}}", f"evaluate.test={given}").evaluate
    assert (evaluate.test, evaluate.reveal) == (5, False)


def test_files_given_to_a_bundled_sweep_are_relative_to_the_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_sweep("quickstart", {"search.warm_start": "runs/a"}).search.warm_start == tmp_path / "runs/a"


def test_python_may_give_numpy_values_tuples_and_ranges():
    given = {"model.hidden": np.int64(8), "model.layers": range(1, 3), "train.lr": np.array([0.5, 0.25])}
    written = load_sweep({"dataset": ("karate", "cora"), "model": ("gcn",)}, given).to_json()
    assert written["model"] == {"gcn": {"hidden": 8, "layers": [1, 2]}}
    assert (written["dataset"], written["train"]) == (["karate", "cora"], {"lr": [0.5, 0.25]})
