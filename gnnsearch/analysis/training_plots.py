"""Plots of what was trained: the winners, the pretrained encoders and the nights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gnnsearch.analysis import words
from gnnsearch.analysis.figures import Figure, Json, colour, line, text, ticks, titled
from gnnsearch.analysis.selection import CellResult
from gnnsearch.search.record import StageRecord

MOST_CLASSES = 40
HOP = "accuracy_hop_"
OUTCOMES = {"promoted": ("triangle-up", colour(2)), "regression": ("x", colour(3))}


def winner_plots(leader: CellResult) -> list[Figure]:
    curves = leader.winner.curves if leader.winner else {}
    figures = []
    names = {"train_loss": "training", "val_loss": "validation"}
    losses = [line(name, curves[key], colour(n)) for n, (key, name) in enumerate(names.items()) if curves.get(key)]
    if any(len(curves.get(key, ())) > 1 for key in names):
        figures.append(Figure("Loss", losses, {"xaxis": titled("epoch")}, "Means over the repeats."))
    if len(curves.get("val_score", ())) > 1:
        score = [line("validation", curves["val_score"], colour(1), 100)]
        caption = "Each repeat keeps its own best epoch, so the table can be above this curve."
        title = f"Validation {words.METRICS[leader.data.metric]}, %"
        figures.append(Figure(title, score, {"xaxis": titled("epoch")}, caption))
    if leader.answers:
        figures.append(_confusion_plot(leader))
    return figures


def confusion(result: CellResult) -> np.ndarray:
    """Counts [true class, predicted class], summed over the repeats."""
    counts = np.zeros((len(result.data.classes),) * 2, dtype=np.int64)
    for scored in result.answers:
        np.add.at(counts, (result.data.labels[scored.items], scored.predicted), 1)
    return counts


def learned_plots(results: list[CellResult]) -> list[Figure]:
    """What models learned besides their weights, each from the best cell whose winner has it."""
    figures = []
    for detail, plot in (("transition", _transition_plot), ("coefficients", _coefficient_plot)):
        found = [(r, r.winner.details[detail]) for r in results if r.winner and detail in r.winner.details]
        if found:
            result, values = max(found, key=lambda pair: pair[0].val)
            figures.append(plot(result, np.array(values, dtype=float)))
    return figures


def switch_plots(results: list[CellResult]) -> list[Figure]:
    curves = {r.cell.name: r.winner.curves["switch"] for r in results if r.winner and r.winner.curves.get("switch")}
    data = [line(name, curve, colour(place)) for place, (name, curve) in enumerate(curves.items())]
    layout = {"xaxis": titled("epoch"), "yaxis": titled("switch", range=[-0.03, 1.03]), "showlegend": True}
    caption = "At 1 a winner relies on the homophily branch alone; at 0, on the learned class transitions."
    return [Figure("The switch of each cell's winner", data, layout, caption, 340)] if data else []


def pretraining_plots(stages: list[StageRecord]) -> list[Figure]:
    trained = [stage for stage in stages if stage.history.get("val_loss")]
    unchecked = [stage for stage in stages if stage.history.get("train_loss") and not stage.history.get("val_loss")]
    losses, hops = [], []
    for place, stage in enumerate(trained):
        name = _stage_name(stage, trained)
        losses.append(line(name, enumerate(stage.history["val_loss"], 1), colour(place)))
        finals = _kept_accuracies(stage)
        if finals:
            hops.append(line(name, sorted(finals.items()), colour(place), 100) | {"mode": "lines+markers"})
    by_hop = titled("hop", type="log", tickvals=sorted({hop for trace in hops for hop in trace["x"]}))
    figures = [
        Figure(
            "Reconstruction loss",
            losses,
            {"xaxis": titled("epoch")},
            "On held-out graphs. Losses under different masks do not compare.",
        ),
        Figure(
            "Reconstruction accuracy, %", hops, {"xaxis": by_hop}, "On held-out graphs, at the epoch that was kept."
        ),
        Figure(
            "Pretraining loss",
            [
                line(_stage_name(stage, unchecked), enumerate(stage.history["train_loss"], 1), colour(place))
                for place, stage in enumerate(unchecked)
            ],
            {"xaxis": titled("epoch")},
            "On the training data, since these encoders hold none out.",
        ),
    ]
    return [figure for figure in figures if figure.data]


def trend_plot(nights: Sequence[Mapping[str, Any]]) -> Figure:
    data: list[Json] = []
    for role, shade, dash in (("champion", colour(0), "solid"), ("challenger", colour(1), "dot")):
        points = [(str(night["date"]), night.get(f"{role}_val")) for night in nights]
        data.append(line(role, points, shade, 100, dash=dash) | {"mode": "lines+markers"})
    for outcome, (symbol, shade) in OUTCOMES.items():
        key = "challenger_val" if outcome == "promoted" else "champion_val"
        if points := [(str(night["date"]), night.get(key)) for night in nights if night["outcome"] == outcome]:
            marker = {"symbol": symbol, "size": 14, "color": shade}
            data.append(line(outcome, points, shade, 100) | {"mode": "markers", "marker": marker})
    dates = [str(night["date"]) for night in nights]
    days = {"type": "date", "tickformat": "%b %-d", "tickvals": dates[:: 1 + len(dates) // 7]}
    return Figure("Validation score by night", data, {"xaxis": days, "yaxis": titled("validation, %")}, height=300)


def _transition_plot(result: CellResult, matrix: np.ndarray) -> Figure:
    caption = f"The chance that a node's neighbour has each class, as learned by {words.learner(result)}."
    return _class_matrix("Class transitions, %", matrix, result.data.classes, ("node", "neighbour"), caption)


def _coefficient_plot(result: CellResult, weights: np.ndarray) -> Figure:
    bars = {"type": "bar", "y": weights, "marker": {"color": colour(0)}}
    caption = f"As learned by {words.learner(result)}. Alternating signs suggest that neighbours differ in class."
    return Figure("Weight of each hop", [bars], {"xaxis": titled("hop", showgrid=False)}, caption)


def _stage_name(stage: StageRecord, stages: list[StageRecord]) -> str:
    """What tells it from the others."""
    differing = [key for key, value in stage.params.items() if any(other.params.get(key) != value for other in stages)]
    return ", ".join(words.setting(key, stage.params[key]) for key in differing) or stage.name


def _kept_accuracies(stage: StageRecord) -> dict[int, float]:
    """By hop, at the epoch of lowest validation loss."""
    kept = np.argmin(stage.history["val_loss"])
    return {int(name.removeprefix(HOP)): curve[kept] for name, curve in stage.history.items() if name.startswith(HOP)}


def _confusion_plot(leader: CellResult) -> Figure:
    counts = confusion(leader)
    common = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    with np.errstate(invalid="ignore"):
        shares = (counts / counts.sum(axis=1, keepdims=True))[np.ix_(common, common)]
    caption = "Where each class's test items went, over all repeats."
    if len(common) < len(counts):
        caption += f" Only the {MOST_CLASSES} commonest classes are drawn."
    classes = [leader.data.classes[place] for place in common]
    return _class_matrix("Confusion on test, %", shares, classes, ("true", "predicted"), caption)


def _class_matrix(title: str, shares: np.ndarray, classes: Sequence[str], sides: tuple[str, str], note: str) -> Figure:
    heat = {
        "type": "heatmap",
        "z": 100 * shares,
        "zmin": 0,
        "zmax": 100,
        "colorscale": [[0, "#f3f7fa"], [1, "#07506f"]],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "texttemplate": "%{z:.0f}" if len(classes) <= 12 else "",
        "customdata": [[text(f"{sides[0]} {row}, {sides[1]} {column}") for column in classes] for row in classes],
        "hovertemplate": "%{customdata}: %{z:.1f}%<extra></extra>",
    }
    bare = ticks(classes, 14) | {"showgrid": False, "showline": False}
    layout = {"xaxis": titled(sides[1], **bare), "yaxis": titled(sides[0], autorange="reversed", **bare)}
    return Figure(title, [heat], layout, note, height=max(260, 100 + 14 * len(classes)))
