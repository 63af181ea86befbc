"""`gnnsearch ntk` and its measures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import typer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from typer.testing import CliRunner

from gnnsearch.analysis.ntk import readings_table, survey, training_nodes_of
from gnnsearch.analysis.ntk_measures import binned, left_out_accuracy, separability
from gnnsearch.cli.ntk import ntk
from gnnsearch.data.graph import TRAIN
from gnnsearch.data.sources import CSBM, DCSBM
from gnnsearch.errors import InputError
from gnnsearch.features.original import Original
from gnnsearch.models.gntk import Gntk


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(ntk)

    def invoke(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return invoke


def test_a_population_has_the_closed_forms(run):
    shown = run("--population", "--dataset", "{dcsbm: {nodes: 40, pi_min: 1}}", "--layers", "1,3", "--layers", "2")
    table = pd.read_csv("runs/ntk/dcsbm-population/ntk.csv")
    assert len(table) == 4 * 2 * 3 * 3
    plain = table.query("activation == 'linear' and skip == 'none' and norm != 'adj'")
    rho = 0.6 ** (2 * plain["layers"])
    np.testing.assert_allclose(plain["zeta"], 2 * plain["layers"] * rho / 40)
    np.testing.assert_allclose(plain["relative"], 2 * rho)
    assert f"{2 * 0.36 / 40:.2e}" in shown


def test_only_the_row_kernel_is_free_of_degrees(run):
    run("--population", "--activation", "linear", "--skip", "none", "--layers", "3", "--output", "here")
    table = pd.read_csv("here/ntk.csv", index_col="norm")
    assert table.loc["row", "correlation"] > 0.999
    assert table.drop("row")["correlation"].max() < 0.2
    assert table["zeta"].sort_values(ascending=False).index.tolist() == ["row", "col", "sym", "adj"]


def test_depths_that_share_a_pass_read_as_they_do_alone():
    subject = training_nodes_of(CSBM(nodes=400, features=10).load(), Original())
    models = [Gntk(layers=layers) for layers in (1, 3, 2)]
    alone = [next(survey(subject, [model])) for model in models]
    pd.testing.assert_frame_equal(readings_table(list(survey(subject, models))), readings_table(alone))


def test_labels_outside_the_training_set_change_nothing():
    dataset = CSBM(nodes=400, features=10).load()
    flipped = replace(dataset, labels=np.where(dataset.public[0] == TRAIN, dataset.labels, 1 - dataset.labels))
    first, second = (next(survey(training_nodes_of(data, Original()), [Gntk()])) for data in (dataset, flipped))
    assert first.measures == second.measures
    np.testing.assert_array_equal(first.picture, second.picture)


def test_a_large_diagonal_raises_zeta_but_neither_correlation_nor_accuracy():
    labels = np.arange(40) // 10
    assert separability(np.eye(40), labels) == pytest.approx({"zeta": 0.1, "relative": 4, "correlation": 0})
    assert left_out_accuracy(3 * np.eye(40), labels, 0.01) == 0.25
    assert separability(np.zeros((40, 40)), labels) == {"zeta": 0, "relative": 0, "correlation": 0}


def test_left_out_accuracy_is_that_of_refitting_for_each_node():
    rng, labels = np.random.default_rng(0), np.arange(45) // 15
    points = rng.standard_normal((45, 3)) + np.eye(3)[labels]
    kernel = (1 + points @ points.T) ** 2
    ridge = KernelRidge(alpha=0.01 * kernel.max(), kernel="precomputed")
    refitted = cross_val_predict(ridge, kernel, np.eye(3)[labels], cv=LeaveOneOut())
    assert left_out_accuracy(kernel, labels, 0.01) == np.mean(refitted.argmax(1) == labels)


def test_bins_are_means_without_the_diagonal():
    kernel = np.array([[9, 1, 2], [1, 9, 4], [2, 4, 9.0]])
    np.testing.assert_array_equal(binned(kernel, 2), [[np.nan, 1.5], [1.5, 4]])


def test_own_files_give_a_page_that_draws_offline_and_keeps_names_as_text(run, tmp_path, browser):
    dataset = DCSBM(nodes=60, degree=8, p=0.9, q=0.05).load()
    pd.DataFrame(np.transpose(dataset.graph.adjacency.nonzero()), columns=["source", "target"]).to_csv(
        "e.csv", index=False
    )
    pd.DataFrame({"id": range(60), "kind": np.array(["<b>a</b>", "</script>"])[dataset.labels]}).to_csv(
        "n.csv", index=False
    )
    narrow = ["--norm", "row, sym", "--activation", "ReLU", "--skip", "alpha", "--layers", "2,4"]
    shown = run("--edges", "e.csv", "--nodes", "n.csv", "--label", "kind", "--output", "out", *narrow)
    assert "among 36 training nodes" in shown
    assert "activation: relu, skip: alpha, alpha: 0.1, self_loops: true" in shown
    assert pd.read_csv("out/ntk.csv")["accuracy"].min() > 0.8
    page, heard = browser.new_page(), []
    page.on("request", lambda request: heard.append(request.url.split(":")[0]))
    page.on("pageerror", heard.append)
    page.goto((tmp_path / "out/ntk.html").as_uri())
    page.locator(".plot[data-state=drawn]").nth(3).wait_for()
    assert set(heard) <= {"file", "data", "blob"}
    assert page.locator(".plot").first.locator(".ytick").all_text_contents() == ["</script>", "<b>a</b>"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a graph"),
        (["--dataset", "karate", "--population"], "needs a DC-SBM"),
        (["--population", "--measure", "accuracy"], "no accuracy"),
        (["--population", "--dataset", "{dcsbm: {nodes: 50000, degree: 5}}"], "use fewer nodes"),
        (["--dataset", "{dcsbm: {nodes: 20000, degree: 5}}"], "20,000-by-20,000"),
        (["--dataset", "karate", "--layers", "0"], "layers"),
        (["--dataset", "karate", "--norm", "rwo"], "'row', 'sym'"),
        (["--dataset", "karate", "--features", "eigne"], "Did you mean 'eigen'"),
        (["--dataset", "karate", "--features", "original"], "no node attributes"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)
    assert not list(tmp_path.iterdir())
