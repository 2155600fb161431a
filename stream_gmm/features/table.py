"""One bounded table of running statistics, for flows, items, habits, cards and devices alike."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Ints, Keys, Rows, State
from ..columns.compiled import compiled
from ..columns.conforming import conform
from ..columns.index import NOWHERE, Index, KeyIndex, probe
from ..columns.packed import Packed, in_blocks
from ..columns.pages import untouched_zeros
from .parameters import LARGEST_BLOCK

_EVICTED_AT_ONCE = 1 / 16


class Lookup(NamedTuple):
    """For each event, the record `records[rows[i]]`, which a kernel reads and then updates."""

    records: Rows
    rows: Ints


Table: TypeAlias = tuple[Index, Rows, NDArray[np.int32], int]
"""A `KeyedTable` as kernels take it: with its records, the block in which each was last used, and
the present block."""


@compiled
def copies(records: Rows, rows: Ints) -> Lookup:
    """A private record for each event, all zero for `NOWHERE`, so that nothing is learned."""
    private = np.zeros(len(rows), records.dtype)
    for i, row in enumerate(rows):
        if row != NOWHERE:
            private[i] = records[row]
    return Lookup(private, np.arange(len(rows)))


@compiled
def look_up(table: Table, keys: Keys, learn: bool) -> Lookup:
    """As `KeyedTable.look_up`, for a kernel."""
    index, records, used, block = table
    rows = np.empty(len(keys), np.int64)
    _find_rows(index, used, block, keys, learn, rows)
    return Lookup(records, rows) if learn else copies(records, rows)


@compiled
def _find_rows(
    index: Index, used: NDArray[np.int32], block: int, keys: Keys, learn: bool, rows: Ints
) -> None:
    if probe(index, keys, learn, rows) < len(keys):
        raise ValueError("a table takes a block's new keys at most")
    if learn:
        for row in rows:
            used[row] = block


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
        """Add the keys that are new. Without `learn`, the table stays as it is."""
        index, records, used, block = self.with_room_for(len(keys) if learn else 0)
        rows = np.empty(len(keys), np.int64)
        _find_rows(index, used, block, keys, learn, rows)
        return Lookup(records, rows) if learn else copies(records, rows)

    def with_room_for(self, count: int) -> Table:
        if len(self._index) + count > len(self._used):
            self._grow(count)
        return self._index.with_room_for(count), self._records, self._used, self._block

    def end_block(self) -> None:
        self._block += 1
        self._evict()

    def keep(self, kept: Bools) -> None:
        self._index.remove(~kept, (self._records, self._used))

    def _grow(self, count: int) -> None:
        """By steps that end at the capacity, so that at most an eighth of it is ever copied."""
        size = self._capacity + LARGEST_BLOCK
        if len(self) + count > size:
            self._evict()  # Keys from outside the stream have taken the block's room.
        while size // 8 >= len(self) + count:
            size //= 8
        if size <= len(self._used):
            return
        old = self._records, self._used
        self._records, self._used = (untouched_zeros(size, each.dtype) for each in old)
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
        if not len(self):  # Make room once, and not by steps.
            count = len(state["keys"]) if chosen is None else int(np.count_nonzero(chosen))
            self.with_room_for(min(count, self._capacity))
        columns = (in_blocks(state[name], chosen) for name in ("keys", "records", "idle"))
        for keys, records, idle in zip(*columns, strict=True):
            ours, rows = self.look_up(keys)
            ours.put(rows, conform(records, ours))
            self._used[rows] = self._block - idle
