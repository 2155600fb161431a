"""Judges each event by what came before it, and recalibrates at fixed counts of events."""

from collections.abc import Iterator
from math import log

import numpy as np

from ..columns.arrays import Ints, Keys, Rows, State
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
from ..features.signals import NEW_FLOW, signals_for
from ..settings import Settings
from .block import SAMPLE, Block
from .calibration import Bins, Calibration
from .combining import SCALE
from .components import components
from .exemptions import Exemptions
from .explain import Explainer
from .findings import Findings, Scored
from .further import Further, FurtherFields
from .judging import Standards, judge
from .learning import UNUSUAL
from .policy import LearningPolicy
from .status import ModelStatus
from .verdict_store import VerdictStore
from .verdicts import Verdicts

_FITTING_PASSES = 3
"""The first pass over the warm-up fits the mixtures, the second calibrates their signals, and the
third the score."""


class Detector:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._settings, fields = settings, settings.events
        self._muted, self._unlearned = Exemptions(settings, "alert"), Exemptions(settings, "learn")
        self._reader = InputReader(settings.currencies.default)
        self._contexts, self.links = Contexts(settings, table), Links(settings, table)
        self._familiarity, self._further = Familiarity(fields, table), FurtherFields(fields, table)
        self.partners = Partners(table)
        signals = signals_for(fields)
        self._calibration, self._policy = Calibration(signals), LearningPolicy()
        self.feedback = VerdictStore(fields, signals)
        self._explainer = Explainer(fields, signals)
        has_pace = bool(fields.time and fields.player)
        scales = [(each.weight * (has_pace or not each.needs_time), each.view) for each in signals]
        self._scales: Rows = np.array(scales, SCALE)
        self._level, self._unusual = -log(settings.detection.alert_rate), np.array([UNUSUAL])
        self._block = Block(len(signals), self._further.numbers, self._further.labels)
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
            self._fit(batch.take(slice(LARGEST_BLOCK)))
        self._explainer.note_names(batch)
        runs = list(self._judge_runs(batch, rows, warming_up))
        return self._explainer.verdicts(batch, runs)

    def score(self, batch: EventBatch, rows: Ints) -> Verdicts:
        """Judge each event as if it came next, and change nothing."""
        return self._explainer.verdicts(batch, [self._score(batch, rows, learn=False)])

    def _judge_runs(self, batch: EventBatch, rows: Ints, warming_up: bool) -> Iterator[Scored]:
        """Cut the events where blocks end, and judge each run by one calibration."""
        start, size = 0, len(rows)
        while start < size:
            span = slice(start, start := start + max(self._block.room(self._seen), 1))
            run = batch.take(span) if span.start or span.stop < size else batch
            yield self._score(run, rows[span], True, warming_up)
            self.partners.note(run.player.keys, rows[span])
            if self._block.room(self._seen) <= 0:
                self._step()

    def _fit(self, batch: EventBatch) -> None:
        """Learn a model from these events, each time with players who are then forgotten."""
        model: State = {}
        for _ in range(_FITTING_PASSES):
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
        further = self._further.score(batch, inputs, rows, signals, learn)
        risks, cleared = self.feedback.risks.of(batch, events, degrees), self.feedback.patterns
        samples, bins = self._add_to_block(rows, further) if learn else self._outside_block(size)
        findings = Findings.blank(signals, cleared.levels(batch), risks, samples, bins)
        if warming_up:  # Every flow is new.
            scales = scales.copy()
            scales["weight"][NEW_FLOW] = 0
        unusual = self._unusual if learn else self._unusual.copy()
        standards = Standards(self._calibration.curves, scales, self._level, unusual)
        partners = self.partners.look_up(batch.counterparty)
        judge(inputs, rows, partners, self._contexts.tables(size, learn), standards, findings)
        fields = self._settings.events
        if further and further.scores is not None and not (fields.player or fields.amount):
            findings.scores[:] = further.scores  # It is all that a plain table has.
        return Scored(batch, events, findings, novelty, degrees, further)

    def _add_to_block(self, rows: Ints, further: Further | None) -> tuple[Rows, Bins]:
        """Give the places in the block that `judge` is to fill in for these events."""
        self._judged += len(rows)
        self._players = max(self._players, rows.item(rows.argmax()) + 1)
        span, block = self._block.extend(len(rows)), self._block.rows
        if further:
            block.numbers[span], block.offsets[span] = further.numbers.T, further.offsets.T
            block.labels[span] = further.labels.T
        return block.samples[span], block.bins[span]

    def _outside_block(self, size: int) -> tuple[Rows, Bins]:
        return np.empty(size, SAMPLE), np.empty((size, len(self._scales) + 1), np.uint8)

    def _step(self) -> None:
        block = self._block.release()
        for part in (self._contexts, self.links, self.partners, self._further.residuals):
            part.end_block()
        if not (learned := block.samples["may_learn"]).all():
            block = block.take(learned)
        if not len(samples := block.samples):
            return
        self._seen += len(samples)
        weights = self._policy.weights(samples, self._players)
        kept = self._calibration.count(samples["stratum"].astype(np.int64), block.bins, weights)
        self._policy.count_attackers(samples, kept)
        self._calibration.refit(self._policy.attack)
        self._further.learn(block, weights)

    def status(self, unit: Unit) -> ModelStatus:
        excess = max(self._unusual[0] / UNUSUAL - 1, 0) ** 2
        flows, fields = self._contexts.flows, self._further.model
        return ModelStatus(
            log_likelihood=-self._calibration.mean_score(),
            threshold=self._calibration.threshold(self._level),
            drift=float(excess / (excess + 1)),
            components=components(flows, fields, self._settings.events, unit),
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
            "fields": self._further.saved_model(),
        }

    def adopt(self, model: State) -> None:
        self._seen = model["seen"]
        self._contexts.adopt(model["contexts"])
        self._further.adopt(model["fields"])
        self._blend(model, 1.0)

    def merge(self, model: State, share: float) -> None:
        if not self.ready:
            self.adopt(model)
        elif model["seen"]:
            self._contexts.merge(model["contexts"], share)
            self._further.merge(model["fields"], share)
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
            "residuals": self._further.residuals.state(),
            "feedback": self.feedback.state(),
            "names": self._explainer.state(),
        }

    def restore(self, state: State) -> None:
        self._judged, self._unusual[0] = state["judged"], state["unusual"]
        block = state["block"]  # One from a release with other signals is of no use.
        self._block.restore(block if state["signals"] == self._calibration.names else {})
        self._players = state["players"]
        self._contexts.restore(state["contexts"])
        self._further.residuals.restore(state["residuals"])
        self.feedback.restore(state["feedback"])
        self._explainer.restore(state["names"])

    def absorb(self, state: State, taken: Keys, left: Keys) -> None:
        """Take over what another engine's state holds of some of its players, and not the rest."""
        self._contexts.absorb(state["contexts"], taken, left)
        self.links.absorb(state["links"], taken)
