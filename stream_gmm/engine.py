"""The whole product, with no input or output: events go in and verdicts come out."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Protocol

import numpy as np

from .columns.arrays import Keys, State
from .columns.conforming import conform
from .columns.index import NOWHERE, among
from .columns.texts import Texts
from .detection import Detector
from .detection.feedback import Feedback
from .detection.retractions import Retractions, events_of
from .detection.verdicts import Verdicts
from .detection.warmup import Warmup
from .errors import StreamGMMError
from .events.batch import EventBatch
from .events.currencies import Currencies, Unit
from .events.duplicates import RecentEvents
from .events.erasures import Erasures, erasures_in
from .events.overlap import Overlap
from .events.rates import Rates
from .events.roles import Role, Roles
from .features.links import Links
from .features.partners import Partners
from .features.players import PlayerTable, placed_in
from .incidents.tracker import IncidentTracker
from .migration import migrate, settings_to_save
from .monitoring.status import Status
from .segments import Segmentation
from .settings import Settings


class Learner(Protocol):
    """A part whose model all workers share, and whose other state is one worker's own."""

    def model(self) -> State:
        """What has been learned. It is small, and holds nothing of any one player."""

    def adopt(self, model: State) -> None:
        """Use this model from now on."""

    def merge(self, model: State, share: float) -> None:
        """Blend in the model of a worker that saw this share of the recent events."""

    def state(self) -> State:
        """What else it takes to go on exactly: the rows since the last step, for instance."""

    def restore(self, state: State) -> None:
        """Go on from `state`, after adopting the model that was saved with it."""


