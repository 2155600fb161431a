"""The table of series, its bounds, and what workers tell each other of it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys, Rows, State
from ...columns.index import NOWHERE, KeyIndex
from ...columns.keys import belong_to
from ...detection.exemptions import Exemptions
from ...events.batch import EventBatch
from ...events.durations import HOUR
from ...settings import Settings
from ..parameters import ALLOWANCE, MAX_SERIES
from . import evidence
from .distribution import DISTRIBUTION
from .rhythm import RHYTHM
from .series import series_of
from .tables import CROWD, MARK, MARKS, NOTE, PARTITIONS, STREAM, VISIT, VISITS, Columns, Tables
from .watching import watch

_PRUNED_EVERY = 1 << 16
"""In events. A full table then drops its quietest eighth."""
_MOST_NOTES = 4
"""For one event: its amount, its repeats, and a crowd on its item and on its flow."""
_MOST_REPORTED = 100


class Observation(NamedTuple):
    series: Keys
    """Shape (events, 2): the key of each event's flow, and of its item or else its flow again."""
    usual: Floats
    """The usual amount in each event's flow."""
    moving: Bools
    """Whether the event's item has an open movement."""
    notes: Rows
    """A `NOTE` for each event that takes part in a movement, or may be the start of one."""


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
        self._has_players = bool(settings.events.player)
        self._index = KeyIndex(MAX_SERIES)
        self._index.add(np.zeros(1, np.uint64))
        self._tables = Tables(
            np.zeros((MAX_SERIES, 2), DISTRIBUTION),
            np.zeros((MAX_SERIES, CROWD + 1), evidence.WATCH),
            np.zeros(MAX_SERIES, RHYTHM),
            np.zeros(VISITS, VISIT),
            np.zeros(MARKS, MARK),
        )
        self._partitions = np.zeros(PARTITIONS, np.bool_)
        self._events = 0

    @property
    def first_partition(self) -> int:
        """It tells this worker from the others."""
        return int(self._partitions.argmax())

    def observe(self, events: EventBatch, now: Floats) -> Observation:
        """`now` is the stream's time at each event, which no wrong timestamp moves."""
        size = len(events)
        series, prices = series_of(events)
        players = events.player.keys
        if not self._has_players:
            players = (self._events + np.arange(size)).astype(np.uint64) << np.uint64(24)
        columns: list[Any] = [players, events.time, now, prices, events.partition]
        columns += [self._muted.spare(events), self._unlearned.spare(events)]
        seen = Observation(
            series, np.empty(size), np.empty(size, np.bool_), np.empty(_MOST_NOTES * size + 1, NOTE)
        )
        noted = 0
        for part in self._parts(size):
            each = Columns(series[part], self._rows(series[part]), *(c[part] for c in columns))
            notes = seen.notes[noted:]
            count = watch(
                self._tables, each, self._partitions, notes, seen.usual[part], seen.moving[part]
            )
            if part.start:
                notes["event"][:count] += part.start
            noted += count
        return seen._replace(notes=seen.notes[:noted])

    def _parts(self, size: int) -> Iterator[slice]:
        """Cut a batch wherever the table may be pruned, so that batches do not matter."""
        start = 0
        while start < size:
            length = min(size - start, _PRUNED_EVERY - self._events % _PRUNED_EVERY)
            yield slice(start, start + length)
            start, self._events = start + length, self._events + length
            if self._events % _PRUNED_EVERY == 0 and len(self._index) == MAX_SERIES:
                self._prune()

    def _rows(self, series: Keys) -> Ints:
        keys = series.ravel()
        rows = self._index.add(keys)
        if len(rows) < len(keys):
            rows = np.concatenate([rows, self._index.find(keys[len(rows) :])])
            # An item that finds no room counts towards its flow alone.
            rows[1::2] = np.where(rows[1::2] == NOWHERE, rows[::2], rows[1::2])
        return rows.reshape(-1, 2)

    def _prune(self) -> None:
        distributions, watches, rhythms = self._tables[:3]
        idle = rhythms["hour"].max() - rhythms["hour"]
        worth = distributions["mass"].max(axis=1) / (1 + idle / 24)
        worth[STREAM] = np.inf
        kept = np.sort(np.argsort(-worth, kind="stable")[: MAX_SERIES * 7 // 8])
        for table in (distributions, watches, rhythms):
            records = table.view(np.uint8)  # NumPy copies structured rows field by field.
            records = records.reshape(MAX_SERIES, -1)
            records[: len(kept)], records[len(kept) :] = records[kept], 0
        self._index.reset(self._index.keys[kept])

    def signals(self, now: float) -> list[Signal]:
        """The open movements and the strongest suspicions, for the other workers."""
        watches = self._tables.watches[: len(self._index)]
        score, players, latest = (
            np.take_along_axis(watches[name], watches["level"][..., None], 2)[..., 0]
            for name in ("score", "players", "latest")
        )
        strength = np.where(now - latest < 3 * HOUR, score + 100 * watches["open"], 0)
        strongest = np.argsort(-strength, axis=None, kind="stable")[:_MOST_REPORTED]
        return [
            Signal(
                int(self._index.keys[at[0]]),
                int(at[1]),
                int(watches["level"][at]),
                float(watches["opened"][at] * watches["open"][at]),
                float(score[at]),
                int(players[at]),
            )
            for at in zip(*np.unravel_index(strongest, strength.shape), strict=True)
            if strength[at] > ALLOWANCE
        ]

    def hear(self, signals: Iterable[Signal], now: float) -> None:
        """Add the other workers' evidence to this one's, and open what they have opened."""
        watches = self._tables.watches[: len(self._index)]
        watches["peer_score"], watches["peer_players"] = 0, 0
        for signal in signals:
            row = self._index.find(np.array([signal.series], np.uint64))[0]
            if row == NOWHERE:
                continue
            state = watches[row, signal.measure]
            if not signal.opened:
                state["peer_score"] += signal.score - ALLOWANCE
                state["peer_players"] += signal.players
            elif not state["open"] and signal.opened > state["ended"]:
                evidence.begin(state, signal.level, now)
                state["opened"] = state["since"][signal.level] = signal.opened

    def forget(self, players: Keys) -> None:
        for cache in self._tables[3:]:
            cache[belong_to(cache["key"], players)] = 0

    def state(self) -> State:
        used = [table[: len(self._index)] for table in self._tables[:3]]
        used += [cache.take(np.flatnonzero(cache["key"])) for cache in self._tables[3:]]
        return {
            "series": self._index.keys.copy(),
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
        for name, table in self._tables._asdict().items():
            saved = state[name]
            rows = saved["key"] % len(table) if "key" in saved else slice(len(self._index))
            for field, column in saved.items():
                table[field][rows] = column

    def absorb(self, state: State, partitions: Collection[int] | None) -> None:
        held = state["partitions"]
        if partitions is not None:
            held = np.intersect1d(held, np.array(list(partitions), int) % PARTITIONS)
        self._partitions[held] = True
