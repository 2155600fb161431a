"""The present moment of each partition, which a few wrongly dated players cannot move.

Each player writes their latest time to one of many slots, so a player counts once however much
they send. The watermark starts from a quantile of the slots, and goes on through the later times
for as long as the silences between them are ordinary ones. It is worked out afresh from the slots,
so it recovers by itself even from a flood of wrong dates.
"""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints, Keys, Rows
from ..columns.compiled import compiled
from ..events.batch import EventBatch
from ..events.durations import DAY, HOUR
from ..events.overlap import UNPLACED

ERA = 3650 * DAY
"""An event further than this from the watermark is wrongly dated, and not early or late."""

SLOTS = 1024
_RECENT_EVENTS, _FEWEST_SLOTS = 4096, 64
"""A slot counts if it was written within so many events, or is among so many written last."""
_YOUNG = 64
"""A partition with fewer events has no reliable watermark yet."""
_FAR_AHEAD = 30 * DAY
_LATE = 3
"""An event that is dated this many periods before the end of the present one is late."""
_EARLIEST_RECORD = 1e9
"""A record's timestamp from before 2001 is a placeholder, or is in the wrong unit."""

WATERMARK = np.dtype(
    [
        ("partition", np.int64),
        ("events", np.int64),
        ("origin", np.float64),  # when the stream began
        ("due", np.float64),  # when the period ends
        ("latest", np.float64),  # close to the watermark, and cheap to keep
        ("outside", np.int64),  # how often a time outside this period has come
        ("disorder", np.float64),  # the share of recent events too late to learn from
        ("retreats", np.int64),  # how often time has gone back since a period ended
        ("times", np.float64, (SLOTS,)),
        ("arrivals", np.int64, (SLOTS,)),  # `events` when each slot was written; 0 if never
    ]
)


def checked_times(events: EventBatch) -> Floats:
    return _all_checked(events.time, events.record_time)


@compiled
def _all_checked(times: Floats, written: Floats) -> Floats:
    checked = np.empty(len(times))
    for i in range(len(times)):
        checked[i] = checked_time(times[i], written[i])
    return checked


@compiled
def checked_time(time: float, written: float) -> float:
    """No event happens after its record is written. A day's grace allows for time zones."""
    return written if _EARLIEST_RECORD < written < time - DAY else time


class Watermarks:
    """Each partition has its own, because one may be read months ahead of the others."""

    def __init__(self, period: float) -> None:
        """Periods of over a day are rounded to whole days, and 7.5 to a week."""
        self._period = period if period < DAY else DAY * math.ceil(period / DAY - 0.5)
        self._marks: Rows = np.zeros(0, WATERMARK)

    @property
    def events(self) -> int:
        return int(sum(self._marks["events"].tolist()))

    @property
    def age(self) -> float:
        """The longest time that any partition has run."""
        return float(np.fmax.reduce(self._nows() - self._marks["origin"], initial=0))

    @property
    def disordered(self) -> bool:
        """Whether the events come far out of time order, as in a log sorted by player."""
        shares = np.where(self._marks["retreats"] > 2, 1, self._marks["disorder"])
        return bool(shares @ self._marks["events"] > self.events / 2)

    def read(self, partitions: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """The time on each of these partitions, and when each began."""
        places, nows = self._places(partitions.astype(np.int64)), self._nows()
        nows[self._marks["partition"] == UNPLACED] = np.fmax.reduce(nows, initial=-np.inf)
        return nows[places], self._marks["origin"][places]

    def _nows(self) -> Floats:
        return np.array(list(map(watermark, self._marks)))

    def _places(self, partitions: Ints) -> Ints:
        """Where these partitions' watermarks are. A new one goes on from any imported history."""
        known = self._marks["partition"]
        places = known.searchsorted(partitions)
        if len(known) and not np.count_nonzero(known.take(places, mode="clip") != partitions):
            return places
        new = np.zeros(len(missing := np.setdiff1d(partitions, known)), WATERMARK)
        new["origin"] = new["due"] = np.nan
        if UNPLACED in known:
            new[:] = self._marks[0]
        new["partition"] = missing
        marks = np.concatenate([self._marks, new])
        self._marks = marks[marks["partition"].argsort()]
        return self._marks["partition"].searchsorted(partitions)

    def follow(
        self, events: EventBatch, start: int, stop: int, dates: Floats, limits: Floats
    ) -> tuple[int, float]:
        """Fill in each event's time, corrected if it is absurd, and the latest that is believable.

        Stop before an event that would end a period. Give the place reached, and the watermark
        that such an event leads to, or else NaN.
        """
        columns = events.partition, events.time, events.record_time, events.player.keys
        at, checked = start, False
        while (
            at := _follow(self._marks, columns, at, stop, checked, self._period, dates, limits)
        ) < stop:
            [place], checked = self._places(events.partition[at : at + 1]), True
            now = self._recompute(place, dates[at], events.player.keys[at])
            if now >= self._marks["due"][place]:
                return at, now
        return stop, math.nan

    def _recompute(self, place: int, time: float, player: np.uint64) -> float:
        """The watermark with this event. If time has gone back, so does the end of the period."""
        mark, trial = self._marks[place], self._marks[place : place + 1].copy()[0]
        _write_slot(trial, time, player, self._period)
        now = mark["latest"] = watermark(trial)
        young = mark["events"] < _YOUNG
        if mark["events"] < 3 or now < mark["due"] - _LATE * self._period:
            mark["due"] = self._due(now)
            mark["retreats"] += not young
        if young:
            times = np.append(trial["times"][trial["arrivals"] > 0], mark["origin"])
            mark["origin"] = times[times > now - ERA].min()
        return now

    def _due(self, now: float) -> float:
        """A period from now, at midnight if it lasts days, so that all have one daily rhythm."""
        grain = min(self._period, DAY)
        return float(np.rint((now + self._period) / grain) * grain)

    def begin_period(self, partition: int, now: float) -> None:
        """On all partitions, when this one has reached `now`."""
        nows = self._nows()
        nows[self._marks["partition"] == partition] = now
        self._marks["due"] = list(map(self._due, nows))
        self._marks["outside"] = self._marks["retreats"] = 0

    def state(self) -> Rows:
        return self._marks.copy()

    def absorb(self, saved: Rows, partitions: Collection[int] | None) -> None:
        if partitions is not None:
            saved = saved[np.isin(saved["partition"], [UNPLACED, *partitions])]
        places = self._places(saved["partition"])
        self._marks[places] = saved


def watermark(mark: np.record) -> float:
    arrivals = mark["arrivals"]
    written = np.sort(arrivals[arrivals > 0])
    if not len(written):
        return math.nan
    since = max(min(written[-1] - _RECENT_EVENTS, written[-_FEWEST_SLOTS:][0]), 1)
    times = np.sort(mark["times"][arrivals >= since])
    count, gaps = len(times), np.diff(times)
    # The median, if there are enough players. Among very few, any two may speak for the rest.
    quorum = max(2 if count > 2 else 1, int(count * min(len(written) / 128, 0.5)))
    start = count - quorum
    before = slice(max(start - max(quorum // 2, 8), 0), start)
    # The fewer the players, the longer a silence is ordinary. Plain dates lie a day apart.
    least = max(min(150 * DAY, ERA / 2 / count**2), 0 if (times[before] % HOUR).any() else DAY)
    ordinary = 2 * gaps[before].max(initial=least, where=gaps[before] < ERA)
    # The more players there are beyond a silence, the longer it may be.
    too_long = gaps[start:] > ordinary * np.sqrt(np.arange(quorum - 1, 0, -1))
    return float(times[start + too_long.argmax()] if too_long.any() else times[-1])


@compiled
def _write_slot(mark: np.record, time: float, player: np.uint64, period: float) -> None:
    slot = player % np.uint64(SLOTS)
    if not (mark.arrivals[slot] and time < mark.times[slot] < time + period):
        mark.times[slot] = time
    mark.arrivals[slot] = mark.events + 1


@compiled
def _follow(
    marks: Rows,
    columns: tuple[Ints, Floats, Floats, Keys],
    start: int,
    stop: int,
    checked: bool,
    period: float,
    dates: Floats,
    limits: Floats,
) -> int:
    """Stop at an event for which the watermark must be recomputed, unless `checked` says that it
    has just been, for the first one."""
    partitions, times, written, players = columns
    for i in range(start, stop):
        time = dates[i] = checked_time(times[i], written[i])
        place = _place_of(marks, partitions[i])
        if place == len(marks) or marks[place].partition != partitions[i]:
            return i
        mark = marks[place]
        young, late = mark.events < _YOUNG, time < mark.due - _LATE * period
        outside, before = late or time >= mark.due, mark.times[players[i] % np.uint64(SLOTS)]
        news = outside and (late or before < mark.due)
        # Only a time outside the period can end it. If such times keep coming, check less often.
        every = min(1 + mark.outside // 8, 256) if news else 256
        if (young or (outside and mark.events % every == 0)) and not (checked and i == start):
            return i
        _write_slot(mark, time, players[i], period)
        absurd = not young and abs(time - mark.latest) > ERA
        if not outside:
            mark.latest = max(mark.latest, time)
        dates[i] = mark.latest if absurd else time
        limits[i] = -math.inf if absurd else mark.due + _FAR_AHEAD
        mark.events += 1
        mark.outside += news
        mark.disorder += ((late and not absurd) - mark.disorder) / min(mark.events, 10_000)
    return stop


@compiled
def _place_of(marks: Rows, partition: int) -> int:
    """As `np.searchsorted`, which takes Numba a second to compile."""
    low, high = 0, len(marks)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if marks[middle].partition < partition else (low, middle)
    return low
