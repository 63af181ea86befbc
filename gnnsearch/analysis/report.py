"""The report: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from gnnsearch.analysis.tables import headline, summary_table
from gnnsearch.files import atomic
from gnnsearch.search.record import SweepRecord


def write_report(record: SweepRecord, nights: Sequence[Mapping[str, Any]] = ()) -> Path:
    path = record.folder / "report.html"
    with atomic(path) as scratch:
        page = f"<meta charset=utf-8><p>{escape(headline(record))}</p>{summary_table(record).to_html()}"
        scratch.write_text(page, encoding="utf-8")
    return path
