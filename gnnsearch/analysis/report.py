"""The report: one HTML file that opens offline, with the results table beside it as Markdown and LaTeX."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnsearch.analysis import search_plots, training_plots, words
from gnnsearch.analysis.explored import explored
from gnnsearch.analysis.figures import Figure, colour
from gnnsearch.analysis.importance import Edge, edges, importances
from gnnsearch.analysis.pages import table_context, templates
from gnnsearch.analysis.selection import CellResult, asked_figures, by_dataset, leaders
from gnnsearch.files import atomic
from gnnsearch.search.record import SweepRecord, TrialRecord

PAGES = ("report.html", "results.md", "results.tex")


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """The report's part on one dataset."""

    results: list[CellResult]
    leader: CellResult | None
    scale: tuple[float, float]
    """The scores at the two ends of the table's interval bars."""
    edges: list[Edge]
    idle: set[str]
    """The options whose effect could be noise."""
    colours: dict[str, str]
    pruned: bool
    thinned: bool
    overview: list[Figure]
    options: list[Figure]
    parallel: list[Figure]
    winner: list[Figure]


def write_report(record: SweepRecord, results: list[CellResult], nights: Sequence[Mapping[str, Any]] = ()) -> Path:
    """Writes `report.html`, `results.md` and `results.tex`, and returns the first.

    Each of a nightly's `nights` has a `date`, an `outcome` (first, kept, promoted or regression), a `champion_val`,
    a `challenger_val` and a `summary`.
    """
    nights = sorted(nights, key=lambda night: str(night["date"]))
    context = table_context(results, record.revealed) | {
        "record": record,
        "answer": words.answer(results),
        "overall": words.overall(results),
        "chapters": [_chapter(group) for group in by_dataset(results).values()],
        "paper_figures": asked_figures(record),
        "switch": training_plots.switch_plots(results),
        "pretraining": training_plots.pretraining_plots(record.stages),
        "nights": nights,
        "trend": [training_plots.trend_plot(nights)] if len(nights) > 1 else [],
        "failures": failures(record.trials),
        "sweep": json.dumps(record.sweep, indent=2, ensure_ascii=False),
    }
    environment = templates()
    for name in PAGES:
        with atomic(record.folder / name) as scratch:
            scratch.write_text(environment.get_template(name).render(context), encoding="utf-8")
    return record.folder / PAGES[0]


def failures(trials: list[TrialRecord]) -> list[list[TrialRecord]]:
    """Failed trials by reason, commonest first. Reasons that differ only in their numbers are one."""
    groups = defaultdict(list)
    for trial in trials:
        if trial.status == "failed":
            groups[re.sub(r"0x[0-9a-f]+|\d+(\.\d+)?", "#", trial.error)].append(trial)
    return sorted(groups.values(), key=len, reverse=True)


def _chapter(results: list[CellResult]) -> Chapter:
    search, leader = explored(results), next(iter(leaders(results)), None)
    ranked = importances(search)
    overview = [search_plots.importance_plot(ranked)] if any(found.clear for found in ranked) else []
    searched = any(result.cell.searched for result in results)
    if leader and searched and len(search.trials) > 2:
        overview.append(search_plots.progress_plot(search))
    # Where every cell is one trial and one option is compared, the table has said it all.
    axes = ([found.axis for found in ranked] or search.axes) if searched or len(search.axes) > 1 else []
    idle = {found.axis.name for found in ranked if not found.clear}
    ends = [end for result in results if result.test for end in result.test.interval]
    return Chapter(
        results=results,
        leader=leader,
        scale=(min(ends, default=0.0), max(ends, default=1.0)),
        edges=sorted(edges(results), key=lambda edge: edge.option in idle),
        idle=idle,
        colours={name: colour(place) for place, name in enumerate(search_plots.legend(search))},
        pruned=any(trial.status == "pruned" for trial in search.trials),
        thinned=len(search.trials) > search_plots.MOST_LINES,
        overview=overview,
        options=[search_plots.option_plot(search, axis) for axis in axes],
        parallel=[search_plots.parallel_plot(search)] if searched and len(search.axes) > 1 else [],
        winner=(training_plots.winner_plots(leader) if leader else []) + training_plots.learned_plots(results),
    )
