"""One bounded table of running statistics, for flows, items, habits, cards and devices alike."""

from typing import Any, NamedTuple

import numpy as np

from ..columns.arrays import Bools, Ints, Keys, Rows, State
from ..columns.conforming import conform
from ..columns.index import NOWHERE, KeyIndex
from ..columns.packed import Packed, in_blocks
from .parameters import LARGEST_BLOCK

_EVICTED_AT_ONCE = 1 / 16


class Lookup(NamedTuple):
    """For each event, the record `records[rows[i]]`, which a kernel reads and then updates."""

    records: Rows
    rows: Ints


def copies(records: Rows, rows: Ints) -> Lookup:
    """A private record for each event, all zero for `NOWHERE`, so that nothing is learned."""
    known = np.flatnonzero(rows != NOWHERE)
    private = records.take(rows) if len(known) == len(rows) else np.zeros(len(rows), records.dtype)
    if 0 < len(known) < len(rows):
        private[known] = records.take(rows[known])
    return Lookup(private, np.arange(len(rows)))


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


class KeyedTable:
    """A new key's record is all zero.

    The longest idle keys are evicted between blocks only, and idleness is counted in blocks. So
    what is forgotten depends neither on batches nor on timestamps.
    """

    def __init__(self, dtype: np.dtype[Any], capacity: int) -> None:
        self._capacity = capacity
        self._index = KeyIndex(capacity + LARGEST_BLOCK)
        self._records: Rows = np.zeros(0, dtype)
        self._used = np.zeros(0, np.int32)
        self._block = 0

    def __len__(self) -> int:
        return len(self._index)

    @property
    def keys(self) -> Keys:
        return self._index.keys

    @property
    def records(self) -> Rows:
        return self._records[: len(self)]

    def find(self, keys: Keys) -> Ints:
        return self._index.find(keys)

    def lacks(self, keys: Keys) -> Bools:
        return np.asarray(self.find(keys) == NOWHERE)

    def look_up(self, keys: Keys, learn: bool = True) -> Lookup:
        """It takes a block's new keys at most. Without `learn`, the table stays as it is."""
        if not learn:
            return copies(self._records, self._index.find(keys))
        rows = self._add(keys)
        self._used[rows] = self._block
        return Lookup(self._records, rows)

    def end_block(self) -> None:
        self._block += 1
        self._evict()

    def keep(self, kept: Bools) -> None:
        self._index.remove(~kept, (self._records, self._used))

    def _add(self, keys: Keys) -> Ints:
        room = self._capacity + LARGEST_BLOCK - len(self)
        if len(keys) > room and np.count_nonzero(self.lacks(keys)) > room:
            self._evict()  # Keys from outside the stream have taken the block's room.
        rows = self._index.add(keys)
        if len(self) > len(self._records):
            self._grow()
        return rows

    def _grow(self) -> None:
        """By steps that end at the capacity, so that at most an eighth of it is ever copied."""
        size = self._capacity + LARGEST_BLOCK
        while size // 8 >= len(self):
            size //= 8
        old = self._records, self._used
        # Zeroed pages cost nothing until they are touched.
        self._records, self._used = (np.zeros(size, each.dtype) for each in old)
        self._records[: len(old[0])], self._used[: len(old[1])] = old

    def _evict(self) -> None:
        if len(self) > self._capacity:
            self.keep(self._newest(self._capacity * (1 - _EVICTED_AT_ONCE)))

    def _newest(self, count: float) -> Bools:
        """Ties are broken by key, since rows may be in another order after a restart."""
        used = self._used[: len(self)]
        if count >= len(used):
            return np.ones(len(used), np.bool_)
        oldest = np.partition(used, len(used) - int(count))[len(used) - int(count)]
        chosen, tied = used > oldest, np.flatnonzero(used == oldest)
        chosen[tied[np.argsort(self.keys[tied])[: int(count) - np.count_nonzero(chosen)]]] = True
        return np.asarray(chosen)

    def last_used(self, count: int) -> State:
        """As `state`, for so many rows at most, and with plain arrays."""
        rows = np.flatnonzero(self._newest(count))
        return {
            "keys": self.keys[rows],
            "records": self._records.take(rows),
            "idle": self._block - self._used[rows],
        }

    def state(self) -> State:
        return {
            "keys": self.keys.copy(),
            "records": Packed.of(self.records),
            "idle": Packed.of(self._block - self._used[: len(self)]),
        }

    def absorb(self, state: State, chosen: Bools | None = None) -> None:
        """Take in saved rows, all or the chosen ones, in place of any that have their keys."""
        columns = (in_blocks(state[name], chosen) for name in ("keys", "records", "idle"))
        for keys, records, idle in zip(*columns, strict=True):
            rows = self._add(keys)
            self._records.put(rows, conform(records, self._records))
            self._used[rows] = self._block - idle
