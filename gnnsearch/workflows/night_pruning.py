"""`nightly.keep`: deleting the weights that lost, from older nights' folders and from MLflow."""

import shutil
from dataclasses import replace
from pathlib import Path

from gnnsearch.search.exported import MODEL, read_export
from gnnsearch.search.folder import SweepFolder
from gnnsearch.tracking.outcome import Outcome
from gnnsearch.tracking.writer import BEHIND
from gnnsearch.workflows.nights import Nights, champions


def prune(nights: Nights, keep: int, tracking_uri: str) -> None:
    """Spares the latest `keep` nights, the weights of every promotion, and those that `predict` uses."""
    judged = nights.judged()
    crowned = [v.champion.promoted for status in judged for v in status.datasets.values() if v.champion]
    spared = {(w.date, w.cell) for w in [*crowned, *(champion.current for champion in champions(judged).values())]}
    for day in nights.begun()[:-keep]:
        night = nights.folder(day)
        if night.best.exists():
            _discard_from_mlflow(night, tracking_uri)
            shutil.rmtree(night.best)
        _keep_only(nights.match(day).best, {cell for when, cell in spared if when == day})


def _discard_from_mlflow(night: SweepFolder, tracking_uri: str) -> None:
    """Leaves it to the writer, which catches up on the night once the server answers."""
    outcome = Outcome.read(night.path)
    kept = {path: cell for path, cell in outcome.models.items() if path in outcome.champions.values()}
    replace(outcome, models=kept, discarded=["model", "models"]).write(night.path)
    (night.path / BEHIND).write_text(tracking_uri)


def _keep_only(best: Path, cells: set[str]) -> None:
    exports = [read_export(file.parent) for file in best.glob(f"*/{MODEL}")]
    needed = {file.resolve() for export in exports if export.about["cell"] in cells for file in export.files}
    for path in sorted([best, *best.rglob("*")], reverse=True):
        if path.is_file() and path.resolve() not in needed:
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()
