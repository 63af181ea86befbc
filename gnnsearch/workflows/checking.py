"""What a sweep would run."""

from rich.console import Console

from gnnsearch.spec.cells import Cell, plan_cells
from gnnsearch.spec.datasets import InMemory, with_files_read
from gnnsearch.spec.plan import Plan
from gnnsearch.spec.sections import MAX_TRIALS
from gnnsearch.spec.sweep import Sweep


def check(sweep: Sweep, console: Console) -> list[Cell]:
    """Prints the cells and their trial counts. It reads the user's files, but downloads and starts nothing."""
    sources = with_files_read(sweep.datasets)
    cells = plan_cells(sweep, {name: source.outline() for name, source in sources.items()})
    for name, source in sources.items():
        _print_notes(name, source.load().notes if isinstance(source, InMemory) else (), console)
    width = max(len(cell.name) for cell in cells)
    for cell in cells:
        console.print(f"{cell.name:<{width}}  {f'n/a: {cell.skipped}' if cell.skipped else _trials(sweep, [cell])}")
    _print_totals(sweep, cells, console)
    return cells


def describe_plan(plan: Plan, console: Console) -> None:
    for name, problem in plan.problems.items():
        _print_notes(name, problem.dataset.notes, console)
    _print_totals(plan.sweep, plan.cells, console)


def _print_notes(dataset: str, notes: tuple[str, ...], console: Console) -> None:
    for note in notes:
        console.print(f"{dataset}: {note}")


def _print_totals(sweep: Sweep, cells: list[Cell], console: Console) -> None:
    _print_notes(
        sweep.name, tuple(dict.fromkeys(f"on {c.dataset}, {note}" for c in cells for note in c.notes)), console
    )
    evaluate, search = sweep.evaluate, sweep.search
    repeats = "one repeat each (nested)" if evaluate.nested else f"{_count(evaluate.repeats, 'repeat')} each"
    method = search.method + ("" if search.scheduler == "none" else f" with {search.scheduler}")
    limit = f", for at most {search.minutes:g} min" if search.minutes else ""
    console.print(f"{sweep.name}: {_count(len(cells), 'cell')}, {_trials(sweep, cells)}, {repeats}, {method}{limit}")


def _trials(sweep: Sweep, cells: list[Cell]) -> str:
    if sweep.search.minutes and any(cell.trials == MAX_TRIALS for cell in cells):
        return "as many trials as fit"
    return _count(
        sum(cell.trials for cell in cells) * (sweep.evaluate.repeats if sweep.evaluate.nested else 1), "trial"
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
