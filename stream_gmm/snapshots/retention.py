"""When to save, and what to keep: many recent snapshots, and fewer the older they are."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from operator import attrgetter

from .header import Header

LONGEST_KEPT = timedelta(days=30)
_FORMAT = attrgetter("format")
_BYTES_AN_INTERVAL, _MOST_UNSAVED_EVENTS, _MOST_INTERVALS = 30_000_000, 1_000_000, 15


def seconds_between(interval: float, size: int, unsaved_events: int) -> float:
    """A large snapshot is saved less often, unless catching up after a crash would take long.

    >>> [seconds_between(60, *each) for each in [(10**6, 5), (9 * 10**7, 5), (9 * 10**7, 10**6)]]
    [60, 180.0, 60]
    """
    if unsaved_events >= _MOST_UNSAVED_EVENTS:
        return interval
    return interval * min(max(1, size / _BYTES_AN_INTERVAL), _MOST_INTERVALS)


def surplus(headers: Sequence[Header], keep: int) -> list[Header]:
    """The snapshots to delete. The two newest of each partition stay, whatever the limits."""
    ranked = sorted(headers, key=lambda header: header.rank, reverse=True)

    def age(header: Header) -> timedelta:
        return max(ranked[0].created - header.created, timedelta(0))

    needed = {header.id for header in ranked[:2]}
    for partition in {partition for header in ranked for partition in header.offsets}:
        holders = [header for header in ranked if partition in header.offsets]
        needed.update(header.id for header in holders[:2])
        # During an upgrade, each release's workers go on from snapshots of their own format.
        for _, same in groupby(sorted(holders, key=_FORMAT), _FORMAT):
            needed.update(header.id for header in list(same)[:2] if age(header) <= LONGEST_KEPT)

    def gap_left(index: int) -> float:
        """The time between its neighbours if it were deleted, relative to its age."""
        if index in (0, len(kept) - 1):
            return float("inf")
        span = age(kept[index + 1]) - age(kept[index - 1])
        return span / (age(kept[index]) + timedelta(microseconds=1))

    kept = sorted(
        (each for each in ranked if each.id in needed or age(each) <= LONGEST_KEPT), key=age
    )
    while len(kept) > keep and (spare := [i for i, h in enumerate(kept) if h.id not in needed]):
        del kept[min(spare, key=gap_left)]
    return [header for header in ranked if header not in kept]
