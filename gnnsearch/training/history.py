"""What a repeat has done so far."""

import math
from dataclasses import dataclass, field

import numpy as np

from gnnsearch.arrays import Arrays


@dataclass(eq=False)
class History:
    """One repeat's curves, and its weights at the best epoch."""

    curves: dict[str, list[float]] = field(default_factory=dict)
    epochs: int = 0
    finished: bool = False
    best_score: float = math.nan
    """The validation score at the best epoch."""
    weights: Arrays = field(default_factory=dict)
    details: Arrays = field(default_factory=dict)
    _best: tuple[float, float] = (-math.inf, -math.inf)
    _improved: int = 0

    def record(self, values: dict[str, float], select: str, epochs: int, patience: int | None) -> bool:
        """Adds an epoch, and says whether it is the best so far.

        Among epochs of equal score, which small validation sets make common, the lowest loss is the best. Only a
        higher score renews the patience.
        """
        self.epochs += 1
        for name, value in values.items():
            self.curves.setdefault(name, []).append(value)
        score, loss = values["val_score"], values["val_loss"]
        merit = (score, -loss) if select == "metric" else (-loss, score)
        if merit[0] > self._best[0]:
            self._improved = self.epochs
        self.finished = self.epochs >= epochs or (patience is not None and self.epochs - self._improved >= patience)
        best = merit > self._best
        if best:
            self._best, self.best_score = merit, score
        return best


def curve(histories: list[History], name: str) -> np.ndarray:
    """[repeats, epochs]. A repeat that has ended keeps its last value."""
    epochs = max(history.epochs for history in histories)
    return np.array([own + own[-1:] * (epochs - len(own)) for own in (history.curves[name] for history in histories)])
