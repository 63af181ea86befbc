"""Plotly figures as plain dictionaries, which cost no import and no validation. The report's script styles them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeAlias

import numpy as np

Json: TypeAlias = dict[str, Any]
COLOURS = ("#0b6e99", "#e08a00", "#1a9467", "#c4452d", "#8659b5", "#56b4e9", "#cc79a7", "#7a7a1f", "#8c5a3c", "#39424e")
GREY = "#b4bcc6"


@dataclass(frozen=True)
class Figure:
    title: str
    data: list[Json]
    layout: Json = field(default_factory=dict)
    caption: str = ""
    height: int = 260
    least_width: int = 0
    """In pixels. A narrower screen scrolls the figure sideways."""

    @property
    def plot(self) -> Json:
        return {"data": _plain(self.data), "layout": _plain(self.layout)}


def text(words: object, limit: int | None = None) -> str:
    """Plotly reads tags in labels, so users' words are escaped. A limit keeps a long name from crowding a plot."""
    whole = str(words)
    if limit and len(whole) > limit:
        whole = f"{whole[: limit // 2]}…{whole[len(whole) - (limit - 1) // 2 :]}"
    return escape(whole, quote=False)


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def titled(title: str, **settings: Any) -> Json:
    return {"title": {"text": text(title)}, **settings}


def ticks(labels: Sequence[str], limit: int = 22) -> Json:
    """Names at whole positions: a category axis would read some names as numbers or dates."""
    return {"tickvals": list(range(len(labels))), "ticktext": [text(label, limit) for label in labels]}


def line(name: str, points: Iterable[tuple[Any, Any]], shade: str, scale: float = 1, **style: Any) -> Json:
    pairs = list(points)
    return {
        "name": text(name, 40),
        "x": [x for x, _ in pairs],
        "y": [None if y is None else scale * y for _, y in pairs],
        "mode": "lines" if len(pairs) > 1 else "markers",
        "marker": {"color": shade},
        "line": {"color": shade, "width": 2, **style},
    }


def _plain(value: Any) -> Any:
    """JSON values: five digits keep the page small, and what is not finite becomes a gap."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None
    return value
