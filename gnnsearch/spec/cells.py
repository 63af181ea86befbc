"""Divides a sweep into cells: one for each dataset and combination of the `compare` values."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from gnnsearch.data.graph import Outline
from gnnsearch.errors import InputError, NotApplicableError
from gnnsearch.models.base import MODELS
from gnnsearch.spec.alternatives import Alternative
from gnnsearch.spec.sections import DEFAULT_TRIALS, MAX_TRIALS
from gnnsearch.spec.space import MAX_LISTED, Space, like
from gnnsearch.spec.sweep import Sweep

MAX_CELLS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class Cell:
    dataset: str
    compare: dict[str, Any]
    space: Space
    trials: int = 0
    """The budget, or fewer if the space is smaller. In a nested search it counts per repeat."""
    notes: tuple[str, ...] = ()
    """Alternatives that do not apply to the dataset, with the reasons."""
    skipped: str = ""
    """Why the whole cell is n/a, if it is."""

    @property
    def name(self) -> str:
        words = (
            value if "." not in flat else f"{flat.split('.', 1)[1]}={_text(value)}"
            for flat, value in self.compare.items()
        )
        return "/".join([self.dataset, *words])


def plan_cells(sweep: Sweep, outlines: Mapping[str, Outline]) -> list[Cell]:
    """The cells with their budgets. Raises InputError if the sweep cannot run on these datasets."""
    cells: dict[str, Cell] = {}
    for dataset, outline in outlines.items():
        _check_evaluation(sweep, dataset, outline)
        found = [Cell(dataset=dataset, compare={}, space=Space(sweep.alternatives_for(outline.attributes), outline))]
        for flat in sorted(sweep.compare, key=lambda flat: "." in flat):
            found = [part for cell in found for part in _split(cell, flat, sweep, MAX_CELLS // len(found))]
        for cell in (_settled(cell, sweep) for cell in found):
            cells.setdefault(cell.name, cell)
    if all(cell.skipped for cell in cells.values()):
        raise sweep.place.error("no cell applies: " + "; ".join(dict.fromkeys(c.skipped for c in cells.values())))
    _check_start(sweep, [cell for cell in cells.values() if not cell.skipped])
    return list(cells.values())


def _check_evaluation(sweep: Sweep, dataset: str, outline: Outline) -> None:
    place = sweep.place / "evaluate"
    with place.blamed(f"on {dataset}, "):
        sweep.evaluate.resolved(outline)
    if sweep.evaluate.metric == "roc_auc" and outline.classes != 2:
        raise (place / "metric").error(f"roc_auc needs two classes, and {dataset} has {outline.classes}")


def _split(cell: Cell, flat: str, sweep: Sweep, room: int) -> Iterator[Cell]:
    section = flat.split(".")[0]
    alternatives, models = cell.space.alternatives[section], cell.space.alternatives["model"]
    untrained = [model for model in models if not MODELS[model.parts["model"].name].trains]
    if section == "train" and 0 < len(untrained) < len(models):
        yield from (_narrowed(cell, {"model": model.label}, [model]) for model in untrained)
        cell = _narrowed(cell, {}, [model for model in models if model not in untrained])
    groups: dict[str, tuple[dict[str, Any], dict[str, Alternative]]] = {}

    def add(compare: dict[str, Any], alternative: Alternative) -> None:
        groups.setdefault(repr(compare), (compare, {}))[1].setdefault(alternative.label, alternative)

    for alternative in alternatives:
        if flat not in alternative.options or not _in_effect(alternative, flat, cell, None):
            add({section: alternative.label} if flat == section or len(alternatives) > 1 else {}, alternative)
            continue
        dimension = alternative.dimension(flat)
        if dimension.size > room:
            advice = (
                "give it a list, or a range with a `step`" if dimension.size == math.inf else "give it fewer values"
            )
            raise (sweep.place / "compare").error(f"{flat} would give more than {MAX_CELLS:,} cells; {advice}")
        for value in dimension.values:
            fixed = alternative.fixed(flat, value)
            add({flat: [value, *_in_effect(fixed, flat, cell, value)][-1]}, fixed)
    yield from (_narrowed(cell, compare, list(group.values())) for compare, group in groups.values())


def _in_effect(alternative: Alternative, flat: str, cell: Cell, otherwise: Any) -> list[Any]:
    """An option's values after capping, wherever it is active. `_settled` deals with what does not apply."""
    try:
        return [corner.params[flat] for corner in alternative.corners(cell.space.outline) if flat in corner.params]
    except (InputError, ValidationError):
        return [otherwise]


