"""Batches of records: making them, cutting them, and reading a stretch of a topic."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.decoding import Records

from .client import BrokerError, Offsets, Reader

RECORD_OVERHEAD_BYTES = 200
"""What Python's objects add to a record's own bytes."""
_SCHEMA_HEADER = "__value_schema_id"
_PATIENCE_SECONDS = 10
_LONGEST_STEP = 128
"""So many records of Kafka's default greatest size may be held at once, should they come."""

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
    """A header has the form that an id has in front of a value, so two framings become one."""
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


def joined(parts: Sequence[Records]) -> Records:
    def column(cells: Sequence[Any]) -> Any:
        return np.concatenate(cells) if isinstance(cells[0], np.ndarray) else list(chain(*cells))

    parts = [each for each in parts if len(each)] or [NO_RECORDS]
    if len(parts) == 1:
        return parts[0]
    return Records(*map(column, zip(*(vars(each).values() for each in parts), strict=True)))


def within_budget(
    fetch: Callable[[int, float], list[_Record]],
    size: Callable[[list[_Record]], int],
    seconds: float,
    budget: int,
) -> list[_Record]:
    """The libraries count records and not bytes, so ask for a few at a time and weigh them."""
    records: list[_Record] = []
    count = 1  # A call for more may wait out its time for the last of them.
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


def read_span(reader: Reader, starts: Offsets, ends: Offsets) -> Iterator[Records]:
    """The records from `starts` up to `ends`, which the topic must have reached already."""
    waiting = {partition: start for partition, start in starts.items() if start < ends[partition]}
    if not waiting:
        return
    reader.seek(waiting)
    limits = np.array([ends.get(partition, 0) for partition in range(max(waiting) + 1)])
    heard = time.monotonic()
    while waiting:
        records = reader.poll(0.2)
        yield select(records, records.offset < limits[records.partition])
        if records.values:
            heard = time.monotonic()
        elif time.monotonic() - heard > _PATIENCE_SECONDS:
            raise BrokerError(f"the brokers sent nothing for {_PATIENCE_SECONDS} seconds")
        positions = waiting | reader.positions()
        waiting = {p: positions[p] for p in waiting if positions[p] < ends[p]}
