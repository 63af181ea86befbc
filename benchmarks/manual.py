"""The tables of the manual that benchmarks write. Each stands between `<!-- NAME -->` and `<!-- end -->`."""

import re
from pathlib import Path

DOCS = Path(__file__).absolute().parents[1] / "docs"


def _place(text, name):
    return re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL).span(1)


def table(header, rows, text_columns=1):
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, rule, *rows])


def read_rows(page, name):
    """The rows of a table, without its header."""
    text = (DOCS / page).read_text(encoding="utf-8")
    lines = text[slice(*_place(text, name))].splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("|")][2:]


def write(page, name, content):
    text = (DOCS / page).read_text(encoding="utf-8")
    start, end = _place(text, name)
    (DOCS / page).write_text(text[:start] + content + text[end:], encoding="utf-8")
