"""Plots of a search on one dataset. They show validation scores only."""

import numpy as np

from gnnsearch.analysis import words
from gnnsearch.analysis.explored import Axis, Explored
from gnnsearch.analysis.figures import COLOURS, GREY, Figure, Json, colour, line, text, ticks, titled
from gnnsearch.analysis.importance import Importance

MOST_POINTS = 600
MOST_LINES = 200
SCORE = "validation, %"


def legend(search: Explored) -> dict[str, np.ndarray]:
    """The trials of each colour: by the first named choice that every trial has and the palette can tell apart."""
    for axis in search.axes:
        if axis.levels and not axis.ordered and axis.active.all() and len(axis.levels) <= len(COLOURS):
            return {words.setting(axis.name, name): axis.values == place for place, name in enumerate(axis.levels)}
    return {"all trials": np.ones(len(search.trials), dtype=bool)}


def importance_plot(ranked: list[Importance]) -> Figure:
    effects = [100 * found.effect for found in ranked]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": effects,
        "text": [f"±{effect:.1f}" for effect in effects],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": [colour(0) if found.clear else GREY for found in ranked]},
    }
    layout = {
        "xaxis": titled("points of validation score", range=[0, 1.2 * max(effects)]),
        "yaxis": ticks([_label(found.axis, short=True) for found in ranked], 30)
        | {"autorange": "reversed", "showgrid": False},
    }
    caption = "How far each option typically moves the score of a trial that has it. Grey bars could be noise."
    return Figure("Importance", [bars], layout, caption, height=max(260, 70 + 26 * len(ranked)))


def option_plot(search: Explored, axis: Axis) -> Figure:
    """Score against one option. The ring is the best trial that has it."""
    drawn = _thinned(search.scores, axis.active, MOST_POINTS)
    # The golden ratio spreads equal choices sideways evenly, and the same way each time.
    x = axis.values + (0.4 * (np.arange(len(drawn)) * 0.618034 % 1 - 0.5) if axis.levels else 0)
    pruned = np.array([trial.status == "pruned" for trial in search.trials])
    data: list[Json] = []
    for place, members in enumerate(legend(search).values()):
        for symbol, kind in (("circle", ~pruned), ("circle-open", pruned)):
            if len(rows := np.flatnonzero(members & drawn & kind)):
                marker = {"color": colour(place), "symbol": symbol, "size": 7 if drawn.sum() < 150 else 5}
                hover = [_hover(search, axis, row) for row in rows.tolist()]
                points = {"x": x[rows], "y": 100 * search.scores[rows], "hovertext": hover, "hoverinfo": "text"}
                data.append(points | {"mode": "markers", "marker": marker, "opacity": 0.8})
    if len(rows := np.flatnonzero(axis.active & ~pruned)):
        top = rows[search.scores[rows].argmax()]
        ring = {"symbol": "circle-open", "size": 15, "color": "#1c2430", "line": {"width": 1.5}}
        data.append({"x": [x[top]], "y": [100 * search.scores[top]], "marker": ring, "hoverinfo": "skip"})
    across = ticks(axis.levels, 16) | {"showgrid": False, "range": [-0.5, len(axis.levels) - 0.5]}
    layout = {"xaxis": across if axis.levels else _range_axis(axis), "yaxis": titled(SCORE), "showlegend": False}
    return Figure(_label(axis), data, layout, height=230)


def progress_plot(search: Explored) -> Figure:
    """Time is summed over trials, so neither a pause before resuming nor the number of workers bends it."""
    order = np.argsort([trial.ended for trial in search.trials], kind="stable")
    spent = np.cumsum([search.trials[row].seconds for row in order])
    unit, seconds = ("minutes", 60) if spent[-1] > 300 else ("seconds", 1)
    completed = np.array([trial.status == "completed" for trial in search.trials])
    data = []
    for place, (name, members) in enumerate(legend(search).items()):
        if (own := (members & completed)[order]).any():
            peaks, first = np.unique(np.maximum.accumulate(search.scores[order][own]), return_index=True)
            steps = [*zip(spent[own][first] / seconds, peaks, strict=True), (spent[-1] / seconds, peaks[-1])]
            dots = {"color": colour(place), "size": [5] * len(peaks) + [0], "opacity": 1, "line": {"width": 0}}
            data.append(line(name, steps, colour(place), 100, shape="hv") | {"mode": "lines+markers", "marker": dots})
    layout = {"xaxis": titled(f"{unit} of training", rangemode="tozero"), "yaxis": titled(SCORE), "showlegend": False}
    return Figure("Best score over time", data, layout, "A line that still climbs at the end asks for more trials.")


