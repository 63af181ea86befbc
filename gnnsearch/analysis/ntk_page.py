"""The kernel's heat maps, as one HTML file that opens offline."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gnnsearch.analysis.figures import Figure, colour, text
from gnnsearch.analysis.ntk import Reading, Subject, favourite, figure, readings_table
from gnnsearch.analysis.ntk_measures import MEASURES, ROUNDING
from gnnsearch.analysis.pages import templates
from gnnsearch.files import atomic

MOST_NAMED_CLASSES = 10


def write_heat_maps(subject: Subject, readings: Sequence[Reading], measure: str, path: Path) -> None:
    """A table of `measure`, then a section for each activation and skip with a row of maps for each normalisation."""
    sections: dict[str, dict[str, list[Figure]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        model = reading.model
        sections[f"activation: {model.activation}, skip: {model.skip}"][model.norm].append(_heat_map(subject, reading))
    table = readings_table(readings)
    page = templates().get_template("ntk.html")
    words = page.render(
        title=subject.title,
        answer=None if subject.population else favourite(table),
        table=table,
        measure=measure,
        meanings={name: meaning for name, meaning in MEASURES.items() if name in table},
        figure=figure,
        sections=sections,
    )
    with atomic(path) as scratch:
        scratch.write_text(words, encoding="utf-8")


def _heat_map(subject: Subject, reading: Reading) -> Figure:
    """Deep kernels are nearly constant, so each map shows the departure from its own mean, on its own scale."""
    picture, count = reading.picture, len(subject.nodes)
    departure = (picture - np.nanmean(picture)) / (np.nanmean(np.abs(picture)) or 1)
    reach = max(float(np.nanquantile(np.abs(departure), 0.99)), ROUNDING)
    step = count / len(picture)
    trace = {
        "type": "heatmap",
        "z": departure,
        **{"x0": step / 2, "dx": step, "y0": step / 2, "dy": step, "zmin": -reach, "zmax": reach},
        "colorscale": [[0, colour(0)], [0.5, "#fff"], [1, colour(3)]],
        "colorbar": {"thickness": 6, "outlinewidth": 0, "xpad": 3, "nticks": 4, "exponentformat": "e"},
        "hovertemplate": "%{z:+.3g}<extra></extra>",
    }
    present, starts, sizes = np.unique(subject.labels, return_index=True, return_counts=True)
    named = np.sort(np.argsort(-sizes)[:MOST_NAMED_CLASSES])
    names = [text(subject.classes[label], 10) for label in present[named]]
    axis = {"tickvals": (starts + sizes / 2)[named], "showgrid": False, "showline": False, "constrain": "domain"}
    layout = {
        "xaxis": axis | {"showticklabels": False},
        "yaxis": axis | {"ticktext": names, "autorange": "reversed", "scaleanchor": "x"},
    }
    model = reading.model
    caption = " · ".join(f"{name} {figure(name, value)}" for name, value in reading.measures.items())
    return Figure(f"norm: {model.norm}, layers: {model.layers}", [trace], layout, caption, height=180)
