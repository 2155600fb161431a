"""Judges each event by what came before it, and recalibrates at fixed counts of events."""

from collections.abc import Iterator
from math import log

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..events.batch import EventBatch
from ..events.currencies import Unit
from ..events.durations import MINUTE
from ..features.contexts import Contexts
from ..features.familiarity import Familiarity
from ..features.inputs import InputReader, Inputs
from ..features.links import Links
from ..features.parameters import LARGEST_BLOCK
from ..features.partners import Partners
from ..features.players import PlayerTable
from ..features.residuals import Residuals
from ..features.signals import FIELDS, NEW_FLOW, signals_for
from ..settings import Settings
from .block import LESSON, Block
from .calibration import Bins, Calibration
from .combining import SCALE
from .components import components
from .exemptions import Exemptions
from .explain import Explainer
from .fields import FieldModel
from .judging import Findings, Standards, judge
from .learning import UNUSUAL
from .policy import LearningPolicy
from .scoring import Further, Scored
from .status import ModelStatus
from .verdict_store import VerdictStore
from .verdicts import Verdicts

_REHEARSALS = 3
"""The first pass over the warm-up fits the mixtures, the second calibrates their signals, and the
third the score."""


class Detector:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._settings, fields = settings, settings.events
        self._muted, self._unlearned = Exemptions(settings, "alert"), Exemptions(settings, "learn")
        self._reader = InputReader(settings.currencies.default)
        self._contexts, self.links = Contexts(settings, table), Links(settings, table)
        self._familiarity, self._residuals = Familiarity(fields, table), Residuals(fields, table)
        self.partners = Partners(table)
        signals = signals_for(fields)
        self._calibration, self._policy = Calibration(signals), LearningPolicy()
        self.feedback = VerdictStore(fields, signals)
        self._explainer = Explainer(fields, signals)
        has_pace = bool(fields.time and fields.player)
        scales = [(each.weight * (has_pace or not each.needs_time), each.view) for each in signals]
        self._scales: Rows = np.array(scales, SCALE)
        self._level, self._unusual = -log(settings.detection.alert_rate), np.array([UNUSUAL])
        self._fields: FieldModel | None = None
        self._widths = Further.widths(fields)
        self._block = Block(len(signals), *self._widths)
        self._seen = self._judged = 0
        """Events that the model has learned, and that this worker has judged."""
        self._players = 0
        """How many have been seen. The table already has rows for those later in the batch."""

    @property
    def ready(self) -> bool:
        return self._seen > 0

    def judge_then_learn(self, batch: EventBatch, rows: Ints) -> Verdicts:
        """Until the detector is ready, the events are the warm-up, which it fits and judges."""
        if warming_up := not self.ready:
            self._rehearse(batch.take(slice(LARGEST_BLOCK)))
        self._explainer.note_names(batch)
        return self._explainer.verdicts(batch, list(self._follow(batch, rows, warming_up)))

    def score(self, batch: EventBatch, rows: Ints) -> Verdicts:
        """Judge each event as if it came next, and change nothing."""
        return self._explainer.verdicts(batch, [self._score(batch, rows, learn=False)])

    def _follow(self, batch: EventBatch, rows: Ints, warming_up: bool) -> Iterator[Scored]:
        """Cut the events where blocks end, and judge each run by one calibration."""
        start, size = 0, len(rows)
        while start < size:
            span = slice(start, start := start + max(self._block.room(self._seen), 1))
            run = batch.take(span) if span.start or span.stop < size else batch
            yield self._score(run, rows[span], True, warming_up)
            self.partners.note(run.player.keys, rows[span])
            if self._block.room(self._seen) <= 0:
                self._step()

    def _rehearse(self, batch: EventBatch) -> None:
        """Learn a model from these events, each time with players who are then forgotten."""
        model: State = {}
        for _ in range(_REHEARSALS):
            table = PlayerTable(len(batch))
            scratch = Detector(self._settings, table)
            if model:
                scratch.adopt(model)
            [(_, rows)] = table.admit(batch)
            if scratch._unlearned.spare(batch).all():  # There must be a model all the same.
                scratch._unlearned.clear()
            scratch._score(batch, rows, True, warming_up=True)
            scratch._calibration.clear()
            scratch._policy = LearningPolicy()
            scratch._step()
            model = scratch.model()
            model["contexts"]["flows"]["records"]["events"] = 0
            model["contexts"]["items"]["records"]["outliers"] = 0
        self.adopt(model | {"seen": len(batch)})

    def _read(self, batch: EventBatch, learn: bool) -> Inputs:
        """In a stream with no times, each event takes a minute."""
        times = batch.time
        if not self._settings.events.time:
            times = MINUTE * (self._judged + 1.0 + np.arange(len(batch)) * learn)
        inputs = self._reader.read(batch, times)
        for name, exemptions in (("may_alert", self._muted), ("may_learn", self._unlearned)):
            if exemptions:
                inputs.events[name] = ~exemptions.spare(batch)
        return inputs

    def _score(
        self, batch: EventBatch, rows: Ints, learn: bool, warming_up: bool = False
    ) -> Scored:
        inputs, size, scales = self._read(batch, learn), len(rows), self._scales
        events, signals = inputs.events, np.empty((size, len(scales)))
        signals.fill(np.nan)
        novelty = self._familiarity.score(batch, events, rows, signals, learn)
        degrees = self.links.score(batch, events, rows, signals, learn)
        further, likelihood = self._score_fields(batch, inputs, rows, signals, learn)
        risks, cleared = self.feedback.risks.of(batch, events, degrees), self.feedback.patterns
        lessons, bins = self._note(rows, further) if learn else self._unnoted(size)
        findings = Findings.blank(signals, cleared.levels(batch), risks, lessons, bins)
        if warming_up:  # Every flow is new.
            scales = scales.copy()
            scales["weight"][NEW_FLOW] = 0
        unusual = self._unusual if learn else self._unusual.copy()
        standards = Standards(self._calibration.curves, scales, self._level, unusual)
        partners = self.partners.look_up(batch.counterparty)
        judge(inputs, rows, partners, self._contexts.tables(size, learn), standards, findings)
        fields = self._settings.events
        if likelihood is not None and not (fields.player or fields.amount):
            findings.scores[:] = likelihood  # It is all that a plain table has.
        return Scored(batch, events, findings, novelty, degrees, further, self._fields)

    def _score_fields(
        self, batch: EventBatch, inputs: Inputs, rows: Ints, signals: Floats, learn: bool
    ) -> tuple[Further | None, Floats | None]:
        further = Further.of(batch, inputs.events, self._widths) if any(self._widths) else None
        if not (further and self._fields):
            return further, None
        numeric = len(self._settings.events.numeric)
        scaled = self._fields.scaler.squash(further.numbers)[:numeric]
        items = np.where(batch.item.keys, inputs.item, np.uint64(0))
        further.offsets[:numeric] = self._residuals.offsets(
            scaled, inputs.events, items, rows, learn
        )
        scores = self._fields.score(*further)
        present = further.labels.any(axis=0) | ~np.isnan(scaled).all(axis=0)
        signals[:, FIELDS] = np.where(present, self._fields.signal(scores), np.nan)
        return further, scores

    def _note(self, rows: Ints, further: Further | None) -> tuple[Rows, Bins]:
        """Add events to the block, and give the places that `judge` is to fill in for them."""
        self._judged += len(rows)
        self._players = max(self._players, rows.item(rows.argmax()) + 1)
        span, block = self._block.extend(len(rows)), self._block.rows
        if further:
            block.numbers[span], block.offsets[span], block.labels[span] = (it.T for it in further)
        return block.lessons[span], block.bins[span]

    def _unnoted(self, size: int) -> tuple[Rows, Bins]:
        return np.empty(size, LESSON), np.empty((size, len(self._scales) + 1), np.uint8)

    def _step(self) -> None:
        block = self._block.release()
        for part in (self._contexts, self.links, self.partners, self._residuals):
            part.end_block()
        if not (learned := block.lessons["may_learn"]).all():
            block = block.take(learned)
        if not len(lessons := block.lessons):
            return
        self._seen += len(lessons)
        weights = self._policy.weights(lessons, self._players)
        kept = self._calibration.count(lessons["stratum"].astype(np.int64), block.bins, weights)
        self._policy.count_attackers(lessons, kept)
        self._calibration.refit(self._policy.attack)
        if self._fields:
            further = block.numbers.T, block.offsets.T, block.labels.T
            surprises = lessons["fields_surprise"]
            self._fields = self._fields.stepped(*further, weights.clip(0, 1), surprises)
        elif self._settings.events.numeric or block.labels.any():
            self._fields = FieldModel.fit(block.numbers.T, block.labels.T)

    def status(self, unit: Unit) -> ModelStatus:
        excess = max(self._unusual[0] / UNUSUAL - 1, 0) ** 2
        return ModelStatus(
            log_likelihood=-self._calibration.mean_score(),
            threshold=self._calibration.threshold(self._level),
            drift=float(excess / (excess + 1)),
            components=components(self._contexts.flows, self._fields, self._settings.events, unit),
        )

    def drop(self, players: Keys) -> None:
        """Let go of players who now belong to another worker."""
        self._contexts.forget(players)

    def forget(self, players: Keys) -> None:
        for part in (self._contexts, self.links, self.partners, self.feedback, self._block):
            part.forget(players)

    def model(self) -> State:
        return {
            "seen": self._seen,
            "contexts": self._contexts.model(),
            "familiarity": self._familiarity.model(),
            "links": self.links.model(),
            "calibration": self._calibration.model(),
            "policy": self._policy.model(),
            "fields": self._fields.state() if self._fields else {},
        }

    def adopt(self, model: State) -> None:
        self._seen = model["seen"]
        self._contexts.adopt(model["contexts"])
        self._fields = FieldModel.from_state(model["fields"]) if model["fields"] else None
        self._blend(model, 1.0)

    def merge(self, model: State, share: float) -> None:
        if not self.ready:
            self.adopt(model)
        elif model["seen"]:
            self._contexts.merge(model["contexts"], share)
            if self._fields and model["fields"]:
                self._fields = self._fields.merged(model["fields"], share)
            self._blend(model, share)

    def _blend(self, model: State, share: float) -> None:
        self._familiarity.merge(model["familiarity"], share)
        self.links.merge(model["links"], share)
        self._calibration.merge(model["calibration"], share)
        self._policy.merge(model["policy"], share)
        self._calibration.refit(self._policy.attack)

    def state(self) -> State:
        return {
            "judged": self._judged,
            "players": self._players,
            "unusual": float(self._unusual[0]),
            "signals": list(self._calibration.names),
            "block": self._block.state(),
            "contexts": self._contexts.state(),
            "links": self.links.state(),
            "residuals": self._residuals.state(),
            "feedback": self.feedback.state(),
            "names": self._explainer.state(),
        }

    def restore(self, state: State) -> None:
        self._judged, self._unusual[0] = state["judged"], state["unusual"]
        block = state["block"]  # One from a release with other signals is of no use.
        self._block.restore(block if state["signals"] == self._calibration.names else {})
        self._players = state["players"]
        self._contexts.restore(state["contexts"])
        self._residuals.restore(state["residuals"])
        self.feedback.restore(state["feedback"])
        self._explainer.restore(state["names"])

    def absorb(self, state: State, taken: Keys, left: Keys) -> None:
        """Take over what another engine's state holds of some of its players, and not the rest."""
        self._contexts.absorb(state["contexts"], taken, left)
        self.links.absorb(state["links"], taken)
