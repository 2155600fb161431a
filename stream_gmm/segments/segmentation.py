"""Follows the stream: enters each event, and learns from who came back as each period ends."""

import math
from collections.abc import Collection

import numpy as np

from ..columns.arrays import Floats, Ints, State
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..events.currencies import Unit
from ..events.durations import DAY
from ..events.roles import net_spend
from ..features.players import PlayerTable
from ..settings import Settings
from .clock import Clocks
from .descriptions import Segment, describe
from .forecast import ChurnForecast
from .hazard import PERIODS, Hazard
from .model import SegmentModel
from .rfm import record
from .sampling import thin
from .store import Cohort, RfmStore

_LEARNED = 4_096


class Segmentation:
    def __init__(self, settings: Settings, table: PlayerTable) -> None:
        self._possible = bool(settings.events.player and settings.events.time)
        self._days, self._horizon = settings.churn.horizon_days, settings.churn.horizon_days * DAY
        self._table, self._clocks = table, Clocks(self._horizon / PERIODS)
        self._store = RfmStore(table, self._clocks, self._horizon)
        self._model, self._hazard = SegmentModel(self._days), Hazard(self._days)
        self._turn, self._watched = 0, self._store.sample(0)
        self._age = 0.0  # Of the stream that the model was learned from, which may be another's.

    def __len__(self) -> int:
        return len(self._table) if self._possible else 0

    def observe(self, events: EventBatch, rows: Ints) -> None:
        if not self._possible:
            return
        slots, spends, start = self._clocks.slots(events.partition), net_spend(events), 0
        while start < len(events):
            # Segments are also fitted at 1, 32, 1,024... events, so that a young stream has some.
            counted, rest = self._clocks.events, slice(start, None)
            milestone = 32 ** math.ceil(counted.bit_length() / 5)
            times, keys = events.time[rest], events.player.keys[rest]
            nows, leap = self._clocks.follow(slots[rest], times, keys, milestone - counted)
            rfm, partitions = self._store.rfm, events.partition[rest]
            record(rfm, rows[rest], partitions, times, nows, spends[rest], self._horizon)
            start += len(nows)
            if not math.isnan(leap):
                self._end_period()
                self._clocks.turn(slots[start], leap)
            elif not self._hazard.trained and self._clocks.events == milestone:
                self._learn_segments(self._store.sample(self._turn))

    def _end_period(self) -> None:
        """Learn who came back of those watched since it began, and pick whom to watch next."""
        cohort, waited, came_back = self._store.follow_up(self._watched)
        if len(waited):
            activity = cohort.activity(self._horizon)
            chosen, weights = thin(_LEARNED, came_back.astype(float), activity)
            players = cohort.take(chosen).summaries(self._horizon)
            memberships = self._model.memberships(players)
            self._hazard.learn(players, memberships, waited[chosen], came_back[chosen], weights)
        self._age = max(self._age, self._clocks.age)
        self._turn += 1
        self._watched = self._store.sample(self._turn)
        self._learn_segments(self._watched)

    def _learn_segments(self, cohort: Cohort) -> None:
        if len(cohort.keys):
            chosen, weights = thin(_LEARNED // 2, cohort.activity(self._horizon))
            challenge = self._turn < PERIODS or self._turn % PERIODS == 0
            self._model.learn(cohort.take(chosen).summaries(self._horizon), weights, challenge)

    @property
    def obstacle(self) -> str:
        """Why churn is not known, or nothing if it is."""
        if not self._possible:
            return "segments and churn need events.player and events.time"
        if self._clocks.disordered:
            return "most events are far out of time order: sort the log by time"
        if not self._hazard.trained or max(self._age, self._clocks.age) < self._horizon:
            return f"it takes one horizon of events, {self._days:g} days, to learn who comes back"
        return ""

    def find(self, players: list[str]) -> Ints:
        """Their rows in the player table, or `NOWHERE`."""
        return self._table.rows_of(Texts.of(players).keys)

    def outlook(self, rows: Ints) -> ChurnForecast:
        cohort = self._store.read(rows, guess=True)
        players = cohort.summaries(self._horizon)
        churn: Floats = np.full(len(rows), np.nan)
        if not self.obstacle:
            churn = self._hazard.churn(players, self._model.memberships)
        totals = cohort.records["transactions"].astype(np.int64), cohort.records["total"]
        ids, memberships = self._table["id"][rows], self._model.memberships(players)
        return ChurnForecast(ids, *totals, players, memberships, churn)

    def status(self, unit: Unit) -> tuple[Segment, ...]:
        """Exact for a few thousand players; beyond, from a sample that favours big spenders."""
        if not (len(self) and self._model.known):
            return ()
        rows, weights = self._store.survey(_LEARNED)
        return describe(self.outlook(rows), weights, unit, self._days)

    def model(self) -> State:
        learned = {"kinds": self._model.model(), "hazard": self._hazard.model()}
        return {"days": self._days, "age": self._age, **learned}

    def adopt(self, model: State) -> None:
        """Under another horizon the segments still serve, but the rates must be learned anew."""
        self._model.adopt(model["kinds"])
        self._hazard, self._age = Hazard(self._days), model["age"]
        if model["days"] == self._days:
            self._hazard.adopt(model["hazard"])

    def merge(self, model: State, share: float) -> None:
        if model["days"] == self._days:
            self._model.merge(model["kinds"], share)
            self._hazard.merge(model["hazard"], share)
            self._age = max(self._age, model["age"])

    def state(self) -> State:
        watched = [column.copy() for column in self._watched]
        return {"clocks": self._clocks.state(), "turn": self._turn, "watched": watched}

    def restore(self, state: State) -> None:
        self._turn, self._watched = state["turn"], Cohort(*state["watched"])

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take over these partitions' clocks."""
        self._clocks.absorb(state["clocks"], partitions)
