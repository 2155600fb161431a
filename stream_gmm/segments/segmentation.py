"""Follows the stream: enters each event, and learns from who came back as each period ends."""

import math
from collections.abc import Collection

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Rows, State
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..events.currencies import Unit
from ..events.durations import DAY
from ..events.rates import Rates
from ..features.players import PlayerTable
from ..settings import Settings
from .descriptions import Segment, describe
from .forecast import ChurnForecast
from .hazard import PERIODS, Hazard
from .model import SegmentModel
from .rfm import record, retract
from .sampling import thin
from .spend import Spend
from .store import Cohort, RfmStore
from .watermarks import Watermarks, checked_times

_LEARNED = 4_096
_SURVEYED, _SURVEYED_THOROUGHLY = 4_096, 131_072


class Segmentation:
    def __init__(self, settings: Settings, table: PlayerTable, rates: Rates) -> None:
        self._possible = bool(settings.events.player and settings.events.time)
        self._days, self._horizon = settings.churn.horizon_days, settings.churn.horizon_days * DAY
        self._table, self._watermarks = table, Watermarks(self._horizon / PERIODS)
        self.spend = Spend(rates)
        self._store = RfmStore(table, self._watermarks, self.spend, self._horizon)
        self._model, self._hazard = SegmentModel(self._days), Hazard(self._days)
        self._turn, self._watched = 0, self._store.sample(0)
        self._age = 0.0  # Of the stream that the model was learned from, which may be another's.

    def __len__(self) -> int:
        return len(self._table) if self._possible else 0

    def observe(self, events: EventBatch, rows: Ints) -> None:
        money, times = self.spend.of(events), checked_times(events)
        if not self._possible:
            self._record(rows, events.partition, times, times, money)
            return
        places, start = self._watermarks.places(events.partition), 0
        while start < len(rows):
            # Segments are also fitted at 1, 32, 1,024... events, so that a young stream has some.
            room = math.inf if self._hazard.trained else _until_milestone(self._watermarks.events)
            run = slice(start, int(min(start + room, len(rows))))
            dates, limits, now = self._watermarks.follow(
                places[run], times[run], events.player.keys[run]
            )
            self._record(rows[run], events.partition[run], dates, limits, money[run])
            start += len(dates)
            if not math.isnan(now):
                self._end_period()
                self._watermarks.begin_period(places[start], now)
            elif len(dates) == room:
                self._learn_segments(self._store.sample(self._turn))

    def _record(
        self, rows: Ints, partitions: Ints, times: Floats, limits: Floats, money: Rows
    ) -> None:
        basis, rates = self.spend.basis, self.spend.rates.table
        record(self._store.rfm, rows, partitions, times, limits, money, basis, rates, self._horizon)

    def retract(self, events: EventBatch, undo: bool = False) -> None:
        """Take these events' money out of their players' spend or, with `undo`, put it back.

        They need a player, a time, an amount, a currency, `dollars` and a role.
        """
        rows, money = self._table.rows_of(events.player.keys), self.spend.of(events)
        basis, rates, sign = self.spend.basis, self.spend.rates.table, -1 if undo else 1
        retract(
            self._store.rfm, rows, checked_times(events), money, basis, rates, self._horizon, sign
        )

    def _end_period(self) -> None:
        """Learn who came back of those watched since it began, and pick whom to watch next."""
        cohort, waited, came_back = self._store.follow_up(self._watched)
        if len(waited):
            activity = cohort.activity(self._horizon)
            chosen, weights = thin(_LEARNED, came_back.astype(float), activity)
            players = cohort.take(chosen).summaries(self._horizon)
            memberships = self._model.memberships(players)
            self._hazard.learn(players, memberships, waited[chosen], came_back[chosen], weights)
        self._age = max(self._age, self._watermarks.age)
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
        if self._watermarks.disordered:
            return "most events are far out of time order: sort the log by time"
        if not self._hazard.trained or max(self._age, self._watermarks.age) < self._horizon:
            return f"it takes one horizon of events, {self._days:g} days, to learn who comes back"
        return ""

    def find(self, players: list[str]) -> Ints:
        """Their rows in the player table, or `NOWHERE`."""
        return self._table.rows_of(Texts.of(players).keys)

    def outlook(self, rows: Ints) -> ChurnForecast:
        cohort = self._store.read(rows)
        players = cohort.summaries(self._horizon)
        churn: Floats = np.full(len(rows), np.nan)
        if not self.obstacle:
            churn = self._hazard.churn(players, self._model.memberships)
        records = cohort.records
        totals = records["transactions"].astype(np.int64), records["paid"], records["returned"]
        ids, memberships = self._table["id"][rows], self._model.memberships(players)
        return ChurnForecast(ids, *totals, players, memberships, churn)

    def status(self, unit: Unit, thorough: bool = False) -> tuple[Segment, ...]:
        """Exact for a few thousand players or, if `thorough`, for over a hundred thousand.

        Beyond that it comes from a sample that favours big spenders.
        """
        rows = self._table.counted_rows()
        if not (self._possible and len(rows) and self._model.known):
            return ()
        rows, weights = self._store.survey(rows, _SURVEYED_THOROUGHLY if thorough else _SURVEYED)
        return describe(self.outlook(rows), weights, unit, self._days)

    def model(self) -> State:
        learned = {"segments": self._model.model(), "hazard": self._hazard.model()}
        return {"days": self._days, "age": self._age, "spend": self.spend.model(), **learned}

    def adopt(self, model: State) -> None:
        """Under another horizon the segments still serve, but the rates must be learned anew."""
        self.spend.merge(model["spend"])
        self._model.adopt(model["segments"])
        self._hazard, self._age = Hazard(self._days), model["age"]
        if model["days"] == self._days:
            self._hazard.adopt(model["hazard"])

    def merge(self, model: State, share: float) -> None:
        self.spend.merge(model["spend"])
        if model["days"] == self._days:
            self._model.merge(model["segments"], share)
            self._hazard.merge(model["hazard"], share)
            self._age = max(self._age, model["age"])

    def state(self) -> State:
        watched = {name: column.copy() for name, column in self._watched._asdict().items()}
        return {"watermarks": self._watermarks.state(), "turn": self._turn, "watched": watched}

    def restore(self, state: State) -> None:
        self._turn, self._watched = state["turn"], Cohort(**state["watched"])

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take over these partitions' watermarks."""
        self._watermarks.absorb(state["watermarks"], partitions)

    def forget(self, keys: Keys) -> None:
        self._watched = self._watched.take(np.flatnonzero(~np.isin(self._watched.keys, keys)))


def _until_milestone(events: int) -> int:
    """How many more events make the next power of 32."""
    return int(32 ** math.ceil(events.bit_length() / 5) - events)
