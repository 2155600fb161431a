"""One bounded table of players, in which each part of the engine keeps its own columns."""

import logging
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ..columns.arrays import Ints, Keys, Rows, State
from ..columns.compiled import AHEAD, compiled, prefetch
from ..columns.conforming import conform
from ..columns.index import NOWHERE, KeyIndex, among, first_places
from ..columns.packed import Packed, in_blocks
from ..columns.pages import untouched_zeros
from ..events.batch import EventBatch
from ..events.overlap import UNPLACED

_log = logging.getLogger(__name__)

_PRESENCE = np.dtype([("seen", np.int64), ("partition", np.int32)])
_EVICTED_AT_ONCE = 1 / 64


class PlayerTable:
    """Players fill rows 0 to `len(self) - 1`, and a new player's records are all zero.

    When the table is full the longest idle players make room, and others move into their rows,
    so a row number holds only until the next batch. Idleness is counted in events, which no
    wrong timestamp can upset.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._index = KeyIndex(capacity)
        self._columns: dict[str, Rows] = {}
        self._events = 0
        self.evictions = 0
        self.partition_changes = 0
        self.counts_unplaced = True
        """Imported players are *unplaced* until they come on a partition. Every worker holds
        them, so only one may count them."""
        self._columns["id"] = np.zeros(0, np.dtypes.StringDType())
        self.add_column("presence", _PRESENCE)

    def add_column(self, name: str, dtype: np.dtype[Any]) -> None:
        self._columns[name] = untouched_zeros(self._capacity, dtype)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, column: str) -> Rows:
        """A writable view of every player's record in that column."""
        return self._columns[column][: len(self._index)]

    @property
    def keys(self) -> Keys:
        """The hash of each row's player id."""
        return self._index.keys

    def rows_of(self, keys: Keys) -> Ints:
        """Each player's row, or `NOWHERE`."""
        return self._index.find(keys)

    @property
    def counted(self) -> int:
        return len(self) if self.counts_unplaced else len(self.counted_rows())

    def counted_rows(self) -> Ints:
        """The rows of the players that this worker reports on."""
        return np.flatnonzero(self.counts_unplaced | (self["presence"]["partition"] != UNPLACED))

    def unplaced(self) -> Keys:
        return np.asarray(self.keys[self["presence"]["partition"] == UNPLACED])

    def admit(self, events: EventBatch) -> Iterator[tuple[EventBatch, Ints]]:
        """Yield the events with their players' rows, in parts where players must be evicted."""
        while True:
            known, keys = len(self._index), events.player.keys
            rows = self._index.add(keys)
            self.partition_changes += _mark_present(
                self._columns["presence"], rows, events.partition, self._events
            )
            self._events += len(rows)
            if len(self._index) > known:
                self._make_room_for_ids()
                self["id"][known:] = list(events.player.take(first_places(rows, known)))
            if len(rows):
                yield events if len(rows) == len(keys) else events.take(slice(len(rows))), rows
            if len(rows) == len(keys):
                return
            events = events.take(slice(len(rows), None))
            self._evict()

    def _make_room_for_ids(self) -> None:
        """This column grows with use, because freeing a column of text visits every row."""
        ids = self._columns["id"]
        if len(ids) < len(self):
            size = min(max(len(self), 2 * len(ids)), self._capacity)
            self._columns["id"] = np.zeros(size, ids.dtype)
            self._columns["id"][: len(ids)] = ids

    def _evict(self) -> None:
        count = max(1, int(len(self) * _EVICTED_AT_ONCE))
        idle = np.zeros(len(self), np.bool_)
        idle[np.argpartition(self["presence"]["seen"], count - 1)[:count]] = True
        self._index.remove(idle, self._columns.values())
        self.evictions += count

    def forget(self, keys: Keys) -> None:
        self._index.remove(among(self.keys, keys), self._columns.values())

    def state(self) -> State:
        packed = {name: Packed.of(self[name]) for name in self._columns if name != "presence"}
        return {
            "keys": self.keys.copy(),
            "columns": {"presence": self["presence"].copy(), **packed},
            "events": self._events,
            "evictions": self.evictions,
            "partition_changes": self.partition_changes,
        }

    def absorb(self, state: State, partitions: Collection[int] | None) -> Keys:
        """Take in saved players: all, or the unplaced and those last seen on these partitions.

        Give the keys of those taken. A column that was not saved starts at zero.
        """
        presence = state["columns"]["presence"]
        chosen = self._index.find(state["keys"]) == NOWHERE
        if partitions is not None:
            chosen &= np.isin(presence["partition"], [UNPLACED, *partitions])
        surplus = max(0, len(self) + int(np.count_nonzero(chosen)) - self._capacity)
        if surplus:
            _log.warning(
                "dropped the longest idle players, since there are more than players.max_players",
                extra={"dropped": surplus, "max_players": self._capacity},
            )
            places = np.flatnonzero(chosen)
            chosen[places[np.argsort(presence["seen"][places])[:surplus]]] = False
        known = len(self)
        self._index.add(state["keys"][chosen])
        self._make_room_for_ids()
        for name, column in state["columns"].items():
            if name in self._columns:
                _fill(self[name][known:], in_blocks(column, chosen))
        # Line the two event counts up at their ends, so that idleness stays comparable.
        events = max(self._events, state["events"])
        self["presence"]["seen"][:known] += events - self._events
        self["presence"]["seen"][known:] += events - state["events"]
        self._events = events
        self.evictions = max(self.evictions, state["evictions"]) + surplus
        self.partition_changes = max(self.partition_changes, state["partition_changes"])
        return self.keys[known:].copy()


def _fill(column: Rows, blocks: Iterator[Rows]) -> None:
    """Fill a column of zeros. Blocks of zeros are skipped, so an unused column takes no memory."""
    for rows in blocks:
        rows = conform(rows, column)
        if rows.dtype.hasobject or rows.view(np.uint8).any():
            column[: len(rows)] = rows
        column = column[len(rows) :]


def placed_in(keys: Keys, presence: Rows) -> Keys:
    """Of saved players, those who have been seen on the topic."""
    return np.asarray(keys[presence["partition"] != UNPLACED])


@compiled
def _mark_present(presence: Rows, rows: Ints, partitions: Ints, before: int) -> int:
    """Note where and when each player was seen; count those who changed partition."""
    partition_changes = 0
    for i in range(len(rows)):
        prefetch(presence, rows[min(i + AHEAD, len(rows) - 1)])
        player = presence[rows[i]]
        partition_changes += player.seen > 0 and player.partition not in (partitions[i], UNPLACED)
        player.seen = before + i + 1
        player.partition = partitions[i]
    return partition_changes
