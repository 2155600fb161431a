"""A hash index that numbers 64-bit keys in order of arrival."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Ints, Keys, Rows
from .compiled import AHEAD, compiled, prefetch
from .pages import untouched_zeros

NOWHERE = -1

_AT_ONCE = 65_536
_CACHED = 2**15
"""An index with this many buckets stays in the processor's cache."""
_CHEAP_BUCKETS = 2**20 - 1
"""So many take little memory, and are kept sparse. A larger index is up to half full."""

Index: TypeAlias = tuple[NDArray[np.uint32], Keys, Ints]
"""A `KeyIndex` as kernels take it: its buckets, its keys, and their number in an array of one."""


class KeyIndex:
    """Up to `capacity` distinct keys, each at a row from 0 to `len(self) - 1`.

    >>> KeyIndex(capacity=2).add(np.array([7, 9, 7, 4, 7], np.uint64))
    array([0, 1, 0])
    """

    def __init__(self, capacity: int) -> None:
        self._buckets, self._keys = np.zeros(2, np.uint32), untouched_zeros(capacity, np.uint64)
        self._size = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return self._size.item()

    @property
    def keys(self) -> Keys:
        return self._keys[: len(self)]

    def add(self, keys: Keys) -> Ints:
        """Give each key's row, adding new keys. Stop before the first that finds no room."""
        rows = np.empty(len(keys), np.int64)
        done = probe(self.with_room_for(len(keys)), keys, True, rows)
        return rows if done == len(keys) else rows[:done]

    def find(self, keys: Keys) -> Ints:
        """Give each key's row, or `NOWHERE`."""
        rows = np.empty(len(keys), np.int64)
        probe((self._buckets, self._keys, self._size), keys, False, rows)
        return rows

    def with_room_for(self, count: int) -> Index:
        """Buckets grow with use, so that a small index stays in the processor's cache."""
        size = self._size.item() + count
        if 2 * size > len(self._buckets) < 2 * len(self._keys):
            size = min(size, len(self._keys))
            sparse = min(8 * size, 3 * len(self._keys), _CHEAP_BUCKETS)
            self._buckets = untouched_zeros(1 << max(2 * size - 1, sparse).bit_length(), np.uint32)
            known, self._size[0] = self.keys, 0
            for start in range(0, len(known), _AT_ONCE):
                self.add(known[start : start + _AT_ONCE])
        return self._buckets, self._keys, self._size

    def remove(self, leaving: Bools, columns: Iterable[Rows]) -> None:
        """Remove these rows. The last rows take their places, here and in the given columns."""
        size = len(self) - int(np.count_nonzero(leaving))
        if size == len(self):
            return
        vacated, moving = np.flatnonzero(leaving[:size]), size + np.flatnonzero(~leaving[size:])
        for column in (self._keys, *columns):
            column[vacated] = column[moving]
            column[size : len(self)] = np.zeros(1, column.dtype)
        self.reset(self._keys[:size])

    def reset(self, keys: Keys) -> None:
        """Hold these keys alone, in this order."""
        self._buckets[:] = self._size[0] = 0
        self.add(np.ascontiguousarray(keys))


def among(keys: Keys, others: Keys) -> Bools:
    """As `np.isin`, in a fraction of its time and memory."""
    index, found = KeyIndex(len(others)), np.zeros(len(keys), np.bool_)
    index.add(np.ascontiguousarray(others))
    for start in range(0, len(keys), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        found[part] = index.find(np.ascontiguousarray(keys[part])) != NOWHERE
    return found


@compiled
def probe(index: Index, keys: Keys, add: bool, rows: Ints) -> int:
    """Fill in the rows of the keys by linear probing, and say for how many there was room.

    A bucket is 0 while it is free. Its low bits hold a row plus one. The others hold the top bits
    of that row's key, so that a probe seldom has to fetch a key that is not the one sought.
    """
    buckets, known, size = index
    mask, one = np.uint64(len(buckets) - 1), np.uint64(1)
    for i, key in enumerate(keys):
        if len(buckets) > _CACHED and i + 2 * AHEAD < len(keys):
            prefetch(buckets, np.int64(keys[i + 2 * AHEAD] & mask))
            prefetch(known, np.int64(buckets[keys[i + AHEAD] & mask] & mask) - 1)
        bucket, tag = key & mask, (key >> np.uint64(32)) & ~mask
        entry = np.uint64(buckets[bucket])
        while entry and (entry & ~mask != tag or known[(entry & mask) - one] != key):
            bucket = (bucket + one) & mask
            entry = np.uint64(buckets[bucket])
        if add and not entry:
            if size[0] == len(known):
                return i
            known[size[0]] = key
            size[0] += 1
            entry = tag | np.uint64(size[0])
            buckets[bucket] = entry
        rows[i] = np.int64(entry & mask) - 1
    return len(keys)


@compiled
def first_places(rows: Ints, known: int) -> Ints:
    """Where each key first comes that `add` found new, if the index held `known` before.

    >>> first_places(np.array([0, 2, 1, 2, 3]), 2)
    array([1, 4])
    """
    places, count = np.empty(len(rows), np.int64), 0
    for i in range(len(rows)):
        places[count] = i
        count += rows[i] == known + count
    return places[:count]
