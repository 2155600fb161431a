"""A hash index that numbers 64-bit keys in order of arrival."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Ints, Keys
from .compiled import AHEAD, compiled, prefetch

NOWHERE = -1

_CACHED = 10_000
"""An index of this many keys stays in the processor's cache."""


class KeyIndex:
    """Up to `capacity` distinct keys, each at a row from 0 to `len(self) - 1`.

    >>> KeyIndex(capacity=2).add(np.array([7, 9, 7, 4, 7], np.uint64))
    array([0, 1, 0])
    """

    def __init__(self, capacity: int) -> None:
        self._keys = np.zeros(capacity, np.uint64)
        self._size = 0
        self._buckets = np.zeros(2, np.int32)

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> Keys:
        return self._keys[: self._size]

    def add(self, keys: Keys) -> Ints:
        """Give each key's row, adding new keys. Stop before the first that finds no room."""
        needed = 3 * min(self._size + len(keys), len(self._keys))
        if needed > len(self._buckets):
            # Sized by use, not by capacity, so that a small index stays in the processor's cache.
            known, self._size = self.keys.copy(), 0
            roomy = min(2 * needed, 3 * len(self._keys))
            self._buckets = np.zeros(1 << roomy.bit_length(), np.int32)
            self._probe(known, add=True)
        return self._probe(keys, add=True)

    def find(self, keys: Keys) -> Ints:
        """Give each key's row, or `NOWHERE`."""
        return self._probe(keys, add=False)

    def reset(self, keys: Keys) -> None:
        """Hold these keys alone, in this order."""
        self._buckets[:] = 0
        self._size = 0
        self.add(keys.copy())

    def _probe(self, keys: Keys, add: bool) -> Ints:
        rows = np.empty(len(keys), np.int64)
        done, self._size = _probe(self._buckets, self._keys, self._size, keys, add, rows)
        return rows[:done]


@compiled
def _probe(
    buckets: NDArray[np.int32], known: Keys, size: int, keys: Keys, add: bool, rows: Ints
) -> tuple[int, int]:
    """Linear probing. A bucket holds a row plus one, or 0 while it is free."""
    mask = len(buckets) - 1
    for i in range(len(keys)):
        if size > _CACHED and i + 2 * AHEAD < len(keys):
            prefetch(buckets, np.int64(keys[i + 2 * AHEAD]) & mask)
            prefetch(known, buckets[np.int64(keys[i + AHEAD]) & mask] - 1)
        bucket = np.int64(keys[i]) & mask
        while buckets[bucket] and known[buckets[bucket] - 1] != keys[i]:
            bucket = (bucket + 1) & mask
        if add and not buckets[bucket]:
            if size == len(known):
                return i, size
            known[size] = keys[i]
            size += 1
            buckets[bucket] = size
        rows[i] = buckets[bucket] - 1
    return len(keys), size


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
