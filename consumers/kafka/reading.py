"""Batches of records: making them, cutting them, and reading a stretch of a topic."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.decoding import Records

from .client import BrokerError, Offsets, Reader

RECORD_OVERHEAD_BYTES = 200
"""What Python's objects add to a record's own bytes."""
_SCHEMA_HEADER = "__value_schema_id"
_LONGEST_STEP = 64
"""The most records to ask for at once. Each may turn out to be a megabyte."""

_Record = TypeVar("_Record")


def records_of(
    values: Iterable[bytes | None], keys: Iterable[bytes | None], *numbers: Iterable[int]
) -> Records:
    """The numbers are the timestamps, partitions and offsets."""
    return Records(list(values), list(keys), *(np.fromiter(each, np.int64) for each in numbers))


NO_RECORDS = records_of((), (), (), (), ())


def with_schema_ids(
    records: Records, headers: Iterable[Iterable[tuple[str, Any]] | None]
) -> Records:
    """Put each schema id that is in a header in front of its value, where others have theirs."""
    if not any(headers := list(headers)):
        return records
    values = list(records.values)
    for index, found in enumerate(headers):
        if found and (schema_id := dict(found).get(_SCHEMA_HEADER)) and values[index] is not None:
            values[index] = schema_id + values[index]
    return replace(records, values=values)


def take(records: Records, rows: Ints | slice) -> Records:
    def column(cells: Any) -> Any:
        if isinstance(cells, list) and not isinstance(rows, slice):
            return list(map(cells.__getitem__, rows.tolist()))
        return cells[rows]

    return Records(*map(column, vars(records).values()))


def select(records: Records, chosen: Bools) -> Records:
    return records if chosen.all() else take(records, np.flatnonzero(chosen))


def within_budget(
    fetch: Callable[[int, float], list[_Record]],
    size: Callable[[list[_Record]], int],
    seconds: float,
    budget: int,
    count: int,
) -> list[_Record]:
    """The libraries count records and not bytes, so ask for a few at a time and weigh them.

    Only the first call to `fetch` may wait, and it asks for `count` records.
    """
    records: list[_Record] = []
    while count > 0:
        step = fetch(count, 0 if records else seconds)
        records += step
        if len(step) < count:
            break
        weight = size(step) + count * RECORD_OVERHEAD_BYTES
        budget -= weight
        count = min(_LONGEST_STEP, budget * count // weight)
    return records


def last_of_each(partitions: Ints) -> dict[int, int]:
    """For each partition, the index of its last row."""
    last = np.full(partitions.max(initial=0) + 1, -1)
    np.maximum.at(last, partitions, np.arange(len(partitions)))
    return {partition: index for partition, index in enumerate(last.tolist()) if index >= 0}


class Stall:
    """Fails a read that has had no records for too long."""

    def __init__(self, topic: str, seconds: float = 10) -> None:
        self._topic, self._seconds, self._since = topic, seconds, time.monotonic()

    def check(self, has_records: bool) -> None:
        if has_records:
            self._since = time.monotonic()
        elif time.monotonic() - self._since > self._seconds:
            raise BrokerError(f"no records of {self._topic!r} came for {self._seconds} seconds")


def read_span(reader: Reader, topic: str, starts: Offsets, ends: Offsets) -> Iterator[Records]:
    """The records from `starts` up to `ends`, which the topic must have reached already."""
    waiting = {partition: start for partition, start in starts.items() if start < ends[partition]}
    if not waiting:
        return
    reader.seek(waiting)
    limits = np.array([ends.get(partition, 0) for partition in range(max(waiting) + 1)])
    stall = Stall(topic)
    while waiting:
        records = reader.poll(0.2)
        yield select(records, records.offset < limits[records.partition])
        stall.check(len(records) > 0)
        positions = waiting | reader.positions()
        waiting = {p: positions[p] for p in waiting if positions[p] < ends[p]}
