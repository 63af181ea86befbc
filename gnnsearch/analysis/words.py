"""Results in words, the same at the terminal and in the report."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from gnnsearch.analysis.selection import CellResult, by_dataset, leaders
from gnnsearch.data.graph import TEST, TRAIN, VAL
from gnnsearch.search.record import DatasetRecord

METRICS = {"accuracy": "accuracy", "roc_auc": "ROC AUC", "macro_f1": "macro F1"}
MARKS = {"best": "*", "tie": "=", "better": "+"}
STANDINGS = {
    "best": "best on validation",
    "tie": "ties with it on test",
    "better": "beats it on test",
}
WITHHELD = "Test scores are withheld until `gnnsearch report --reveal`."


def percent(score: float) -> str:
    return f"{100 * score:.1f}"


def span(result: CellResult, dash: str = "–") -> str:
    return dash.join(map(percent, result.test.interval)) if result.test else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], most: int = 4) -> str:
    parts = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 7200
        else f"{seconds / 3600:.1f} h"
    )


def exact(value: Any) -> str:
    """An option's value as a sweep file would have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else exact(value)


def in_order(names: Iterable[str]) -> list[str]:
    """Flat option names in the order of a sweep file, each section's choice before its options."""
    sections = {"features": 0, "model": 1, "train": 2}
    return sorted(set(names), key=lambda name: (sections.get(name.partition(".")[0], len(sections)), name))


def variant(result: CellResult) -> str:
    """What sets a cell apart within its dataset or, if nothing does, what won there."""
    values = result.cell.compare
    if not values and result.averaged > 1:
        return f"average of {result.averaged} trials"
    if not values and result.winner:
        values = {name: result.winner.params[name] for name in ("features", "model") if name in result.winner.params}
    # After a feature's or model's name, `sum` is clear; alone, it needs its option.
    word = setting if any("." not in name for name in values) else _assignment
    return " / ".join(word(name, value) for name, value in values.items()) or "all trials"


def learner(result: CellResult) -> str:
    """The one trial whose weights a plot shows."""
    return trials_named([result.members[0].number]) if result.averaged > 1 else variant(result)


def place(result: CellResult) -> str:
    return f"{variant(result)} on {result.cell.dataset}" if result.cell.compare else result.cell.dataset


def tuned(result: CellResult) -> str:
    """What the search chose for a cell."""
    params = result.winner.params if result.winner else {}
    return ", ".join(setting(name, params[name]) for name in in_order(result.cell.searched) if name in params)


def standings(results: list[CellResult]) -> dict[str, str]:
    """The marks that a table needs explained. A cell without rivals gets none."""
    seen = {result.standing for group in by_dataset(results).values() if len(group) > 1 for result in group}
    return {name: text for name, text in STANDINGS.items() if name in seen}


def per_split(results: list[CellResult]) -> str:
    """What it means that the splits choose for themselves, if they do."""
    if not any(result.per_split and len(result.trials) > result.ensemble for result in results):
        return ""
    own = "trials" if results[0].ensemble > 1 else "trial"
    return f"Each split picks its own {own} by its own validation score, so a test score is that of the whole search."


def averaging(results: list[CellResult]) -> str:
    """What the scores are, if they are those of ensembles."""
    size = max((result.ensemble for result in results), default=1)
    fewer = ", or of as many as finished" if any(0 < result.averaged < size for result in results) else ""
    return f"A cell's scores are those of the average prediction of its {size} best trials{fewer}." if size > 1 else ""


def trials_named(numbers: list[int]) -> str:
    names = listed(list(map(str, numbers)), len(numbers))
    return f"trial {names}" if len(numbers) == 1 else f"the average of trials {names}"


def caption(results: list[CellResult], revealed: bool) -> str:
    metrics = {METRICS[result.data.metric] for result in results}
    metric = metrics.pop() if len(metrics) == 1 else "score"
    scores = (
        f"Test {metric} in %: mean and standard deviation over repeats, with a 95% interval for the mean."
        if revealed
        else f"Validation {metric} in %, which the search has seen. Test scores are withheld."
    )
    return " ".join(filter(None, [scores, averaging(results), per_split(results) if revealed else ""]))


