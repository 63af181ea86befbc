"""The match: a sweep of one trial for each champion and each challenger, on fresh seeds."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from gnnsearch.analysis.selection import cell_results, leaders
from gnnsearch.data.graph import VAL, Outline
from gnnsearch.errors import InputError
from gnnsearch.search.exported import Exported, read_export
from gnnsearch.search.folder import SweepFolder, slug
from gnnsearch.search.record import SweepRecord
from gnnsearch.spec.alternatives import Alternative
from gnnsearch.spec.cells import Cell
from gnnsearch.spec.configuration import SECTIONS, Configuration, Setting
from gnnsearch.spec.dimensions import Choice
from gnnsearch.spec.document import Place
from gnnsearch.spec.plan import Plan, repeat_seeds
from gnnsearch.spec.sections import Search
from gnnsearch.spec.space import Space, like
from gnnsearch.training.problem import Problem
from gnnsearch.workflows.nights import Champion, Nights

FEWEST_SEEDS = 5
"""With fewer, one unlucky start could not be told from a fall."""


def match_plan(plan: Plan, searched: SweepRecord, nights: Nights, champions: Mapping[str, Champion], day: date) -> Plan:
    """A dataset's challenger is the search's winner on it, unless that is the champion."""
    best, place = SweepFolder(searched.folder).best, plan.sweep.place
    winners = {result.cell.dataset: result.cell.name for result in leaders(cell_results(searched))}
    cells = []
    for dataset, problem in plan.problems.items():
        outline, spaces = problem.dataset.outline, {}
        if dataset in champions:
            try:
                spaces["champion"] = _only(nights.export(champions[dataset].promoted), outline, place)
            except InputError as reason:
                compare = {"role": "champion"}
                cells.append(Cell(dataset=dataset, compare=compare, space=Space({}, outline), skipped=str(reason)))
        if dataset in winners:
            spaces["challenger"] = _only(read_export(best / slug(winners[dataset])), outline, place)
        if len(spaces) == 2 and len({space.draw(like({})).key for space in spaces.values()}) == 1:
            del spaces["challenger"]
        cells += [Cell(dataset=dataset, compare={"role": role}, space=s, trials=1) for role, s in spaces.items()]
    search = plan.sweep.search
    sweep = replace(
        plan.sweep,
        alternatives={s: tuple(a for cell in cells for a in cell.space.alternatives.get(s, ())) for s in SECTIONS},
        evaluate=plan.sweep.evaluate.model_copy(update={"nested": False, "reveal": False}),
        search=Search(method="grid", scheduler="none", seed=search.seed, trial_minutes=search.trial_minutes),
    )
    problems = {name: _validating(problem) for name, problem in plan.problems.items()}
    return reseeded(Plan(sweep, cells, problems), day, match=True)


def reseeded(plan: Plan, day: date, *, match: bool = False) -> Plan:
    """With repeat seeds that no other search or match has, so that nobody's luck lasts beyond it."""
    seed = plan.sweep.search.seed + ((2 * day.toordinal() + match) << 32)
    problems = {name: replace(p, seeds=repeat_seeds(seed, len(p.splits))) for name, p in plan.problems.items()}
    return replace(plan, problems=problems)


def _validating(problem: Problem) -> Problem:
    splits = np.tile(problem.splits, (math.ceil(FEWEST_SEEDS / len(problem.splits)), 1))
    return replace(problem, splits=splits, held_out_role=VAL, test_curves=False)


def _only(winner: Exported, outline: Outline, place: Place) -> Space:
    """The space of a stored configuration, which tonight's sweep file need not have. InputError if it cannot apply."""
    configuration = Configuration.from_json(winner.about["configuration"])
    space = Space({s: (_fixed(s, getattr(configuration, s), place),) for s in SECTIONS}, outline)
    for file in (v for part in configuration.features.parts for _, v in part if isinstance(v, Path)):
        if not file.is_file():
            raise InputError(f"there is no {file}")
    space.draw(like({}))
    return space


def _fixed(section: str, setting: Setting, place: Place) -> Alternative:
    concatenated = any(flat.count(".") > 1 for flat in setting.params)
    parts = {f"{section}.{part.name}" if concatenated else section: part for part in setting.parts}
    dimensions = {f"{prefix}.{name}": Choice((value,)) for prefix, part in parts.items() for name, value in part}
    classes = {prefix: type(part) for prefix, part in parts.items()}
    return Alternative(section, setting.label, classes, dict(dimensions), place)
