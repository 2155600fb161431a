"""Reads a topic's partitions in the order of their records' timestamps."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from operator import length_hint
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stream_gmm.columns.arrays import Ints
from stream_gmm.columns.columnar import Columnar
from stream_gmm.decoding import Records

from .client import BATCH_BYTES, Offsets, Reader
from .reading import NO_RECORDS, RECORD_OVERHEAD_BYTES

HELD_BYTES = 48 << 20
"""Shared out among the partitions. One that has its share is paused."""
PATIENCE_SECONDS = 5
"""How long to wait for a partition that has records and sends none."""
_BACKLOG, _GATHERING_SECONDS = 2000, 0.02
"""With so many records still to fetch, small fetches may gather for so long. Each batch has a fixed
cost, which would otherwise be paid for every few hundred records."""
_TIE_BITS = 20
_TAIL = 64


class MergingReader:
    """Brokers send a backlog a megabyte of one partition at a time, which may be days of it.

    A record is held until every partition that has more to read has sent a later one. A partition
    that is read to its end holds nothing up, so live records pass at once.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.seek({})

    def seek(self, offsets: Offsets) -> None:
        self._reader.seek(offsets)
        self._queues = {partition: _Queue() for partition in sorted(offsets)}
        self._fetched, self._share = dict(offsets), HELD_BYTES // (len(offsets) or 1)
        self._paused: set[int] = set()
        self._silent: set[int] = set()
        self._waited = 0.0
        self._is_outrunning = False
        """Whether the last fetch found little waiting: we read faster than the brokers send."""

    def positions(self) -> Offsets:
        """For each partition, the first offset that `poll` has yet to give."""
        held = {p: int(each.held.offset[0]) for p, each in self._queues.items() if each.bytes}
        return self._fetched | held

    def poll(self, seconds: float, ends: Offsets) -> Records:
        """`ends` says how far the partitions are known to go. None is awaited beyond that."""
        if sum(each.bytes for each in self._queues.values()) > 2 * HELD_BYTES:
            watermark = np.inf  # Large records have overfilled the shares. Memory comes first.
        else:
            self._await(seconds, ends)
            watermark = self._watermark(ends)
        records = self._release(watermark)
        self._pace()
        return records

    def _await(self, seconds: float, ends: Offsets) -> None:
        awaited, started = self._awaited(ends), time.monotonic()
        can_release = not awaited and any(each.bytes for each in self._queues.values())
        if self._is_outrunning and self._unfetched(ends) > _BACKLOG:
            time.sleep(min(seconds, _GATHERING_SECONDS))
        self._fetch(0 if can_release else seconds)
        is_stuck = awaited and awaited == self._awaited(ends)
        self._waited = self._waited + time.monotonic() - started if is_stuck else 0
        if self._waited > PATIENCE_SECONDS:
            self._silent |= awaited

    def _behind(self, ends: Offsets) -> set[int]:
        return {p for p, at in self._fetched.items() if at < ends.get(p, 0)} - self._silent

    def _unfetched(self, ends: Offsets) -> int:
        return sum(ends[partition] - self._fetched[partition] for partition in self._behind(ends))

    def _awaited(self, ends: Offsets) -> set[int]:
        return {each for each in self._behind(ends) if not self._queues[each].bytes}

    def _fetch(self, seconds: float) -> None:
        budget = min(BATCH_BYTES, self._share)
        fetched = _Held.of(self._reader.poll(seconds, budget))
        self._fetched |= self._reader.positions()
        self._is_outrunning = fetched.size.sum() < budget / 4
        for partition in np.bincount(fetched.partition).nonzero()[0].tolist():
            self._queues[partition].add(fetched.take(fetched.partition == partition))
            self._silent.discard(partition)

    def _watermark(self, ends: Offsets) -> float:
        """No record that is yet to come has a key up to this."""
        behind = (self._queues[partition] for partition in self._behind(ends))
        return min((each.keys[-1] if each.bytes else -1 for each in behind), default=np.inf)

    def _release(self, watermark: float) -> Records:
        queues = [each for each in self._queues.values() if each.bytes]
        counts = [int(np.count_nonzero(each.keys <= watermark)) for each in queues]
        if not any(counts):
            return NO_RECORDS
        heads = list(zip(queues, counts, strict=True))
        keys = np.concatenate([each.keys[:count] for each, count in heads])
        sizes = np.concatenate([each.held.size[:count] for each, count in heads])
        order = np.argsort(keys, kind="stable")
        order = order[: 1 + np.searchsorted(np.cumsum(sizes[order]), BATCH_BYTES)]
        sources = np.repeat(np.arange(len(queues)), counts)[order]
        taken = np.bincount(sources, minlength=len(queues)).tolist()
        parts = [each.pop(count) for each, count in zip(queues, taken, strict=True) if count]
        # The rows left out for the batch's size are in no part, so those after them move up.
        places = np.cumsum(np.bincount(order)) - 1
        return _Held.join(parts).take(places[order]).records()

    def _pace(self) -> None:
        full = {
            partition
            for partition, queue in self._queues.items()
            if queue.bytes > (self._share // 2 if partition in self._paused else self._share)
        }
        if full != self._paused:
            self._paused = full
            self._reader.pause(full)


@dataclass(frozen=True, eq=False)
class _Held(Columnar):
    """`Records` with arrays for lists, since NumPy moves objects several times faster."""

    values: NDArray[np.object_]
    keys: NDArray[np.object_]
    timestamps: Ints
    partition: Ints
    offset: Ints
    size: Ints

    @classmethod
    def of(cls, records: Records) -> Self:
        values, keys = (np.fromiter(each, object) for each in (records.values, records.keys))
        size = RECORD_OVERHEAD_BYTES + _lengths(records.values) + _lengths(records.keys)
        return cls(values, keys, records.timestamps, records.partition, records.offset, size)

    def records(self) -> Records:
        numbers = self.timestamps, self.partition, self.offset
        return Records(self.values.tolist(), self.keys.tolist(), *numbers)


class _Queue:
    """One partition's held records, each with the key by which it is merged."""

    def __init__(self) -> None:
        self.held, self.keys, self.bytes = _Held.of(NO_RECORDS), np.zeros(0, np.int64), 0
        self._last_key = 0

    def add(self, fetched: _Held) -> None:
        self.held = _Held.join([self.held, fetched]) if self.bytes else fetched
        self.keys = merge_keys(self.held.timestamps, self._last_key)
        self.bytes += int(fetched.size.sum())

    def pop(self, count: int) -> _Held:
        head, self._last_key = self.held.take(slice(count)), int(self.keys[count - 1])
        self.bytes -= int(head.size.sum())
        # A slice would be a view, and would keep the head's records in memory.
        self.held = self.held.take(np.arange(count, len(self.held)))
        self.keys = self.keys[count:]
        return head


def merge_keys(timestamps: Ints, last_key: int = 0) -> Ints:
    """Rising keys for one partition's records. Equal timestamps take turns with other partitions.

    A record that is late goes with the one before it. So does one that is dated after those that
    follow it, since a wrong clock would otherwise hold up its whole partition.

    >>> merge_keys(np.array([1, 4, 5000, 6, 2, 9])) >> _TIE_BITS
    array([1, 4, 4, 4, 4, 9])
    """
    times = np.minimum(timestamps, 1 << (62 - _TIE_BITS))
    ahead = np.append(times[:-1] > times[1:], False)
    if len(times) > _TAIL:
        ahead[:-_TAIL] |= times[:-_TAIL] > np.sort(times[-_TAIL:])[_TAIL * 3 // 4]
    keys = np.where(ahead, 0, times) << _TIE_BITS
    if last_key >> _TIE_BITS <= times[-1]:
        keys[0] = max(keys[0], last_key + 1)
    steps = np.arange(len(keys))
    return np.maximum.accumulate(np.maximum(keys, 0) - steps) + steps


def _lengths(cells: Sequence[bytes | None]) -> Ints:
    return np.fromiter(map(length_hint, cells), np.int64, len(cells))