class Engine:
    """Verdicts depend on the settings and the order of events, not on batches or restarts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._recent = RecentEvents(settings.players.duplicate_window)
        self.overlap, self.erasures = Overlap(), Erasures()
        self._warmup = Warmup(settings.detection.warmup_events)
        self.table = PlayerTable(settings.players.max_players)
        rates = Rates(**settings.currencies.model_dump())
        self._currencies, self._roles = Currencies(rates), Roles(settings.events.roles, rates)
        self._detector = Detector(settings, self.table)
        self.segments = Segmentation(settings, self.table, rates)
        self.incidents = IncidentTracker(settings)
        self._learners: dict[str, Learner] = {
            "currencies": self._currencies,
            "detector": self._detector,
            "segments": self.segments,
            "incidents": self.incidents,
        }
        self._retractions = Retractions()
        self._has_players = bool(settings.events.player)
        self.duplicates = 0

    def process(self, events: EventBatch) -> list[Verdicts]:
        """Judge these events, with any that the warm-up held back and can now let go."""
        fresh = self._uncounted(events)
        self.duplicates += len(events) - len(fresh)
        if self.ready and not self.held:
            return list(self._judge(fresh)) if len(fresh) else []
        self._warmup.hold(fresh)
        enough = self.ready or self.held >= self._warmup.size
        return self.finish() if enough else []

    def _uncounted(self, events: EventBatch) -> EventBatch:
        """With their roles, and less retries, imported history and what has been erased."""
        events = self._roles.assign(self.erasures.apply(events))
        counted = self._recent.duplicates(events)
        self.overlap.mark(events, counted)
        return events.take(~counted) if np.count_nonzero(counted) else events

    def finish(self) -> list[Verdicts]:
        """Judge whatever the warm-up still holds, as at the end of a short log."""
        held = map(self._roles.assign, self._warmup.release())  # The roles may have changed.
        return [verdicts for events in held for verdicts in self._judge(events)]

    def _judge(self, batch: EventBatch) -> Iterator[Verdicts]:
        """Judge each event by what came before it, then learn from it."""
        self._roles.count_unsure(batch)
        for events, players in self.table.admit(self._currencies.convert(batch)):
            verdicts = self._detector.judge_then_learn(events, players)
            self.segments.observe(events, players)
            yield self.incidents.observe(verdicts)

    def score(self, events: EventBatch) -> Verdicts:
        """Judge each event as if it came next, and neither learn from it nor remember it."""
        if not self.ready:
            raise StreamGMMError("there is no model to score with until the warm-up is over")
        events = self._currencies.copy().convert(self._roles.assign(events))
        return self._detector.score(events, self.table.rows_of(events.player.keys))

    def apply_feedback(self, verdicts: Iterable[Feedback]) -> None:
        """Learn from verdicts and labels. Applying one again changes nothing."""
        for verdict in verdicts:
            player, time = (
                Texts.of([verdict.player_id or ""]).keys,
                verdict.timestamp or verdict.time,
            )
            if not player or self.erasures.cover(player, np.array([time.timestamp()])):
                continue
            self._detector.feedback.apply(verdict)
            is_here = self.table.rows_of(player) != NOWHERE
            if is_here and verdict.amount and self._retractions.change(verdict):
                events = self._currencies.copy().convert(self._roles.assign(events_of([verdict])))
                if events.role == Role.PAYMENT:
                    self.segments.retract(events, undo=verdict.verdict != "abuse")

    @property
    def links(self) -> Links:
        """The graph of accounts and what they share, which workers keep in step."""
        return self._detector.links

    @property
    def partners(self) -> Partners:
        """The suspects among trading partners, of whom workers tell each other."""
        return self._detector.partners

    @property
    def unit(self) -> Unit:
        return self._currencies.unit(self.segments.spend.dollars)

    @property
    def ready(self) -> bool:
        """Whether there is a model."""
        return self._detector.ready

    @property
    def held(self) -> int:
        """How many events the warm-up holds."""
        return len(self._warmup)

    @property
    def players(self) -> int:
        return self.table.counted if self._has_players else 0

    @property
    def partition_changes(self) -> int:
        return self.table.partition_changes

    def status(self, thorough: bool = False) -> Status:
        """It surveys the players, which takes some milliseconds, or longer if `thorough`."""
        unit, ready = self.unit, self.ready
        return Status(
            warmup_progress=1.0 if ready else self.held / self._warmup.size,
            model=self._detector.status(unit) if ready else None,
            segments=self.segments.status(unit, thorough),
            unit=unit,
            players=self.players,
            evictions=self.table.evictions,
            partition_changes=self.partition_changes,
            incidents=self.incidents.counts(),
            unsure_types=dict(self._roles.unsure),
            unrated_currencies=self._currencies.unrated,
        )

    def unjudged_offsets(self) -> dict[int, int]:
        """For each partition with events held by the warm-up, the offset of the first."""
        return self._warmup.first_offsets()

    def model(self) -> State:
        models = {name: learner.model() for name, learner in self._learners.items()}
        return models | {"settings": settings_to_save(self._settings)}

    def adopt(self, model: State) -> None:
        """Replace the model, keeping the players."""
        model = self._up_to_date({"model": model})["model"]
        for name, learner in self._learners.items():
            learner.adopt(model[name])

    def merge(self, model: State, share: float) -> None:
        model = self._up_to_date({"model": model})["model"]
        for name, learner in self._learners.items():
            learner.merge(model[name], share)

    def state(self) -> State:
        return {
            "model": self.model(),
            "learning": {name: learner.state() for name, learner in self._learners.items()},
            "players": self.table.state(),
            "recent": self._recent.state(),
            "overlap": self.overlap.state(),
            "erasures": self.erasures.state(),
            "roles": self._roles.state(),
            "retractions": self._retractions.state(),
            "warmup": self._warmup.state(),
        }

    def _up_to_date(self, saved: State) -> State:
        return dict(conform(migrate(saved, self._settings), self._blank_state))

    @cached_property
    def _blank_state(self) -> State:
        """Whatever a saved state lacks, because it is from an earlier release, comes from here."""
        return Engine(self._settings).state()

    def restore(self, state: State, partitions: Collection[int] | None = None) -> None:
        """Make a new engine go on from `state`: for all partitions, or for these."""
        state = self._up_to_date(state)
        self.erasures.add(erasures_in(state["erasures"]))
        self._roles.restore(state["roles"])
        self.adopt(state["model"])
        for name, learner in self._learners.items():
            learner.restore(state["learning"][name])
        self.absorb(state, partitions)

    def absorb(self, state: State, partitions: Collection[int] | None = None) -> None:
        """Take over these partitions' players from another engine's state."""
        state = self._up_to_date(state)
        self.forget(erased := erasures_in(state["erasures"]))
        self.release(placed_in(state["players"]["keys"], state["players"]["columns"]["presence"]))
        self._recent.absorb(state["recent"], partitions)  # First, while there is memory to spare.
        taken = self.table.absorb(state["players"], partitions)
        left = state["players"]["keys"][~among(state["players"]["keys"], taken)]
        self._detector.absorb(state["learning"]["detector"], taken, left)
        self._retractions.absorb(state["retractions"], taken)
        self.overlap.absorb(state["overlap"])
        self._warmup.absorb(state["warmup"], partitions)
        self.segments.absorb(state["learning"]["segments"], partitions)
        self.incidents.absorb(state["learning"]["incidents"], partitions)
        self._erase(self.erasures.later_than(erased))

    def release(self, placed: Keys) -> None:
        """Drop the imported copies of players who have since come on another worker's partition."""
        self._drop(placed[among(placed, self.table.unplaced())])

    def forget(self, erasures: Mapping[int, float]) -> None:
        """Erase players, by key, and keep out their events from before these times."""
        self._erase(self.erasures.add(erasures))

    def _erase(self, keys: Keys) -> None:
        if len(keys):
            self._drop(keys)
            for part in (self.overlap, self._detector, self.segments, self.incidents):
                part.forget(keys)
            for events in self._warmup.release():
                self._warmup.hold(self.erasures.apply(events))

    def _drop(self, keys: Keys) -> None:
        if len(keys):
            self.table.forget(keys)
            self._detector.drop(keys)
            self._retractions.forget(keys)
