"""The table of series, its bounds, and what workers tell each other of it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...columns.arrays import Bools, Keys, Rows, State
from ...columns.index import NOWHERE, KeyIndex
from ...columns.keys import belong_to
from ...detection.exemptions import Exemptions
from ...events.batch import EventBatch
from ...events.durations import HOUR
from ...settings import Settings
from ..parameters import ALLOWANCE, MAX_SERIES
from . import evidence, tables
from .distribution import DISTRIBUTION
from .rhythm import RHYTHM
from .scanning import scan
from .tables import ALL_EVENTS, CROWD, PARTITIONS, Tables
from .watermark import WATERMARK

_PRUNED_EVERY = 1 << 16
"""In events. A full table then drops its quietest eighth."""
_MOST_NOTES = 4
"""For one event: its amount, its repeats, and a crowd on its item and on its flow."""
_MOST_REPORTED = 100
_NOBODY = np.zeros(0, np.bool_)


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
        self._has_exemptions = bool(self._muted or self._unlearned)
        self._index = KeyIndex(MAX_SERIES)
        self._index.add(np.zeros(1, np.uint64))
        self._tables = Tables(
            np.zeros((MAX_SERIES, 2), DISTRIBUTION),
            np.zeros((MAX_SERIES, CROWD + 1), evidence.CUSUM),
            np.zeros(MAX_SERIES, RHYTHM),
            np.zeros(tables.VISITS, tables.VISIT),
            np.zeros(tables.MARKS, tables.MARK),
        )
        self._stream = stream = np.zeros(1, tables.STREAM)
        stream["has_players"] = bool(settings.events.player)
        stream["has_times"] = bool(settings.events.time)
        self._state = self._tables, self._index.with_room_for(MAX_SERIES), stream
        # Only the pages that are written take memory.
        self._found = (
            np.empty(_PRUNED_EVERY, tables.READING),
            np.empty(_MOST_NOTES * _PRUNED_EVERY + 1, tables.NOTE),
        )

    @property
    def now(self) -> float:
        """The stream's time, which no wrong timestamp moves."""
        return float(self._stream["now"].item())

    @property
    def _partitions(self) -> Rows:
        return self._stream["partitions"].reshape(PARTITIONS)

    @property
    def first_partition(self) -> int:
        """It tells this worker from the others."""
        return int(self._partitions.argmax())

    def observe(self, events: EventBatch, flagged: Bools) -> Iterator[tuple[Rows, Rows]]:
        """Give the `READING` of each event that is needed or is a gift, and the `NOTE`s.

        They come in parts, each of which is overwritten by the next.
        """
        what = (
            events.type.keys, events.currency.keys, events.item.keys, events.counterparty.keys,
            events.amount, events.dollars, events.quantity,
        )  # fmt: skip
        muted = unlearned = _NOBODY
        if self._has_exemptions:
            muted, unlearned = self._muted.spare(events), self._unlearned.spare(events)
        who = (
            events.player.keys, events.time, events.record_time, events.partition,
            flagged, muted, unlearned,
        )  # fmt: skip
        start, size = 0, len(flagged)
        while start < size:
            # Stop wherever the table may be pruned, so that batches do not matter.
            due = start + _PRUNED_EVERY - self._stream["events"].item() % _PRUNED_EVERY
            stop = due if due < size else size
            kept, noted = scan(self._state, what, who, start, stop, self._found)
            if kept:
                yield self._found[0][:kept], self._found[1][:noted]
            if stop == due and len(self._index) == MAX_SERIES:
                self._prune()
            start = stop

    def _prune(self) -> None:
        distributions, cusums, rhythms = self._tables[:3]
        idle = rhythms["hour"].max() - rhythms["hour"]
        activity = distributions["mass"].max(axis=1) / (1 + idle / 24)
        activity[ALL_EVENTS] = np.inf
        kept = np.sort(np.argsort(-activity, kind="stable")[: MAX_SERIES * 7 // 8])
        for table in (distributions, cusums, rhythms):
            # As bytes, because NumPy copies structured rows field by field.
            records = table.view(np.uint8).reshape(MAX_SERIES, -1)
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
            "events": self._stream["events"].item(),
            **{
                name: {field: table[field].copy() for field in table.dtype.names or ()}
                for name, table in zip(Tables._fields, used, strict=True)
            },
        }

    def restore(self, state: State) -> None:
        """Baselines are shares, or counts for each partition, so any worker's serve any other."""
        self._index.reset(state["series"])
        self._stream["events"] = state["events"]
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
