"""Puts the events of logs in time order, unless they are already or the order must be kept."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.times import times
from stream_gmm.events.batch import Decoded
from stream_gmm.settings.events import EventSettings

from .conventions import date_order_shown
from .disorder import TimeSample
from .formats import is_file, open_log

_log = logging.getLogger(__name__)


def in_time_order(
    logs: Iterable[Iterable[Decoded]], paths: Sequence[str | Path], events: EventSettings
) -> Iterator[Decoded]:
    """`logs` has the batches of each path, and is read only once the order is known."""
    if not events.time:
        return chain.from_iterable(logs)
    sample, directions = TimeSample(), []
    if not all(map(is_file, paths)):
        cause = "standard input and pipes are judged as they arrive. Replay a file, which is sorted"
        return _unsorted(logs, cause)
    for path in paths:
        if not (direction := _survey(path, events, sample)):
            return _unsorted(logs, "a Kafka dump is judged as it was recorded")
        directions.append(direction)
    return _sorted(logs, directions) if sample.is_disordered() else chain.from_iterable(logs)


def _survey(path: str | Path, events: EventSettings, sample: TimeSample) -> int:
    """Sample a log's times. Give -1 if it is newest first, 0 if it is a dump, and otherwise 1."""
    fields = Fields([path for key, path in events.named() if key == "time"], events.each or None)
    order, forward, backward = str(events.date_order), 0, 0
    with open_log(path, [path for _, path in events.named()]) as (log, _):
        if log.is_dump:
            return 0
        for table in log.tables(fields, sample.pick):
            column = table.column(events.time or "")
            order = date_order_shown(column) if order == "auto" else order
            sample.add(seconds := times(column, order).values)
            steps = np.diff(seconds[~np.isnan(seconds)])
            forward, backward = forward + (steps > 0).sum(), backward + (steps < 0).sum()
    return -1 if backward > 2 * forward else 1


def _sorted(logs: Iterable[Iterable[Decoded]], directions: list[int]) -> Iterator[Decoded]:
    """Give rejected and skipped records at once, and the events when all have been read."""
    from ..external_sort import ExternalSort

    _log.info("the records are not in time order, so they are sorted first")
    count, labelled = 0, False
    with closing(ExternalSort(keys=2)) as sort:
        for batches, direction in zip(logs, directions, strict=True):
            for batch in batches:
                events, labelled = batch.events, batch.labels is not None
                ties = direction * np.arange(count, count := count + len(events))
                sort.add(events.time, ties, events, batch.labels if labelled else ())
                if batch.rejects or batch.skipped:
                    yield Decoded(events.take(slice(0)), batch.rejects, batch.skipped)
        for _, _, events, labels in sort.sorted():
            yield Decoded(events, labels=labels if labelled else None, reordered=True)


def _unsorted(logs: Iterable[Iterable[Decoded]], cause: str) -> Iterator[Decoded]:
    """Keep the order, and warn at the end if it was not that of time."""
    sample = TimeSample()
    for batch in chain.from_iterable(logs):
        sample.add(batch.events.time[sample.pick(len(batch.events))])
        yield batch
    if sample.is_disordered():
        message = "the events are not in time order, so players' histories and churn are wrong"
        _log.warning(message, extra={"cause": cause})