def setting(name: str, value: Any) -> str:
    """A name speaks for itself; a number needs its option."""
    speaks = isinstance(value, str) and value not in ("none", "null", "true", "false")
    return value if speaks else _assignment(name, value)


def answer(results: list[CellResult]) -> list[str]:
    """The sweep's answer: a sentence or two for each dataset."""
    groups = by_dataset(results)
    found = {leader.cell.dataset: _verdict(leader, groups[leader.cell.dataset]) for leader in leaders(results)}
    return [found.get(dataset, f"No trial finished on {dataset}.") for dataset in groups]


def overall(results: list[CellResult]) -> str:
    """The answer in a sentence or two, however many datasets there are."""
    groups, wins = by_dataset(results), defaultdict(list)
    if len(groups) == 1:
        return answer(results)[0]
    for leader in leaders(results):
        score = f"{percent(leader.test.mean)}% on test" if leader.test else f"{percent(leader.val)}%"
        wins[variant(leader)].append(f"{leader.cell.dataset} ({score})")
    if not wins:
        return "No trial finished."
    claims = [f"{name} on {listed(won, 3)}" for name, won in sorted(wins.items(), key=lambda win: -len(win[1]))]
    close = sum(any(result.standing in ("tie", "better") for result in group) for group in groups.values())
    doubt = f" On {close} of the {len(groups)} datasets, it does not clearly beat every other cell on test."
    return f"Best on validation: {'; '.join(claims)}.{doubt if close else ''} {averaging(results)}".rstrip()


def split_sizes(data: DatasetRecord) -> str:
    roles = {"training": TRAIN, "validation": VAL, "test": TEST}
    sizes = [f"{(data.splits == role).sum(axis=1).mean():,.0f} {name}" for name, role in roles.items()]
    return f"{listed(sizes)} {data.task}s"


def _assignment(name: str, value: Any) -> str:
    return f"{name.rpartition('.')[2]}={shown(value)}"


def _verdict(leader: CellResult, group: list[CellResult]) -> str:
    metric, opening = METRICS[leader.data.metric], f"On {leader.cell.dataset}, {_subject(leader, group)}"
    if leader.test is None:
        return f"{opening} {percent(leader.val)}% validation {metric}; test scores are withheld."
    low, high = leader.test.interval
    sentences = [
        f"{opening} {percent(leader.test.mean)}% test {metric} (95% interval {percent(low)} to {percent(high)})."
    ]
    if leader.majority is not None and low <= leader.majority:
        sentences.append(
            f"That is not clearly above always guessing the commonest class ({percent(leader.majority)}%)."
        )
    return " ".join(sentences + _rivals(group))


def _subject(leader: CellResult, group: list[CellResult]) -> str:
    """The words before the score."""
    if leader.averaged == 1:
        return f"{variant(leader)} {'scores' if sum(len(result.trials) for result in group) == 1 else 'is best, with'}"
    if leader.cell.compare:
        return f"{variant(leader)} is best: the average of its {leader.averaged} best trials scores"
    return f"the average of the {leader.averaged} best trials scores"


def _rivals(group: list[CellResult]) -> list[str]:
    better, ties, worse = ([r for r in group if r.standing == standing] for standing in ("better", "tie", "worse"))
    sentences = [f"Validation chose it, but it loses on test to {_named(better)}."] if better else []
    if ties:
        sentences.append(f"The test cannot tell it from {_named(ties)}.")
    elif worse and not better:
        sentences.append(f"It clearly beats {_named(worse) if len(worse) == 1 else 'every other cell'}.")
    return sentences


def _named(results: list[CellResult]) -> str:
    return " or ".join(map(variant, results)) if len(results) <= 2 else count(len(results), "other cell")
