"""Follows the stream: records each event, and learns from who came back as each period ends."""

import math
from collections.abc import Collection

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, State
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
from .rfm import Entries, record, retract
from .sampling import thin
from .spend import Spend
from .store import Cohort, RfmStore
from .watermarks import Watermarks, checked_times

_LEARNED = 4_096
"""The most players in one step of learning."""
_SURVEYED, _SURVEYED_THOROUGHLY = 4_096, 131_072
"""The most players from whom the segments' figures are computed."""


class Segmentation:
    def __init__(self, settings: Settings, table: PlayerTable, rates: Rates) -> None:
        self._enabled = bool(settings.events.player and settings.events.time)
        self._days, self._horizon = settings.churn.horizon_days, settings.churn.horizon_days * DAY
        self._table, self._watermarks = table, Watermarks(self._horizon / PERIODS)
        self.spend = Spend(rates)
        self._store = RfmStore(table, self._watermarks, self.spend, self._horizon)
        self._model, self._hazard = SegmentModel(self._days), Hazard(self._days)
        self._period, self._cohort = 0, self._store.sample(0)
        self._age = 0.0
        """How long a stream the model has learned from, here or on another worker."""

    def __len__(self) -> int:
        return len(self._table) if self._enabled else 0

    def observe(self, events: EventBatch, rows: Ints) -> None:
        money, start = self.spend.of(events), 0
        dates, limits = np.empty(len(rows)), np.empty(len(rows))
        if not self._enabled:
            dates[:] = np.nan
            self._record((rows, events.partition, dates, limits, money), 0, len(rows))
            return
        while start < len(rows):
            # Segments are also fitted at 1, 32, 1,024... events, so that a young stream has some.
            young = not self._hazard.trained
            milestone = start + _until_milestone(self._watermarks.events) if young else math.inf
            stop = int(min(milestone, len(rows)))
            stop, now = self._watermarks.follow(events, start, stop, dates, limits)
            self._record((rows, events.partition, dates, limits, money), start, stop)
            if not math.isnan(now):
                self._end_period()
                self._watermarks.begin_period(events.partition[stop], now)
            elif stop == milestone:
                self._learn_segments(self._store.sample(self._period))
            start = stop

    def _record(self, columns: Entries, start: int, stop: int) -> None:
        basis, rates = self.spend.basis, self.spend.rates.table
        record(self._store.rfm, columns, start, stop, basis, rates, self._horizon)

    def retract(self, events: EventBatch, undo: bool = False) -> None:
        """Take these payments out of their players' spend or, with `undo`, put it back.

        They need a player, a time, an amount, a currency, `dollars` and a role.
        """
        rows, money = self._table.rows_of(events.player.keys), self.spend.of(events)
        basis, rates, sign = self.spend.basis, self.spend.rates.table, -1 if undo else 1
        retract(
            self._store.rfm, rows, checked_times(events), money, basis, rates, self._horizon, sign
        )

    def _end_period(self) -> None:
        """Learn who came back of the period's cohort, and sample the next one."""
        cohort, waited, came_back = self._store.follow_up(self._cohort)
        if len(waited):
            activity = cohort.activity(self._horizon)
            chosen, weights = thin(_LEARNED, came_back.astype(float), activity)
            players = cohort.take(chosen).summaries(self._horizon)
            memberships = self._model.memberships(players)
            self._hazard.learn(players, memberships, waited[chosen], came_back[chosen], weights)
        self._age = max(self._age, self._watermarks.age)
        self._period += 1
        self._cohort = self._store.sample(self._period)
        self._learn_segments(self._cohort)

    def _learn_segments(self, cohort: Cohort) -> None:
        if len(cohort.keys):
            chosen, weights = thin(_LEARNED // 2, cohort.activity(self._horizon))
            refit = self._period < PERIODS or self._period % PERIODS == 0
            self._model.learn(cohort.take(chosen).summaries(self._horizon), weights, refit)

    @property
    def obstacle(self) -> str:
        """Why churn is not known, or nothing if it is."""
        if not self._enabled:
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
        """The totals, segments and churn of the players in these rows."""
        cohort = self._store.read(rows)
        players = cohort.summaries(self._horizon)
        memberships = self._model.memberships(players)
        churn: Floats = np.full(len(rows), np.nan)
        if not self.obstacle:
            churn = self._hazard.churn(players, self._model.memberships)
        records = cohort.records
        totals = records["transactions"].astype(np.int64), records["paid"], records["returned"]
        ids, unverified = self._table["id"][rows], self._table["unverified"][rows]
        return ChurnForecast(ids, *totals, unverified, players, memberships, churn)

    def recent_spend(self, rows: Ints) -> Floats:
        """As in `outlook`, at a tenth of its cost."""
        return self._store.read(rows).summaries(self._horizon).recent_spend

    def status(self, unit: Unit, thorough: bool = False) -> tuple[Segment, ...]:
        """Exact for a few thousand players or, if `thorough`, for over a hundred thousand.

        Beyond that it comes from a sample that favours big spenders.
        """
        rows = self._table.counted_rows()
        if not (self._enabled and len(rows) and self._model.known):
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
        cohort = {name: column.copy() for name, column in self._cohort._asdict().items()}
        return {"watermarks": self._watermarks.state(), "period": self._period, "cohort": cohort}

    def restore(self, state: State) -> None:
        self._period, self._cohort = state["period"], Cohort(**state["cohort"])

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        """Take over these partitions' watermarks."""
        self._watermarks.absorb(state["watermarks"], partitions)

    def forget(self, keys: Keys) -> None:
        self._cohort = self._cohort.take(np.flatnonzero(~np.isin(self._cohort.keys, keys)))


def _until_milestone(events: int) -> int:
    """How many more events make the next power of 32."""
    return int(32 ** math.ceil(events.bit_length() / 5) - events)
