"""A real sweep in the real MLflow UI and optuna-dashboard, and the example notebook."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import gnnsearch
from gnnsearch.files import bundled

pytestmark = pytest.mark.slow
SCRIPTS = Path(sys.executable).parent
SWEEP = {
    "name": "shown",
    "dataset": "karate",
    "features": {"eigen": {"k": [4, 8, 16]}, "degree_buckets": {"buckets": [2, 4]}},
    "model": "gcn",
    "train": {"epochs": 10},
    "evaluate": {"repeats": 2},
    "search": {"method": "grid"},
    "resources": {"max_concurrent": 1},
}


@pytest.fixture(scope="module")
def result(browser, tmp_path_factory):
    return gnnsearch.run(SWEEP, workspace=tmp_path_factory.mktemp("runs"), quiet=True)


@contextmanager
def served(browser, program, *arguments):
    """A page whose addresses are relative to the program's server."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([SCRIPTS / program, *arguments, "--port", str(port)], start_new_session=True) as server:
        try:
            while not listening(port):
                assert server.poll() is None
                time.sleep(0.5)
            with browser.new_context(base_url=f"http://127.0.0.1:{port}") as context:
                context.set_default_timeout(120_000)
                yield context.new_page()
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def choose(page, box, names):
    page.get_by_role("combobox").nth(box).click(force=True)
    for name in names:
        page.keyboard.type(name)
        page.locator(f"[class*=select-item-option][title='{name}']").click()
    page.keyboard.press("Escape")


def test_mlflow_nests_trials_and_draws_them_across_features(browser, result, capfd):
    with served(browser, "gnnsearch", "ui", "--workspace", result.folder.parent) as page:
        page.goto(re.search(r"will be at (\S+)", capfd.readouterr().out)[1])
        names = page.locator(".ag-row [col-id*='Run Name']")
        names.first.wait_for()
        assert names.get_by_role("link").all_inner_texts() == ["shown"]
        names.get_by_role("button").click()
        names.nth(5).wait_for()
        assert sorted(name.split()[1] for name in names.get_by_role("link").all_inner_texts()[1:]) == sorted(
            result.trials["features"]
        )
        for row in range(1, 6):
            page.locator(f".ag-row[row-index='{row}'] .ag-selection-checkbox input").check()
        page.get_by_role("button", name="Compare").click()
        page.get_by_role("button", name="Clear All").click()
        choose(page, 0, ["features", "features.k", "features.buckets"])
        choose(page, 1, ["val_mean"])
        page.locator(".axis-title", has_text="val_mean").wait_for()
        drawn = page.locator(".js-plotly-plot").first.evaluate("plot => plot.data[0].dimensions")
    axes = {axis["label"]: sorted(axis["values"]) for axis in drawn}
    assert axes["features"] == [0, 0, 1, 1, 1]
    assert axes["features.k"] == [-1, -1, 4, 8, 16]
    assert axes["features.buckets"] == [-1, -1, -1, 2, 4]
    assert axes["val_mean"] == pytest.approx(sorted(result.trials["val_mean"]), abs=1e-4)


def test_optuna_dashboard_opens_the_journal_and_leaves_it_as_it_was(browser, result):
    pytest.importorskip("optuna_dashboard")
    journal = result.folder / "journal.log"
    before = journal.read_bytes()
    with served(browser, "optuna-dashboard", journal, "--quiet") as page:
        page.goto("/dashboard")
        page.get_by_text("karate").first.click()
        page.locator("#plot-history .point").first.wait_for()
        drawn = page.locator("#plot-history").evaluate(
            "plot => plot.data.filter(t => t.mode == 'markers').flatMap(t => t.y)"
        )
    assert sorted(drawn) == pytest.approx(sorted(result.trials["val_mean"]))
    assert journal.read_bytes() == before


def test_the_example_notebook_runs(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(bundled("dashboards") / "example.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    results = [output.data for output in outputs if output.output_type == "execute_result"]
    assert "On communities, eigen is best" in results[0]["text/html"]
    assert "model.gcn.layers" in results[-1]["text/html"]
