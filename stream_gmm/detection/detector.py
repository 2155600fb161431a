"""Judges each event by the model as it stands, and takes a step of EM at fixed counts of events."""

from collections.abc import Iterator

import numpy as np

from ..columns.arrays import Ints, State
from ..events.batch import EventBatch
from ..events.currencies import Unit
from ..features.players import PlayerTable
from ..settings import Settings
from .block import Block
from .columns import Columns, Features, Feedback
from .components import components
from .evidence import Scored
from .exemptions import Exemptions
from .explanations import Explanations
from .history import Past, PlayerHistory
from .model import Design, Model
from .names import Names
from .status import ModelStatus
from .triage import Decisions, Triage, first_weights
from .verdicts import Verdicts

_DRIFTING = 0.1
"""Above this drift, the model steps more often."""
_SETTLED = 5000
"""Before this many events, signals shift because players are only gaining a past."""


class Detector:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._fields = settings.events
        self._muted, self._unlearned = Exemptions(settings, "alert"), Exemptions(settings, "learn")
        self._history = PlayerHistory(settings.events, table)
        self._triage = Triage(settings, table)
        self._names = Names(1 + len(settings.events.categorical))
        self._design = Design(settings.events)
        self._model: Model | None = None
        self._block = Block()

    @property
    def ready(self) -> bool:
        return self._model is not None

    def judge_then_learn(self, events: EventBatch, rows: Ints) -> Verdicts:
        """Until the detector is ready, the events are the warm-up, which it fits and judges."""
        may_alert, may_teach = ~self._muted.spare(events), ~self._unlearned.spare(events)
        columns = Columns.read(events, rows, may_alert, may_teach)
        self._names.note(events, columns.labels)
        runs = list(self._follow(columns)) if self.ready else [self._warm_up(columns)]
        return self._verdicts(events, runs)

    def _warm_up(self, columns: Columns) -> Scored:
        features, past = self._history.observe_warmup(columns)
        teaching = np.flatnonzero(columns.may_teach | (not columns.may_teach.any()))
        weights = first_weights(columns.rows[teaching])
        self._model = Model.fit(self._design, features.take(teaching), weights)
        return self._score(self._model, columns, features, past)[0]

    def _follow(self, columns: Columns) -> Iterator[Scored]:
        """Cut the events wherever a step may fall, and judge each run by one model."""
        start = 0
        while (model := self._model) and start < len(columns.rows):
            run = columns.take(slice(start, start + self._block.room(model.seen)))
            features, past = self._history.observe(run, model.norms, model.type_codes(run.labels))
            scored, feedback = self._score(model, run, features, past)
            yield scored
            self._block.add(features, feedback)
            if self._block.is_due(model.seen, drifting=self._triage.drift > _DRIFTING):
                self._model = model.stepped(*self._block.release())
            start += len(run.rows)

    def _score(
        self, model: Model, columns: Columns, features: Features, past: Past
    ) -> tuple[Scored, Feedback]:
        scores = model.score(features)
        surprises = model.surprise(scores)
        decisions = self._triage.decide(columns, scores[0] - model.median_score, surprises)
        decisions.drifted[:] &= model.seen >= _SETTLED
        # Where the fine mixture is more surprised, its verdict goes on the coarse one's scale.
        score, raised = scores[0].copy(), np.flatnonzero(decisions.surprise > surprises[0])
        score[raised] = model.calibrations[0].score(decisions.surprise[raised])
        scored = Scored(model, features, past, decisions, score - model.peaks[0])
        return scored, Feedback(scores, surprises[0], decisions.weights)

    def _verdicts(self, events: EventBatch, runs: list[Scored]) -> Verdicts:
        all_runs = zip(*(run.decisions for run in runs), strict=True)
        decisions = Decisions(*map(np.concatenate, all_runs))
        alerts = Explanations(events, runs, decisions, self._fields, self._names)
        return Verdicts(
            events,
            score=np.concatenate([run.score for run in runs]),
            p_value=np.exp(-decisions.surprise),
            flagged=decisions.flagged,
            drifted=decisions.drifted,
            alerts=alerts,
            incidents=alerts.incidents,
            alert_ids=alerts.ids,
            shared=np.zeros_like(alerts.ids),
            features=[alert.reasons[0].feature for alert in alerts],
        )

    def status(self, unit: Unit) -> ModelStatus:
        model = self._model
        assert model is not None, "there is no status before the warm-up ends"
        calibration, peak = model.calibrations[0], float(model.peaks[0])
        return ModelStatus(
            log_likelihood=peak - calibration.mean(),
            threshold=float(calibration.score(self._triage.flagging_surprise)) - peak,
            drift=self._triage.drift,
            components=components(model, self._fields, unit),
        )

    def model(self) -> State:
        return self._model.state() if self._model else {}

    def adopt(self, model: State) -> None:
        self._model = Model.from_state(self._design, model) if model else None

    def merge(self, model: State, share: float) -> None:
        if self._model is None:
            self.adopt(model)
        elif model:
            self._model = self._model.merged(model, share)

    def state(self) -> State:
        crowd = self._triage.crowd.copy()
        return {"block": self._block.state(), "crowd": crowd, "names": self._names.state()}

    def restore(self, state: State) -> None:
        self._block.restore(state["block"])
        self._triage.crowd = state["crowd"].copy()
        self._names.restore(state["names"])
