"""Counts events in buckets of time, which widen as the stream goes on."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...columns.arrays import Bools, Floats, Ints, Keys
from ...columns.index import KeyIndex
from ...events.durations import DAY, HOUR, MINUTE

# Each width is a multiple of the one before, so that buckets merge exactly.
BAR_SECONDS = [1, 5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY]
BAR_SECONDS += [7 * DAY << doublings for doublings in range(40)]
_EVENTS = [step * 10**power for power in range(18) for step in (1, 5)]

_KEPT, _SHOWN = 4096, 100


@dataclass(frozen=True, eq=False)
class Buckets:
    """The buckets that hold events. Empty ones are not kept, so a wrong date costs one bucket."""

    dated: bool
    """Whether positions are seconds since the epoch. Otherwise they count events."""
    width: int
    starts: Ints
    sums: Floats
    """Shape (3, buckets): events, flagged events, and the total score of the others."""

    def widths(self) -> list[int]:
        """This width and those it can grow to."""
        return [width for width in (BAR_SECONDS if self.dated else _EVENTS) if width >= self.width]

    def merged(self, width: int) -> "Buckets":
        starts, places = np.unique(self.starts // width * width, return_inverse=True)
        return Buckets(self.dated, width, starts, _add_up(places, self.sums, len(starts)))

    def for_display(self) -> "Buckets":
        """Sort and merge the buckets for a chart, leaving out those dated far from the rest."""
        ordered = self.merged(self.width)
        early, late = np.quantile(
            ordered.starts, [0.1, 0.9], weights=ordered.sums[0], method="inverted_cdf"
        )
        reach = 3 * (late - early) + DAY
        near = (early - reach <= ordered.starts) & (ordered.starts <= late + reach)
        starts = ordered.starts[near]
        # A log of dates without times has nothing to show within a day.
        finest = min(np.gcd.reduce(np.diff(starts)), DAY)
        needed = max(np.ptp(starts) / _SHOWN, finest)
        width = next(width for width in self.widths() if width >= needed)
        return Buckets(self.dated, self.width, starts, ordered.sums[:, near]).merged(width)


class Timeline:
    def __init__(self, dated: bool) -> None:
        self._dated, self._events = dated, 0
        self._index = KeyIndex(_KEPT)
        self._width = 1
        self._sums = np.zeros((3, _KEPT))

    def add(self, times: Floats, scores: Floats, flagged: Bools) -> None:
        size = len(times)
        positions = times if self._dated else self._events + np.arange(size)
        self._events += size
        while len(places := self._index.add(self._keys(positions))) < size:
            self._widen()
        self._sums += _add_up(places, (None, flagged, np.where(flagged, 0, scores)), _KEPT)

    def buckets(self) -> Buckets:
        starts = self._index.keys.view(np.int64) * self._width
        used = np.flatnonzero(self._sums[0])
        return Buckets(self._dated, self._width, starts[used], self._sums[:, used])

    def _keys(self, positions: Floats | Ints) -> Keys:
        return np.floor(positions / self._width).astype(np.int64).view(np.uint64)

    def _widen(self) -> None:
        buckets = self.buckets()
        self._width = buckets.widths()[1]
        self._index.reset(self._keys(buckets.starts))
        self._sums = _add_up(self._index.find(self._keys(buckets.starts)), buckets.sums, _KEPT)


def _add_up(places: Ints, columns: Iterable[Floats | Bools | None], size: int) -> Floats:
    """Sum each column by bucket. None stands for a column of ones."""
    return np.array([np.bincount(places, each, size) for each in columns], np.float64)
