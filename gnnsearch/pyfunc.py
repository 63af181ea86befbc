"""What `mlflow.pyfunc.load_model` calls to load a winner. Logged models name this module."""

from typing import Any

import pandas as pd

from gnnsearch.errors import InputError
from gnnsearch.workflows.predicting import Winner, load_winner


class PyfuncWinner:
    def __init__(self, winner: Winner) -> None:
        self._winner = winner

    def predict(self, model_input: Any = None) -> pd.DataFrame:
        """Predictions for the searched graph (None), for some of its ids, or for a new graph as a sweep gives one.

        Ids are a list, or a frame with a column `id`.
        """
        if isinstance(model_input, pd.DataFrame):
            model_input = list(model_input["id"] if "id" in model_input else model_input.iloc[:, 0])
        if not isinstance(model_input, list):
            return self._winner.predictions(None if model_input is None else self._winner.read(model_input))
        table, ids = self._winner.predictions().set_index("id"), pd.Index(map(str, model_input), name="id")
        if len(missing := ids.difference(table.index)):
            raise InputError(f"the searched graph has no id {missing[0]!r}")
        return table.loc[ids].reset_index()


def _load_pyfunc(path: str) -> PyfuncWinner:
    return PyfuncWinner(load_winner(path))
