"""What `gnnsearch.run` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from gnnsearch.analysis.pages import table_context, templates
from gnnsearch.analysis.selection import CellResult, cell_results
from gnnsearch.analysis.tables import headline, summary_table, trials_table, winners_table
from gnnsearch.search.record import SweepRecord


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A sweep's results. A notebook shows the answer and the results table."""

    record: SweepRecord

    @property
    def folder(self) -> Path:
        """Holds the CSV files, `report.html` and the winners."""
        return self.record.folder

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per cell, as in `summary.csv`."""
        return summary_table(self.record)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """One row per trial, as in `trials.csv`."""
        return trials_table(self.record)

    @cached_property
    def winners(self) -> pd.DataFrame:
        """One row per cell and repeat, as in `winners.csv`."""
        return winners_table(self.record)

    @cached_property
    def _cells(self) -> list[CellResult]:
        return cell_results(self.record)

    def __repr__(self) -> str:
        return f"{headline(self._cells)}\nResults are in {self.folder}"

    def _repr_html_(self) -> str:
        context = table_context(self._cells, self.record.revealed)
        return (
            templates().get_template("notebook.html").render(context, answer=headline(self._cells), folder=self.folder)
        )
