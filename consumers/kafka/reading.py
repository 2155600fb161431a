"""Reading a stretch of a topic."""

import time
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from stream_gmm.columns.arrays import Bools
from stream_gmm.decoding import Records

from .client import BrokerError, Offsets, Reader

_PATIENCE_SECONDS = 30


def records_of(
    values: Iterable[bytes | None], keys: Iterable[bytes | None], *numbers: Iterable[int]
) -> Records:
    """The numbers are the timestamps, partitions and offsets."""
    return Records(list(values), list(keys), *(np.fromiter(each, np.int64) for each in numbers))


NO_RECORDS = records_of((), (), (), (), ())


def select(records: Records, chosen: Bools) -> Records:
    if chosen.all():
        return records
    return Records(
        values=list(compress(records.values, chosen.tolist())),
        keys=list(compress(records.keys, chosen.tolist())),
        timestamps=records.timestamps[chosen],
        partition=records.partition[chosen],
        offset=records.offset[chosen],
    )


def last_of_each(records: Records) -> dict[int, int]:
    """For each partition, the index of its last record."""
    partitions = records.partition
    ends = np.flatnonzero(partitions != np.append(partitions[1:], -1))
    return dict(zip(partitions[ends].tolist(), ends.tolist(), strict=True))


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
