"""The templates in `dashboards/templates`, and the results table as papers lay it out."""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from gnnsearch.analysis import words
from gnnsearch.analysis.selection import CellResult, by_dataset
from gnnsearch.files import bundled

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Bare, these would be read as arguments of the line break that ends the row before.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
}


@dataclass(frozen=True, kw_only=True)
class PaperTable:
    """A row for each combination of the compared options, and a column for each dataset."""

    options: list[str]
    columns: list[str]
    rows: list[tuple[list[str], list[CellResult | None]]]
    majority: list[float | None]
    notes: list[str]


def paper_table(results: list[CellResult]) -> PaperTable:
    options = list(dict.fromkeys(name for result in results for name in result.cell.compare))
    groups = by_dataset(results)
    rows: dict[tuple[str, ...], dict[str, CellResult]] = {}
    for result in results:
        values = tuple(words.exact(result.cell.compare[n]) if n in result.cell.compare else "–" for n in options)
        rows.setdefault(values or ("best found",), {})[result.cell.dataset] = result
    return PaperTable(
        options=options or [""],
        columns=[f"{name} ({words.METRICS[group[0].data.metric]})" for name, group in groups.items()]
        if len({result.data.metric for result in results}) > 1
        else list(groups),
        rows=[(list(values), [cells.get(name) for name in groups]) for values, cells in rows.items()],
        majority=[next((r.majority for r in group if r.majority is not None), None) for group in groups.values()],
        notes=list(dict.fromkeys(f"{words.place(result)} ({result.note})" for result in results if result.note)),
    )


def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("dashboards") / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"markdown": _markdown, "latex": _latex, "percent": words.percent}
    environment.globals |= {"words": words, "plotly": _plotly}
    return environment


def table_context(results: list[CellResult], revealed: bool) -> dict[str, Any]:
    """What every rendering of the results table needs."""
    return {
        "table": paper_table(results),
        "revealed": revealed,
        "caption": words.caption(results, revealed),
        "standings": words.standings(results),
    }


def _plotly() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", " ".join(text.split()).translate(str.maketrans(_LATEX)))