def parallel_plot(search: Explored) -> Figure:
    """Drawn with plain lines: Plotly's own needs WebGL and has no place for an inactive option."""
    everything = np.ones(len(search.trials), dtype=bool)
    score = Axis(name=SCORE, values=100 * search.scores, levels=(), ordered=True, log=False, owners=everything)
    axes = [*search.axes, score]
    heights, marks = zip(*map(_upright, axes), strict=True)
    rows = np.flatnonzero(_thinned(search.scores, everything, MOST_LINES))
    rows = rows[np.argsort(-search.scores[rows], kind="stable")]
    good = 1 + max(1, len(rows) // 10)
    bands = [("others", rows[good:], GREY, 0.45, 1), ("next best", rows[1:good], colour(0), 0.7, 1.3)]
    data = []
    for name, band, shade, opacity, width in [*bands, ("best", rows[:1], colour(1), 1, 3)]:
        points = [point for row in band for point in (*enumerate(column[row] for column in heights), (None, None))]
        data.append(line(name, points, shade, width=width) | {"opacity": opacity, "hoverinfo": "skip"})
    style = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.85)", "font": {"size": 11}}
    names = {"tickvals": list(range(len(axes))), "ticktext": [text(a.name).replace(".", ".<br>", 1) for a in axes]}
    layout = {
        "xaxis": names | {"side": "top", "gridcolor": "#7b8694", "showline": False, "range": [-0.5, len(axes) - 0.6]},
        "yaxis": {"visible": False},
        "annotations": [
            style | {"x": x, "y": y, "text": text(label, 16)} for x, own in enumerate(marks) for y, label in own
        ],
        "legend": {"traceorder": "reversed", "y": -0.02, "yanchor": "top"},
    }
    caption = "Each line is a trial. A line that dips to “inactive” has no such option."
    dips = any(not axis.active.all() for axis in axes)
    return Figure(
        "Parallel coordinates", data, layout, caption if dips else "Each line is a trial.", 380, 95 * len(axes)
    )


def _label(axis: Axis, *, short: bool = False) -> str:
    name = axis.name.partition(".")[2] if short else axis.name
    return f"{name} ({axis.condition})" if axis.condition else axis.name


def _hover(search: Explored, axis: Axis, row: int) -> str:
    trial = search.trials[row]
    return text(f"trial {trial.number}: {words.percent(trial.val_mean)}% at {words.shown(trial.params[axis.name])}")


def _range_axis(axis: Axis) -> Json:
    """Plotly labels the minor ticks of a logarithmic axis with bare digits, which read as values."""
    if not axis.log:
        return {}
    low, high = np.log10([np.nanmin(axis.values), np.nanmax(axis.values)])
    steps = (
        (1,) if high - low > 2.5 else (1, 3) if high - low > 1.5 else (1, 2, 5) if high - low > 0.8 else range(1, 10)
    )
    marks = [step * 10.0**power for power in range(int(low) - 1, int(high) + 1) for step in steps]
    return {"type": "log", "tickvals": marks, "ticktext": [f"{mark:g}" for mark in marks]}


def _thinned(scores: np.ndarray, among: np.ndarray, most: int) -> np.ndarray:
    """At most `most` trials, evenly spaced by rank from the best to the worst."""
    rows = np.flatnonzero(among)[np.argsort(-scores[among], kind="stable")]
    kept = np.zeros(len(scores), dtype=bool)
    kept[rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]] = True
    return kept


def _upright(axis: Axis) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """Each trial's height on an axis from 0 to 1, and the axis's labels."""
    scaled = np.log(axis.values) if axis.log else axis.values
    low, extent = np.nanmin(scaled), np.nanmax(scaled) - np.nanmin(scaled)
    stops = low + extent * np.linspace(0, 1, 3 if extent else 1)
    labels = axis.levels or [f"{stop:.3g}" for stop in (np.exp(stops) if axis.log else stops)]
    marks = list(zip(np.linspace(0, 1, len(labels)).tolist(), labels, strict=True))
    below = -0.14
    heights = np.where(axis.active, (scaled - low) / (extent or 1), below)
    return heights, marks if axis.active.all() else [*marks, (below, "inactive")]
