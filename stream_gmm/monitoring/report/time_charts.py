"""Events, flags and scores over time."""

import numpy as np
from markupsafe import Markup

from ...events.durations import DAY, HOUR, MINUTE
from .drawing import Ticks, Trace, bars, draw, round_ticks, steps
from .timeline import Buckets
from .wording import brief, day, moment, span

_MOST_TICKS = 5
# A NumPy unit of time, its length in seconds, round numbers of it, and how to write the tick.
_CALENDAR = (
    ("s", 1, (1, 2, 5, 15, 30), "{0:%H:%M:%S}"),
    ("m", MINUTE, (1, 2, 5, 15, 30), "{0:%H:%M}"),
    ("h", HOUR, (1, 2, 3, 6, 12), "{0:%H:%M}"),
    ("D", DAY, (1, 2, 4, 7, 14), "{0.day} {0:%b}"),
    ("M", 30 * DAY, (1, 2, 3, 6), "{0:%b %Y}"),
    ("Y", 365 * DAY, (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 3000), "{0.year}"),
)


class TimeCharts:
    def __init__(self, buckets: Buckets) -> None:
        shown = buckets.for_display()
        self._dated, self._width = shown.dated, shown.width
        self._edges = np.arange(shown.starts[0], shown.starts[-1] + 2.0 * shown.width, shown.width)
        sums = np.zeros((3, len(self._edges) - 1))
        sums[:, self._edges.searchsorted(shown.starts)] = shown.sums
        self._events, self._flagged, self._scores = sums
        self.off_chart = int(buckets.sums[0].sum() - self._events.sum())
        """How many events are dated too far from the others to be drawn."""
        ends = buckets.starts[
            (buckets.starts >= self._edges[0]) & (buckets.starts < self._edges[-1])
        ]
        days = dict.fromkeys(day(moment(float(end))) for end in (ends.min(), ends.max()))
        self.period = " to ".join(days) if self._dated else ""

    @property
    def step(self) -> str:
        """What one bar covers."""
        if self._dated:
            return span(self._width)
        return f"{self._width:,} events" if self._width > 1 else "event"

    def events(self) -> Markup:
        return self._counts(bars("events", self._edges[:-1], self._width, self._events))

    def flags(self, alert_rate: float) -> Markup:
        flags = bars("flags", self._edges[:-1], self._width, self._flagged)
        return self._counts(flags, steps("expected", self._edges, self._events * alert_rate))

    def scores(self) -> Markup | None:
        ordinary = self._events - self._flagged
        if not ordinary.any():
            return None
        # The mean of a nearly empty bucket is noise, and would set the scale.
        enough = ordinary > np.median(ordinary[ordinary > 0]) / 10
        mean = self._scores / np.where(enough, ordinary, np.nan)
        # Without a margin, the axis would magnify the noise of a steady stream.
        ticks = round_ticks(np.nanmin(mean) - 0.5, np.nanmax(mean) + 0.5, brief)
        return draw([steps("model", self._edges, mean)], self._ticks(), ticks)

    def _counts(self, *traces: Trace) -> Markup:
        most = max(5, *(heights.max() for _, _, heights in traces))
        return draw(traces, self._ticks(), round_ticks(0, most, brief))

    def _ticks(self) -> Ticks:
        first, last = self._edges[0], self._edges[-1]
        ticks = calendar_ticks(first, last) if self._dated else round_ticks(first, last, brief)
        return {at: label for at, label in ticks.items() if first <= at <= last}


def calendar_ticks(first: float, last: float) -> Ticks:
    """Round times, from one at or before `first` up to `last`."""
    unit, step, pattern = next(
        (unit, step, pattern)
        for unit, seconds, sizes, pattern in _CALENDAR
        for step in sizes
        if (last - first) / (seconds * step) < _MOST_TICKS
    )
    kind = f"datetime64[{unit}]"
    low, high = np.array([first, last]).astype("datetime64[s]").astype(kind).astype(np.int64)
    numbers = np.arange(low // step * step, high + 1, step)
    ticks = numbers.astype(kind).astype("datetime64[s]").astype(np.int64).tolist()
    # Among ticks that show hours, the one at midnight shows the date.
    by_day = "{0.day} {0:%b}" if unit == "h" else pattern
    return {at: (pattern if at % DAY else by_day).format(moment(at)) for at in ticks}
