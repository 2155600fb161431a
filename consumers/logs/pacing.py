"""Lets events through at the pace at which they happened, or a multiple of it."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stream_gmm.columns.arrays import Floats
from stream_gmm.events.batch import Decoded

LONGEST_WAIT = 60.0
"""In real seconds. A longer silence is cut short."""

_TICK = 0.05


def paced(source: Iterable[Decoded], speed: float, idle: Callable[[], None]) -> Iterator[Decoded]:
    """Cut each batch into the pieces that are due, and call `idle` while waiting."""
    watermark: float | None = None  # The latest event time so far.
    due = time.monotonic()
    for batch in source:
        if not len(batch.events):
            yield batch
            continue
        times = _without_outliers(batch.events.time)
        reached = np.maximum.accumulate(
            np.append(times[0] if watermark is None else watermark, times)
        )
        schedule = due + np.minimum(np.diff(reached) / speed, LONGEST_WAIT).cumsum()
        watermark, due = reached[-1], schedule[-1]
        start = 0
        while start < len(times):
            end = int(np.searchsorted(schedule, time.monotonic(), side="right"))
            if end > start:
                yield _piece(batch, start, end)
                start = end
            if start < len(times):
                time.sleep(_TICK)
                idle()


def _without_outliers(times: Floats) -> Floats:
    """A running median, so that one wrong date neither stops the replay nor rushes the rest."""
    windows = sliding_window_view(np.pad(times, 2, mode="reflect"), 5)
    return np.asarray(np.median(windows, axis=1))


def _piece(batch: Decoded, start: int, end: int) -> Decoded:
    events = batch.events.take(slice(start, end))
    labels = None if batch.labels is None else batch.labels[start:end]
    return Decoded(events, labels=labels) if start else replace(batch, events=events, labels=labels)
