"""A span of time from a topic, in the order in which a worker reads a backlog."""

from collections.abc import Iterator

import numpy as np

from stream_gmm.decoding import Records

from .client import NEWEST, OLDEST, Admin, Reader
from .merging import MergingReader
from .reading import Stall, select, take

_PATIENCE_SECONDS = 30
_PAST_THE_SPAN = 2000
"""Timestamps may be out of order, so a partition ends only after so many later ones in a row."""


def recording(
    admin: Admin,
    reader: Reader,
    topic: str,
    partitions: list[int],
    span: range,
    count: int | None,
) -> Iterator[Records]:
    """The first `count` records whose timestamps, in milliseconds, are in `span`."""
    ends = admin.offsets(topic, partitions, NEWEST)
    starts = admin.offsets(topic, partitions, span.start if span.start >= 0 else OLDEST)
    limits = np.array([ends[partition] for partition in partitions])
    merged = MergingReader(reader)
    merged.seek({p: start for p, start in starts.items() if 0 <= start < ends[p]})
    past, stall = np.zeros(len(partitions), np.int64), Stall(topic, _PATIENCE_SECONDS)
    while count != 0 and (
        unread := [
            partition
            for partition, position in merged.positions().items()
            if position < ends[partition] and past[partition] < _PAST_THE_SPAN
        ]
    ):
        records = merged.poll(0.2, ends)
        wanted = np.isin(records.partition, unread) & (records.offset < limits[records.partition])
        early = records.timestamps <= span.stop - 1
        past += np.bincount(records.partition, minlength=len(past))
        past[records.partition[wanted & early]] = 0
        chosen = select(records, wanted & early & (records.timestamps >= span.start))
        if count is not None:
            chosen = take(chosen, slice(count))
            count -= len(chosen)
        if len(chosen):
            yield chosen
        stall.check(bool(wanted.any()))