def _narrowed(cell: Cell, compare: dict[str, Any], group: list[Alternative]) -> Cell:
    space = replace(cell.space, alternatives=cell.space.alternatives | {group[0].section: tuple(group)})
    return replace(cell, compare=cell.compare | compare, space=space)


def _settled(cell: Cell, sweep: Sweep) -> Cell:
    """The cell without what does not apply, named by what is active in it, and with its budget."""
    applicable: dict[str, tuple[Alternative, ...]] = {}
    notes: list[str] = []
    for section, alternatives in cell.space.alternatives.items():
        reasons = {a: _why_not(a, cell) for a in alternatives}
        applicable[section] = tuple(a.without_idle(cell.space.outline) for a, why in reasons.items() if not why)
        if not applicable[section]:
            compare = json.loads(json.dumps(cell.compare, default=str))
            return replace(cell, compare=compare, skipped="; ".join(dict.fromkeys(reasons.values())))
        notes += [f"{a.label} is left out: {reason}" for a, reason in reasons.items() if reason]
    space = Space(applicable, cell.space.outline)
    compare = {flat: seen[-1] for flat in cell.compare if (seen := space.seen(flat))}
    return replace(cell, compare=compare, space=space, notes=tuple(notes), trials=_budget(space, sweep))


def _why_not(alternative: Alternative, cell: Cell) -> str:
    try:
        with alternative.place.blamed(f"on {cell.dataset}, "):
            alternative.corners(cell.space.outline)
    except NotApplicableError as reason:
        return str(reason)
    return ""


def _budget(space: Space, sweep: Sweep) -> int:
    search = sweep.search
    if search.method != "grid":
        return int(min(search.trials or (MAX_TRIALS if search.minutes else DEFAULT_TRIALS), space.size))
    for alternative in (a for options in space.alternatives.values() for a in options):
        for flat, dimension in alternative.dimensions.items():
            if dimension.size == math.inf:
                raise alternative.place.error(f"a grid cannot cover the range of {flat}: give it a `step` or a list")
    if not space.can_list or (search.trials or space.size) > MAX_TRIALS:
        points = math.prod(sum(a.size for a in options) for options in space.alternatives.values())
        limits = f"the limit is {MAX_TRIALS:,} in a cell and {MAX_LISTED:,} in each of features, model and train"
        raise (sweep.place / "search").error(f"the grid has {points:,} points, and {limits}; use `method: bayes`")
    return int(min(search.trials or space.size, space.size))


def _check_start(sweep: Sweep, cells: list[Cell]) -> None:
    """A starting point may lie outside some cells, but one that lies outside all is a mistake."""
    sections = [sweep.alternatives, *(cell.space.alternatives for cell in cells)]  # A cell has its default features.
    alternatives = {alternative for section in sections for options in section.values() for alternative in options}
    valid = {"features", "model", *(flat for alternative in alternatives for flat in alternative.options)}
    for index, params in enumerate(sweep.search.start):
        place = sweep.place / "search" / "start" / index
        place.mapping(params, "option", valid)
        space = next((cell.space for cell in cells if cell.space.holds(params)), cells[0].space)
        with place.blamed():
            drawn = space.draw(like(params)).params
        for flat in params.keys() & drawn.keys() - sweep.varied:
            if params[flat] not in (drawn[flat], _before_capping(space, drawn, flat)):
                raise (place / flat).error(f"{params[flat]!r} is outside the search space, which fixes {drawn[flat]!r}")


def _before_capping(space: Space, drawn: dict[str, Any], flat: str) -> Any:
    """A fixed option as the sweep file has it."""
    section = flat.split(".")[0]
    chosen = next(a for a in space.alternatives[section] if a.label == drawn.get(section, section))
    return chosen.dimension(flat).extremes[0] if flat in chosen.options else chosen.label


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
