"""The table of series, its bounds, and what workers tell each other of it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from ...columns.arrays import Ints, Keys, Rows, State
from ...columns.compiled import compiled
from ...columns.index import NOWHERE, KeyIndex
from ...columns.keys import belong_to
from ...detection.exemptions import Exemptions
from ...events.batch import EventBatch
from ...events.durations import HOUR
from ...segments.watermarks import checked_times
from ...settings import Settings
from ..parameters import ALLOWANCE, MAX_SERIES
from . import evidence
from .crowds import check_crowds
from .distribution import DISTRIBUTION
from .outliers import check_prices, check_repeats
from .reading import read_series, read_visits
from .rhythm import RHYTHM
from .tables import (
    ALL_EVENTS,
    CROWD,
    MARK,
    MARKS,
    NOTE,
    PARTITIONS,
    READING,
    STREAM,
    VISIT,
    VISITS,
    Tables,
)
from .watermark import WATERMARK

_PRUNED_EVERY = 1 << 16
"""In events. A full table then drops its quietest eighth."""
_MOST_NOTES = 4
"""For one event: its amount, its repeats, and a crowd on its item and on its flow."""
_MOST_REPORTED = 100


class Signal(NamedTuple):
    """What one worker has seen of a series in one measure."""

    series: int
    measure: int
    level: int
    opened: float
    """0 while it is only a suspicion."""
    score: float
    players: int


class EconomyMonitor:
    def __init__(self, settings: Settings) -> None:
        self._muted, self._unlearned = Exemptions(settings, "alert"), Exemptions(settings, "learn")
        self._has_players, self._timed = bool(settings.events.player), bool(settings.events.time)
        self._index = KeyIndex(MAX_SERIES)
        self._index.add(np.zeros(1, np.uint64))
        self._tables = Tables(
            np.zeros((MAX_SERIES, 2), DISTRIBUTION),
            np.zeros((MAX_SERIES, CROWD + 1), evidence.CUSUM),
            np.zeros(MAX_SERIES, RHYTHM),
            np.zeros(VISITS, VISIT),
            np.zeros(MARKS, MARK),
        )
        self._stream = np.zeros(1, STREAM)
        self._now, self._partitions = self._stream["now"], self._stream["partitions"][0]
        self._events = 0

    @property
    def now(self) -> float:
        """The stream's time, which no wrong timestamp moves."""
        return float(self._now.item())

    @property
    def first_partition(self) -> int:
        """It tells this worker from the others."""
        return int(self._partitions.argmax())

    def observe(self, events: EventBatch) -> tuple[Rows, Rows | None]:
        """Give each event's `READING`, and the `NOTE`s.

        In place of those, None says that there is no note, no gift and no retreat of the watermark.
        """
        size, players = len(events.time), events.player.keys
        readings, series = np.empty(size, READING), np.empty(2 * size, np.uint64)
        if not self._has_players:
            players = (self._events + np.arange(size)).astype(np.uint64) << np.uint64(24)
        texts = events.type.keys, events.currency.keys, events.item.keys, events.counterparty.keys
        gifts = read_series(
            readings, series, *texts, events.amount, events.dollars, events.quantity
        )
        visits = players, events.time, checked_times(events), events.partition
        spared = self._muted.spare(events), self._unlearned.spare(events)
        retreats = read_visits(readings, self._stream, self._timed, *visits, *spared)
        notes, noted, start = np.empty(_MOST_NOTES * size + 1, NOTE), 0, 0
        while start < size:
            # Stop wherever the table may be pruned, so that batches do not matter.
            length = min(size - start, _PRUNED_EVERY - self._events % _PRUNED_EVERY)
            keys = series if length == size else series[2 * start : 2 * (start + length)]
            if len(rows := self._index.add(keys)) < len(keys):
                rows = self._rows_when_full(keys, rows)
            noted = _check(self._tables, readings, start, rows, notes, noted)
            start, self._events = start + length, self._events + length
            if self._events % _PRUNED_EVERY == 0 and len(self._index) == MAX_SERIES:
                self._prune()
        return readings, notes[:noted] if noted or retreats or gifts else None

    def _rows_when_full(self, keys: Keys, added: Ints) -> Ints:
        """An item that finds no room counts towards its flow alone."""
        rows = np.concatenate([added, self._index.find(keys[len(added) :])])
        rows[1::2] = np.where(rows[1::2] == NOWHERE, rows[::2], rows[1::2])
        return rows

    def _prune(self) -> None:
        distributions, cusums, rhythms = self._tables[:3]
        idle = rhythms["hour"].max() - rhythms["hour"]
        activity = distributions["mass"].max(axis=1) / (1 + idle / 24)
        activity[ALL_EVENTS] = np.inf
        kept = np.sort(np.argsort(-activity, kind="stable")[: MAX_SERIES * 7 // 8])
        for table in (distributions, cusums, rhythms):
            records = table.view(np.uint8)  # NumPy copies structured rows field by field.
            records = records.reshape(MAX_SERIES, -1)
            records[: len(kept)], records[len(kept) :] = records[kept], 0
        self._index.reset(self._index.keys[kept])

    def signals(self, now: float) -> list[Signal]:
        """The open movements and the strongest suspicions, for the other workers."""
        cusums = self._tables.cusums[: len(self._index)]
        score, players, latest = (
            np.take_along_axis(cusums[name], cusums["level"][..., None], 2)[..., 0]
            for name in ("score", "players", "latest")
        )
        strength = np.where(now - latest < 3 * HOUR, score + 100 * cusums["open"], 0)
        strongest = np.argsort(-strength, axis=None, kind="stable")[:_MOST_REPORTED]
        return [
            Signal(
                int(self._index.keys[at[0]]),
                int(at[1]),
                int(cusums["level"][at]),
                float(cusums["opened"][at] * cusums["open"][at]),
                float(score[at]),
                int(players[at]),
            )
            for at in zip(*np.unravel_index(strongest, strength.shape), strict=True)
            if strength[at] > ALLOWANCE
        ]

    def hear(self, signals: Iterable[Signal], now: float) -> None:
        """Add the other workers' evidence to this one's, and open what they have opened."""
        cusums = self._tables.cusums[: len(self._index)]
        cusums["peer_score"], cusums["peer_players"] = 0, 0
        for signal in signals:
            row = self._index.find(np.array([signal.series], np.uint64))[0]
            if row == NOWHERE:
                continue
            cusum = cusums[row, signal.measure]
            if not signal.opened:
                cusum["peer_score"] += signal.score - ALLOWANCE
                cusum["peer_players"] += signal.players
            elif not cusum["open"] and signal.opened > cusum["ended"]:
                evidence.begin(cusum, signal.level, now)
                cusum["opened"] = cusum["since"][signal.level] = signal.opened

    def forget(self, players: Keys) -> None:
        for cache in self._tables[3:]:
            cache[belong_to(cache["key"], players)] = 0

    def state(self) -> State:
        used = [table[: len(self._index)] for table in self._tables[:3]]
        used += [cache.take(np.flatnonzero(cache["key"])) for cache in self._tables[3:]]
        return {
            "series": self._index.keys.copy(),
            "watermark": {name: self._stream[name].copy() for name, _ in WATERMARK},
            "partitions": np.flatnonzero(self._partitions),
            "events": self._events,
            **{
                name: {field: table[field].copy() for field in table.dtype.names or ()}
                for name, table in zip(Tables._fields, used, strict=True)
            },
        }

    def restore(self, state: State) -> None:
        """Baselines are shares, or counts for each partition, so any worker's serve any other."""
        self._index.reset(state["series"])
        self._events = state["events"]
        for name, value in state["watermark"].items():
            self._stream[name] = value
        for name, table in self._tables._asdict().items():
            saved = state[name]
            rows = saved["key"] % len(table) if "key" in saved else slice(len(self._index))
            for field, column in saved.items():
                table[field][rows] = column

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        held = state["partitions"]
        if partitions is not None:
            held = np.intersect1d(held, np.array(list(partitions), int) % PARTITIONS)
        self._partitions[held] = 1
        self._stream["held"] = self._partitions.sum()


@compiled
def _check(tables: Tables, readings: Rows, start: int, rows: Ints, notes: Rows, noted: int) -> int:
    """Take the events from `start` on through the series at `rows`: a flow and an item for each."""
    part, first = readings[start : start + len(rows) // 2], noted
    for i, event in enumerate(part):
        event.flow_row, event.item_row = rows[2 * i], rows[2 * i + 1]
        event.watched, event.arrives, event.moving = rows[2 * i] != NOWHERE, True, False
        event.usual, event.item_events = np.nan, 0
    noted = check_repeats(tables, part, notes, noted)
    noted = check_prices(tables, part, notes, noted)
    noted = check_crowds(tables, part, notes, noted)
    for note in notes[first:noted]:
        note.event += start
    return noted
