"""The append-only record of trials, in Optuna's journal format so that optuna-dashboard reads it."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from gnnsearch.errors import GnnsearchError
from gnnsearch.search.record import StageRecord, TrialRecord

optuna.logging.set_verbosity(optuna.logging.ERROR)

STATES = {"completed": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}
TRIAL = "gnnsearch:trial"
STAGE = "gnnsearch:stage:"


@dataclass(frozen=True)
class Answers:
    """The decisions that led to a configuration, as Optuna's samplers learn from them."""

    params: dict[str, Any] = field(default_factory=dict)
    distributions: dict[str, BaseDistribution] = field(default_factory=dict)


class Journal:
    """A trial is one line, written when it ends. A trial that was cut short leaves no trace, and simply runs again."""

    def __init__(self, path: Path, *, writing: bool = False) -> None:
        if writing and path.exists():
            _drop_torn_line(path)
        try:
            self._storage = JournalStorage(JournalFileBackend(str(path), lock_obj=_Unlocked()))
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError) as error:
            raise GnnsearchError(f"{path} is damaged ({error}); restore it, or use a new name") from None
        self._read: dict[int, list[tuple[TrialRecord, FrozenTrial]]] = {}

    def study(self, name: str) -> int:
        """The id of a study, which is created if need be."""
        try:
            return self._storage.get_study_id_from_name(name)
        except KeyError:
            return self._storage.create_new_study([StudyDirection.MAXIMIZE], name)

    def append(self, study: int, trial: FrozenTrial) -> None:
        self._storage.create_new_trial(study, template_trial=trial)

    def history(self, study: int) -> list[tuple[TrialRecord, FrozenTrial]]:
        """A study's trials in the order in which they ended, with any that another process has added since."""
        known = self._read.setdefault(study, [])
        trials = [t for t in self._storage.get_all_trials(study, deepcopy=False) if TRIAL in t.system_attrs]
        known += [(_record(trial.system_attrs[TRIAL]), trial) for trial in trials[len(known) :]]
        return known

    def trials(self) -> list[TrialRecord]:
        studies = self._storage.get_all_studies()
        return sorted((record for s in studies for record, _ in self.history(s._study_id)), key=lambda t: t.number)

    def append_stage(self, stage: StageRecord) -> None:
        first = self._storage.get_all_studies()[0]._study_id
        self._storage.set_study_system_attr(first, STAGE + stage.key, asdict(stage))

    def stages(self) -> list[StageRecord]:
        attributes = (item for study in self._storage.get_all_studies() for item in study.system_attrs.items())
        return [StageRecord(**value) for key, value in attributes if key.startswith(STAGE)]


def frozen(record: TrialRecord, answers: Answers) -> FrozenTrial:
    """A trial as Optuna holds it."""
    trial = create_trial(
        state=STATES[record.status],
        value=None if record.status == "failed" else record.val_mean,
        params=answers.params,
        distributions=answers.distributions,
        intermediate_values=dict(record.reports) if record.status != "failed" else {},
        user_attrs={"trial": record.number} | ({"error": record.error} if record.error else {}),
        system_attrs={TRIAL: vars(record)},
    )
    trial.datetime_start = datetime.fromtimestamp(record.ended - record.seconds)
    trial.datetime_complete = datetime.fromtimestamp(record.ended)
    return trial


def _record(stored: dict[str, Any]) -> TrialRecord:
    curves = {name: list(map(tuple, curve)) for name, curve in stored["curves"].items()}
    fields: dict[str, Any] = stored | {"curves": curves, "reports": list(map(tuple, stored["reports"]))}
    return TrialRecord(**fields)


def _drop_torn_line(path: Path) -> None:
    """Readers skip a last line that a crash cut short, but appending to it would damage the next one too."""
    with path.open("r+b") as file:
        file.truncate(file.read().rfind(b"\n") + 1)


class _Unlocked(optuna.storages.journal._file.BaseJournalFileLock):
    """The sweep's own lock already admits one writer, and Optuna's would outlive a crash by 30 seconds."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass
