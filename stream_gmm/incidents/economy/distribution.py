"""A series' own distribution of one quantity, and how far out in its tails a value lies.

It is a histogram on a log scale, so it needs no assumption of shape: a fixed price, a few stack
sizes and a heavy tail are all learned alike. A value's level says how rare it is: level 0 is the
outer 1/16 of a tail, and each further level is four times as rare. A level's fence is the bin
beyond which its values lie. An octave is a factor of two.
"""

import numpy as np

from ...columns.arrays import Record
from ...columns.compiled import compiled
from ..parameters import HALF_LIFE, MATURE

LEVELS = 8
ORDINARY = -1
HIGH, LOW = range(2)
BINS_AN_OCTAVE = 4
HEAVY_TAIL, LIGHT_TAIL = 4, 1
"""Past the data, the bins from one level to the next. Amounts fall off as a power, at worst, and a
player's repeats fall off geometrically."""

_BINS = 128
_LEAST_MEMORY = 500
"""A rare item forgets nothing until it has this many events to go by."""

DISTRIBUTION = np.dtype(
    [
        ("visits", np.int64),  # each player's first event in an hour, learned or not
        ("mass", np.float64),
        ("born", np.float64),
        ("due", np.float64),  # the mass at which the fences are next set
        ("drawn", np.float64),  # when they were last set
        ("usual", np.float64),  # the latest value that fell in the median's bin
        ("origin", np.int32),  # the offset that puts the first value in the middle bin
        ("median", np.int16),
        ("depth", np.int16),  # the levels that rest on data; 0 until it is mature
        ("fences", np.int16, (2, LEVELS)),  # the bin beyond which each level lies
        ("counts", np.float32, _BINS),
    ]
)


@compiled
def tail_share(level: int) -> float:
    return 1 / (16 << 2 * level)


@compiled
def bin_of(known: Record, value: float) -> int:
    """The first bits of a float are its logarithm, near enough. Zero has the lowest bin."""
    if value == 0:
        return 0
    return int(min(max((np.float64(value).view(np.int64) >> 50) - known.origin, 1), _BINS - 1))


@compiled
def excess(known: Record, side: int, place: int, level: int) -> int:
    """By how many bins a value lies beyond a level's fence."""
    return int(_outward(side, place) - known.fences[side, level])


@compiled
def is_outlier(known: Record, side: int, place: int) -> bool:
    return bool(known.depth) and excess(known, side, place, 0) > 0


@compiled
def level_of(known: Record, side: int, place: int) -> int:
    level = ORDINARY
    while level + 1 < LEVELS and excess(known, side, place, level + 1) > 0:
        level += 1
    return level


@compiled
def ceiling(known: Record) -> float:
    """A value just beyond nearly all that have been learned."""
    return _value_of(known, known.fences[HIGH, known.depth - 1] + 1) if known.depth else np.inf


@compiled
def learn(known: Record, value: float, now: float, tail: int) -> None:
    if not known.mass:
        known.born = now
    if not known.origin and value:
        known.origin = (np.float64(value).view(np.int64) >> 50) - _BINS // 2
    place = bin_of(known, value)
    known.counts[np.uint64(place)] += 1
    known.mass += 1
    known.usual = value if place == known.median else known.usual
    if known.mass >= max(known.due, MATURE):
        _redraw(known, value, place, now, tail)


@compiled
def _redraw(known: Record, value: float, place: int, now: float, tail: int) -> None:
    _forget(known, now)
    _draw_fences(known, HIGH, tail)
    _draw_fences(known, LOW, tail)
    _find_median(known, value, place)
    known.due = known.mass * 17 / 16 + 4


@compiled
def postpone(known: Record) -> None:
    """Keep the fences where they are for a while, whatever is learned."""
    known.due = max(known.due, known.mass + MATURE)


@compiled
def _forget(known: Record, now: float) -> None:
    # A count in single precision stops growing at 2 ** 24.
    kept = min(0.5 ** (max(now - known.drawn, 0) / HALF_LIFE), 2**23 / known.mass)
    kept = min(max(kept, _LEAST_MEMORY / known.mass), 1)
    for place in range(_BINS):
        known.counts[place] *= kept
    known.mass, known.drawn = known.mass * kept, now


@compiled
def _draw_fences(known: Record, side: int, tail: int) -> None:
    """One bin of slack keeps a price on the edge of a bin from looking like a change."""
    known.depth = 0
    while known.depth < LEVELS and tail_share(known.depth) * (known.mass + 1) >= 1:
        known.depth += 1
    fence, beyond = _BINS - 1, 0.0
    for level in range(known.depth - 1, -1, -1):
        allowed = tail_share(level) * (known.mass + 1) - 1
        while beyond + known.counts[_outward(side, fence)] <= allowed:
            beyond += known.counts[_outward(side, fence)]
            fence -= 1
        known.fences[side, level] = fence + 1
    for level in range(known.depth, LEVELS):
        known.fences[side, level] = known.fences[side, level - 1] + tail


@compiled
def _find_median(known: Record, value: float, place: int) -> None:
    median, below = 0, known.counts[0]
    while below < known.mass / 2 and median < _BINS - 1:
        median += 1
        below += known.counts[median]
    if median == place:
        known.usual = value
    elif median != known.median:
        known.usual = _value_of(known, median)
    known.median = median


@compiled
def _value_of(known: Record, place: int) -> float:
    """The lowest in a bin."""
    return float(np.int64((place + known.origin) << 50).view(np.float64)) if place else 0.0


@compiled
def _outward(side: int, place: int) -> int:
    """Number the bins so that they rise towards this side's tail, or number them back."""
    return place if side == HIGH else _BINS - 1 - place
