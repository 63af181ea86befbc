"""Makes MLflow agree with a sweep's folder. Every step may be repeated, so it can always catch up."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag, ViewType
from mlflow.entities import Run as MlflowRun

from gnnsearch.search.folder import SweepFolder
from gnnsearch.search.journal import Journal
from gnnsearch.search.record import TrialRecord
from gnnsearch.tracking.model import discard, log_model, name_champion
from gnnsearch.tracking.outcome import Outcome
from gnnsearch.tracking.runs import Run, key, placeholders, stage_run, sweep_params, trial_run
from gnnsearch.tracking.store import open_experiment

SWEEP, PART = "gnnsearch.sweep", "gnnsearch.part"
"""Tags that say which sweep a run belongs to, and what part of it the run is."""
REQUESTS = 4
"""Runs sent to a server at once, so that a distant one keeps up."""
UPLOAD_SECONDS = 600


class Mirror:
    def __init__(self, workspace: Path, folder: Path, uri: str, answered: Callable[..., None]) -> None:
        """`answered` is called whenever the server has taken something, with any extra seconds to allow it next."""
        self._folder = SweepFolder(folder)
        self._record = record = self._folder.read()
        self._blanks = placeholders(record, self._folder.read_manifest()["params"])
        self._cells = {cell.name: cell for cell in record.cells}
        self._journal = Journal(self._folder.journal)
        self._answered = answered
        self._client, self._experiment = open_experiment(workspace, uri, record.name)
        self._requests = REQUESTS if uri.startswith("http") else 1
        existing = self._existing()
        self._deleted = {part for part, run in existing.items() if run.info.lifecycle_stage == "deleted"}
        self._ids = {part: run.info.run_id for part, run in existing.items()}
        self._whole = {part for part, run in existing.items() if run.info.status != "RUNNING"} | self._deleted
        self._crowned = {part for part, run in existing.items() if run.data.tags.get("winner") == "true"}
        name = " ".join(folder.relative_to(workspace).parts)
        began = min((trial.ended - trial.seconds for trial in record.trials), default=time.time())
        self._parent = self._open("sweep", name, {"kind": "sweep"}, began)
        if "sweep" in self._deleted:
            self._client.restore_run(self._parent)
        self._client.update_run(self._parent, status="RUNNING")
        self._log(self._parent, [], time.time(), params=sweep_params(record), tags={"command": record.command})
        self._log_inputs(self._parent, list(record.datasets))

    def copy_new(self) -> None:
        """Logs each trial and pretraining stage that MLflow does not have in full."""
        for stage in self._journal.stages():
            if stage.history and stage.key not in self._whole:
                self._copy(stage.key, stage_run(stage, time.time()))
        missing = [trial for trial in self._journal.trials() if f"trial-{trial.number}" not in self._whole]
        with ThreadPoolExecutor(self._requests) as pool:
            list(pool.map(self._copy_trial, missing))

    def finish(self) -> None:
        """Logs the results, and ends the parent run."""
        outcome, folder = Outcome.read(self._folder.path), self._folder.path
        ended = outcome.ended or time.time()
        if outcome.ended:
            winners = {f"trial-{number}": scores for number, scores in outcome.winners.items()}
            for part in self._crowned - winners.keys() - self._deleted:
                self._client.delete_tag(self._ids[part], "winner")
            for part in winners.keys() - self._deleted:
                self._log(self._ids[part], _at_start(winners[part]), ended, tags={"winner": "true"})
        self._log(self._parent, _at_start(outcome.metrics), ended, tags=outcome.tags)
        self._answered(UPLOAD_SECONDS)
        for name in outcome.files:
            self._client.log_artifact(self._parent, str(folder / name))
        for path, cell in outcome.models.items():
            log_model(self._client, self._parent, folder / outcome.sources.get(path, "best"), cell, path)
            self._answered(UPLOAD_SECONDS)
        for path in outcome.discarded:
            discard(self._client, self._parent, path)
        for name, path in outcome.champions.items():
            name_champion(self._client, self._parent, name, path)
        self._client.set_terminated(self._parent, outcome.status, _milliseconds(ended))

    def _copy_trial(self, trial: TrialRecord) -> None:
        cell = self._cells[trial.cell]
        run = trial_run(trial, cell.dataset, self._blanks, [*cell.compare, *cell.searched])
        self._copy(f"trial-{trial.number}", run, cell.dataset)

    def _copy(self, part: str, run: Run, dataset: str | None = None) -> None:
        """The run ends last, so one that is still running is known to be incomplete."""
        run_id = self._open(part, run.name, run.tags | {"mlflow.parentRunId": self._parent}, run.began)
        details = {name: json.dumps(value) for name, value in run.details.items()}
        self._log(run_id, run.points, run.ended, params=run.params, tags=details)
        if dataset:
            self._log_inputs(run_id, [dataset])
        self._client.set_terminated(run_id, "FAILED" if run.failed else "FINISHED", _milliseconds(run.ended))
        self._whole.add(part)

    def _open(self, part: str, name: str, tags: dict[str, str], began: float) -> str:
        if part not in self._ids:
            tags = tags | {SWEEP: self._record.id, PART: part, "mlflow.source.name": "gnnsearch"}
            self._ids[part] = self._client.create_run(self._experiment, _milliseconds(began), tags, name).info.run_id
        return str(self._ids[part])

    def _log(
        self,
        run_id: str,
        points: list[tuple[str, int, float]],
        when: float,
        params: dict[str, str] | None = None,
        tags: dict[str, str] | None = None,
    ) -> None:
        self._client.log_batch(
            run_id,
            [Metric(key(name), value, _milliseconds(when), step) for name, step, value in points],
            [Param(key(name), value) for name, value in (params or {}).items()],
            [RunTag(key(name), value) for name, value in (tags or {}).items()],
        )
        self._answered()

    def _log_inputs(self, run_id: str, names: list[str]) -> None:
        datasets = (self._record.datasets[name] for name in names)
        inputs = [
            Dataset(d.name, d.digest[:8], "code", "{}", profile=json.dumps({"nodes": d.nodes, "edges": d.edges}))
            for d in datasets
        ]
        self._client.log_inputs(run_id, [DatasetInput(dataset) for dataset in inputs])

    def _existing(self) -> dict[str, MlflowRun]:
        """The run of each part. A stalled server may create one after the writer has asked again; that copy goes."""
        kept: dict[str, MlflowRun] = {}
        for run in sorted(self._search(), key=lambda run: (not run.data.params, run.info.lifecycle_stage)):
            if kept.setdefault(run.data.tags[PART], run) is not run and run.info.lifecycle_stage == "active":
                self._client.delete_run(run.info.run_id)
        return kept

    def _search(self) -> Iterator[MlflowRun]:
        """This sweep's runs, even those that the user has deleted, which must not come back."""
        token, ours = None, f"tags.`{SWEEP}` = '{self._record.id}'"
        while True:
            page = self._client.search_runs([self._experiment], ours, ViewType.ALL, max_results=500, page_token=token)
            self._answered()
            yield from page
            if not (token := page.token):
                return


def _at_start(values: dict[str, float]) -> list[tuple[str, int, float]]:
    return [(name, 0, value) for name, value in values.items()]


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
