"""The report in a real browser, and its exports in real parsers."""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from gnnsearch.analysis.report import failures
from gnnsearch.analysis.result import Result
from gnnsearch.analysis.training_plots import pretraining_plots
from gnnsearch.search.record import StageRecord
from tests.analysis import records

FEATURES = ("eigen", "deepwalk", "one_hot", "random", "degree", "pagerank", "degree_buckets", "shared")
SCRIPT = "</script><script>alert(1)</script>"
AWKWARD = (SCRIPT, "<b>\"a\"|'b'_%{x}_", "[图] $x$ & *y* \\")
SWEEPS = {
    "one trial": lambda folder: records.reported(records.sweep(folder, ["eigen"], trials=1)),
    "sixteen cells": lambda folder: records.reported(records.sweep(folder, FEATURES, ["mean", "sum"])),
    "two datasets": lambda folder: records.reported(records.sweep(folder, datasets=list(map(records.dataset, "ab")))),
    "nightly": lambda folder: records.reported(records.eventful(folder), records.nights()),
}


@contextmanager
def opened(browser, path, width):
    """The report with every section open and every plot drawn. It must not complain or ask for anything."""
    trouble = []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        context.set_default_timeout(180_000)
        page = context.new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url != path.as_uri() and trouble.append(request.url))
        page.goto(path.as_uri())
        page.locator("details").evaluate_all("all => all.forEach(details => details.open = true)")
        page.locator(".plot:not([data-state=drawn])").first.wait_for(state="detached")
        yield page
    assert trouble == []


def headings(path):
    body = path.read_text(encoding="utf-8").partition("</main>")[0]
    return {part[2:].partition("<")[0].partition(":")[0] for part in body.split("<h")[1:] if part[0] in "234"}


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_every_plot_is_drawn_offline_and_fits_the_screen(browser, tmp_path, sweep, width):
    with opened(browser, SWEEPS[sweep](tmp_path), width) as page:
        marks = page.locator(".plot").evaluate_all(
            "all => all.map(plot => plot.querySelectorAll('.trace .point, .js-line, .hm image').length)"
        )
        assert len(marks) >= 3
        assert all(marks)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text_in_the_page_and_its_plots(browser, tmp_path):
    classes = ("<b>a</b>", "%{z} &lt;", '图 "$x$"')
    record = replace(records.eventful(tmp_path, AWKWARD, classes, name=SCRIPT), command=SCRIPT)
    nights = [night | {"summary": SCRIPT} for night in records.nights()]
    with opened(browser, records.reported(record, nights), 390) as page:
        assert page.locator("h1").inner_text() == SCRIPT
        assert page.locator(".cells td.name").all_text_contents() == list(AWKWARD)
        labels = page.locator(".plot text").all_text_contents()
        assert {*classes, *AWKWARD[:2]} <= set(labels)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_names_stay_text_in_markdown_and_notebooks(tmp_path):
    record = records.eventful(tmp_path, AWKWARD, name="~~a~~`b`")
    records.reported(record)
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse((tmp_path / "results.md").read_text("utf-8"))
    )
    cells = [inline.children for cell, inline in pairwise(tokens) if cell.type in ("th_open", "td_open")]
    plain = [parts[0].content for parts in cells if [part.type for part in parts] == ["text"]]
    assert len(cells) == 10
    assert {*AWKWARD, "~~a~~`b`"} <= set(plain)
    assert "<script>" not in Result(record)._repr_html_()
    assert "&lt;script&gt;" in Result(record)._repr_html_()


def test_names_are_escaped_in_latex(tmp_path):
    records.reported(records.eventful(tmp_path, AWKWARD))
    rows = [row.partition(" & ")[0] for row in (tmp_path / "results.tex").read_text("utf-8").splitlines()]
    assert r"{[}图{]} \$x\$ \& {*}y{*} \textbackslash{}" in rows
    assert any(row.endswith(r"\textbar{}\textquotesingle{}b\textquotesingle{}\_\%\{x\}\_") for row in rows)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_latex_typesets_names_as_they_are(tmp_path):
    names = (SCRIPT, "[a]\"b\"|'c'_50%#", "*{$x^2$}~&\\input--`")
    records.reported(records.eventful(tmp_path, names))
    packages = r"\usepackage{booktabs,lmodern}\usepackage[T1]{fontenc}"
    paper = rf"\documentclass{{article}}{packages}\begin{{document}}\input{{results}}\end{{document}}"
    subprocess.run(["pdflatex", "-halt-on-error", "-jobname=paper", paper], cwd=tmp_path, check=True, input=b"")
    typeset = subprocess.check_output(["pdftotext", "-raw", tmp_path / "paper.pdf", "-"], text=True)
    assert all(name in typeset for name in names)


def test_sections_with_nothing_to_say_are_left_out(tmp_path):
    least = {"Results", "The winner", "Loss", "Validation accuracy, %", "Confusion on test, %", "To reproduce it"}
    assert headings(SWEEPS["one trial"](tmp_path)) == least
    assert headings(SWEEPS["nightly"](tmp_path)) >= least | {
        *(
            "Night by night",
            "The papers' optimistic figures",
            "At the edge of the search",
            "Importance",
            "features.k (mpgnn)",
        ),
        *(
            "Best score over time",
            "Parallel coordinates",
            "Class transitions, %",
            "The switch",
            "Pretraining",
            "Failures",
        ),
    }


def test_a_pretraining_that_holds_nothing_out_shows_its_training_loss():
    stages = [
        StageRecord(key="a", name="graphmae", params={"dim": 8}, seconds=1, history={"train_loss": [0.9, 0.5]}),
        StageRecord(key="b", name="wavelet", params={}, seconds=1, history={"train_loss": [3], "val_loss": [4]}),
        StageRecord(key="c", name="eigen", params={}, seconds=1, history={}),
    ]
    drawn = [[(line["name"], line["y"]) for line in figure.data] for figure in pretraining_plots(stages)]
    assert drawn == [[("wavelet", [4])], [("graphmae", [0.9, 0.5])]]


def test_failures_are_grouped_by_reason():
    errors = ["out of memory", "diverged at epoch 3", "diverged at epoch 17"]
    groups = failures([records.trial(n, val=[], status="failed", error=error) for n, error in enumerate(errors)])
    assert [[trial.number for trial in group] for group in groups] == [[1, 2], [0]]


def test_a_report_on_five_thousand_trials_is_under_ten_megabytes(tmp_path):
    record = records.sweep(tmp_path, FEATURES[:5], ["mean", "sum"], trials=500)
    assert records.reported(record).stat().st_size < 10_000_000
