"""From a match to a verdict on one dataset."""

from dataclasses import dataclass
from datetime import date

from gnnsearch.analysis.promotion import Lead, Showing, lead, showing
from gnnsearch.analysis.words import percent, shown
from gnnsearch.search.record import SweepRecord, TrialRecord
from gnnsearch.workflows.membership import Members
from gnnsearch.workflows.nights import Champion, Nights, Ruling, Verdict, Weights

ACCEPT = "If that is as it should be, run this night again with --accept."


@dataclass(frozen=True, eq=False)
class Contender:
    weights: Weights
    trial: TrialRecord
    showing: Showing

    @property
    def val(self) -> float:
        return self.trial.val_mean


@dataclass(frozen=True, eq=False, kw_only=True)
class Judge:
    nights: Nights
    day: date
    match: SweepRecord
    dataset: str
    reigning: Champion | None
    model: str
    """The name to register a first champion under."""
    level: float
    tolerance: float
    tried: int
    """The configurations that the challenger was chosen from."""

    def verdict(self, *, accept: bool = False) -> Verdict:
        """With `accept`, a champion that has fallen or cannot be trained gives way to the best that tonight has."""
        champion, challenger = self._tonight("champion"), self._tonight("challenger")
        won = fallen = None
        if champion and challenger:
            won = lead(challenger.showing, champion.showing, level=self.level, chosen_from=self.tried)
        if champion:
            fallen = self._fall(champion)
        victor = challenger if champion is None or (won and won.exceeds()) else None
        outcome, heir = self._ruling(champion, victor, fallen, accept)
        scores = [self._champion_words(champion, fallen), self._challenger_words(challenger, won)]
        advice = ACCEPT if outcome in ("regression", "failed") and not heir and (champion or challenger) else ""
        return Verdict(
            outcome=outcome,
            summary=" ".join(filter(None, [*scores, self._heir_words(heir) if heir else advice])),
            champion_val=champion.val if champion else None,
            challenger_val=challenger.val if challenger else None,
            promotion_noise=won.noise if won else None,
            regression_noise=fallen.noise if fallen else None,
            champion=self._crowned(heir) if heir else self._kept(champion if outcome == "kept" else None),
        )

    def _ruling(
        self, champion: Contender | None, victor: Contender | None, fallen: Lead | None, accept: bool
    ) -> tuple[Ruling, Contender | None]:
        """The outcome, and who is crowned."""
        if self.reigning is None:
            return "first" if victor else "failed", victor
        if fallen and not fallen.exceeds(self.tolerance):
            return "promoted" if victor else "kept", victor
        if accept and (victor or champion):
            return "accepted", victor or champion
        if champion is None:
            return "failed", None
        # Broken data must not crown whatever copes with it least badly, and so lower the bar.
        return "regression", victor if victor and not self._fall(victor).exceeds(self.tolerance) else None

    def _fall(self, contender: Contender) -> Lead:
        assert self.reigning
        then = self.reigning.promoted
        promoted = self._contender(self.nights.match(then.date).read(), then)
        assert promoted
        return lead(promoted.showing, contender.showing, level=self.level)

    def _tonight(self, role: str) -> Contender | None:
        digest = self.match.datasets[self.dataset].digest
        weights = Weights(date=self.day, cell=f"{self.dataset}/{role}", dataset=self.dataset, digest=digest)
        return self._contender(self.match, weights)

    def _contender(self, match: SweepRecord, weights: Weights) -> Contender | None:
        trial = next((t for t in match.trials if t.cell == weights.cell and t.status == "completed"), None)
        if trial is None:
            return None
        data = match.datasets[weights.dataset]
        ids = Members.read(self.nights.folder(weights.date), weights.dataset).ids[: len(data.labels)]
        return Contender(weights, trial, showing(match.held_out(trial), data, ids))

    def _crowned(self, heir: Contender) -> Champion:
        model = self.reigning.model if self.reigning else self.model
        return Champion(
            model=model, params=heir.trial.params, val=heir.val, promoted=heir.weights, current=heir.weights
        )

    def _kept(self, sound: Contender | None) -> Champion | None:
        if self.reigning and sound and sound.weights.digest != self.reigning.current.digest:
            return self.reigning.model_copy(update={"current": sound.weights})
        return self.reigning

    def _champion_words(self, champion: Contender | None, fallen: Lead | None) -> str:
        if self.reigning is None:
            return ""
        if champion is None or fallen is None:
            return f"The champion could not be retrained: {self._failure('champion')}."
        then = f"{percent(self.reigning.val)}% at its promotion on {self.reigning.promoted.date}"
        if not fallen.exceeds(self.tolerance):
            return f"The champion scores {percent(champion.val)}% ({then})."
        allowed = f"noise of {percent(fallen.noise)} and a tolerance of {percent(self.tolerance)} points"
        return f"The champion fell to {percent(champion.val)}% from {then}, beyond {allowed}."

    def _challenger_words(self, challenger: Contender | None, won: Lead | None) -> str:
        if challenger is None:
            failure = self._failure("challenger")
            return f"The challenger failed: {failure}." if failure else "There was no challenger."
        if won and won.gap > 0:
            side = "beyond" if won.exceeds() else "within"
            return f"The challenger scores {percent(challenger.val)}%, {side} noise of {percent(won.noise)} points."
        return f"The {'challenger' if self.reigning else 'winner'} scores {percent(challenger.val)}% on fresh seeds."

    def _heir_words(self, heir: Contender) -> str:
        params = heir.trial.params
        before = self.reigning.params if self.reigning else {}
        changed = [f"{k} {shown(before[k])} -> {shown(v)}" for k, v in params.items() if before.get(k, v) != v]
        details = f" ({', '.join(changed)})" if changed else ""
        return f"The champion is now {params['features']} + {params['model']}{details}."

    def _failure(self, role: str) -> str:
        name = f"{self.dataset}/{role}"
        skipped = [cell.skipped for cell in self.match.cells if cell.name == name]
        return "".join([*skipped, *(trial.error for trial in self.match.trials if trial.cell == name)]).rstrip(".")
