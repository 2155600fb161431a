"""How many players a series has in each hour, and how many are to be expected.

Only what recurs is expected: the median of this hour over the last seven days, or what this hour
had in both of the last two weeks. So a passing crowd is never learned, and a lasting one is.
"""

import numpy as np

from ...columns.arrays import Record
from ...columns.compiled import compiled
from ...events.durations import HOUR

_DAY, _WEEK = 24, 7 * 24
_KEPT = 2 * _WEEK + 2
_FEWEST_DAYS = 3

RHYTHM = np.dtype(
    [
        ("hour", np.int64),  # the latest, counted from the epoch
        ("born", np.int64),
        ("visitor", np.uint64),  # the latest
        ("visitors", np.int64),  # in this hour
        ("expected", np.float64),  # for it, and negative until that is asked for
        ("hours", np.float32, _KEPT),  # a ring buffer of visitors for each partition
    ]
)


@compiled
def hour_of(time: float) -> int:
    return int(time / HOUR)


@compiled
def turn(rhythm: Record, hour: int) -> None:
    """Move on to this hour. After a long silence, or if time has gone back, start anew."""
    if not -_DAY < hour - rhythm.hour < _KEPT:
        rhythm.born, rhythm.hour = hour, hour - _KEPT
    if hour > rhythm.hour:
        for passed in range(rhythm.hour + 1, hour + 1):
            rhythm.hours[passed % _KEPT] = 0
        rhythm.hour, rhythm.visitors, rhythm.expected = hour, 0, -1


@compiled
def count(rhythm: Record, hour: int, weight: float) -> None:
    """A late event counts in its own hour."""
    if rhythm.hour - hour < _KEPT:
        rhythm.hours[np.uint32(min(hour, rhythm.hour)) % np.uint32(_KEPT)] += weight


@compiled
def expected(rhythm: Record) -> float:
    """The most that each partition usually has in this hour; infinite while that is not known."""
    if rhythm.expected < 0:
        age = rhythm.hour - rhythm.born
        days = min(age // _DAY, 7)
        rhythm.expected = np.inf
        if days >= _FEWEST_DAYS:
            weekly = _around(rhythm, _WEEK) if age >= _WEEK else 0.0
            if age >= 2 * _WEEK:
                weekly = min(weekly, _around(rhythm, 2 * _WEEK))
            rhythm.expected = max(_daily_median(rhythm, days), weekly)
    return float(rhythm.expected)


@compiled
def _daily_median(rhythm: Record, days: int) -> float:
    """The highest count that at least half of the days have reached at this hour."""
    counts, median = np.empty(days), 0.0
    for day in range(days):
        counts[day] = _around(rhythm, (day + 1) * _DAY)
    for count in counts:
        reached = 0
        for other in counts:
            reached += int(other >= count)
        median = max(median, count if 2 * reached >= days else 0.0)
    return median


@compiled
def _around(rhythm: Record, ago: int) -> float:
    """An hour either way allows for summer time, and for a peak that comes a little early."""
    hour, hours = rhythm.hour - ago, rhythm.hours
    return float(max(hours[(hour - 1) % _KEPT], hours[hour % _KEPT], hours[(hour + 1) % _KEPT]))
