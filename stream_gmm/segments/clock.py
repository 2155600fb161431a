"""Event time for each partition, which no wrong timestamp can drag along.

A partition has a clock of its own because it may be read months ahead of the others. An event
just after the clock moves it. A longer leap takes witnesses: events in a row, from changing
players, that agree. The further the leap and the busier the stream, the more of them it takes.
"""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints, Keys, Rows
from ..columns.compiled import compiled
from ..events.durations import DAY, HOUR

MONTH = 30 * DAY
ERA = 3650 * DAY
"""An event further than this behind its clock is wrongly dated, not late."""

_MANY = 10_000

_CLOCK = np.dtype(
    [
        ("partition", np.int64),
        ("now", np.float64),  # NaN until two events agree
        ("origin", np.float64),  # when the stream began
        ("due", np.float64),  # when the period ends
        ("mover", np.uint64),  # who moved it last
        ("reach", np.float64),  # how far it may move without witnesses
        ("witnesses", np.int64),
        ("witness", np.uint64),  # the latest of them
        ("claim", np.float64),  # and the time that it gave
        ("rivals", np.int64),  # the same for the run of witnesses that they interrupted
        ("rival", np.uint64),
        ("rival_claim", np.float64),
        ("events", np.int64),  # believed so far
        ("disorder", np.float64),  # the share of recent events too late to learn from
    ]
)


class Clocks:
    def __init__(self, period: float) -> None:
        """Periods of over a day are rounded to whole days, and 7.5 to a week."""
        self._period = period if period < DAY else DAY * math.ceil(period / DAY - 0.5)
        self._clocks: Rows = np.zeros(0, _CLOCK)

    @property
    def events(self) -> int:
        return int(self._clocks["events"].sum())

    @property
    def age(self) -> float:
        """The longest time that any partition has run."""
        return float(np.fmax.reduce(self._clocks["now"] - self._clocks["origin"], initial=0))

    @property
    def disordered(self) -> bool:
        """Whether most events come long after later ones, as in a log sorted by player."""
        return bool(self._clocks["disorder"] @ self._clocks["events"] > self.events / 2)

    def read(self, partitions: NDArray[np.int32]) -> tuple[Floats, Floats]:
        """The time on each of these partitions, and when each began."""
        slots = self.slots(partitions.astype(np.int64))
        return self._clocks["now"][slots], self._clocks["origin"][slots]

    def slots(self, partitions: Ints) -> Ints:
        """Where these partitions' clocks are. Those that have none get one."""
        known = self._clocks["partition"]
        slots = known.searchsorted(partitions)
        if len(known) and (known.take(slots, mode="clip") == partitions).all():
            return slots
        new = np.zeros(len(missing := np.setdiff1d(partitions, known)), _CLOCK)
        new["partition"], new["now"], new["origin"] = missing, np.nan, np.nan
        self._clocks = np.sort(np.concatenate([self._clocks, new]), order="partition")
        return self._clocks["partition"].searchsorted(partitions)

    def follow(self, slots: Ints, times: Floats, players: Keys, most: int) -> tuple[Floats, float]:
        """Give the clock's time after each event, until `most` events have been believed.

        If an event would end a period, stop before it, and give also the time that it leads to.
        """
        nows = np.empty(len(times))
        done, leap = _follow(self._clocks, slots, times, players, most, self._period, nows)
        return nows[:done], leap

    def turn(self, slot: int, leap: float) -> None:
        """Let this clock make its leap, and begin a period on all clocks."""
        self._clocks["now"][slot] = leap
        self._clocks["due"] = [_due(now, self._period) for now in self._clocks["now"]]

    def state(self) -> Rows:
        return self._clocks.copy()

    def absorb(self, saved: Rows, partitions: Collection[int] | None) -> None:
        if partitions is not None:
            saved = saved[np.isin(saved["partition"], list(partitions))]
        slots = self.slots(saved["partition"])
        self._clocks[slots] = saved
        # They may have been saved under a longer horizon.
        due = self._clocks["due"]
        np.minimum(due, self._clocks["now"] + 2 * self._period, out=due)


@compiled
def _due(now: float, period: float) -> float:
    """A period from now, at midnight if it lasts days, so that all hold the same daily rhythm."""
    grain = min(period, DAY)
    return float(np.rint((now + period) / grain) * grain)


@compiled
def _follow(
    clocks: Rows, slots: Ints, times: Floats, players: Keys, most: int, period: float, nows: Floats
) -> tuple[int, float]:
    for i in range(len(times)):
        if most == 0:
            return i, math.nan
        clock, time = clocks[slots[i]], times[i]
        age = clock.now - clock.origin
        hourly = (1 + clock.events) * HOUR / (age if age > DAY else DAY)
        if clock.now - ERA <= time <= max(clock.reach, clock.now):
            clock.witnesses = clock.rivals = 0
            goal = max(clock.now, time)
        else:
            goal = _hear(clock, time, players[i], hourly)
        if goal != clock.now and not math.isnan(goal):
            # Its reach is an hour, or a hundred events' time, so that scattered wrong dates cannot
            # walk it forward step by step. Nor can one player alone.
            if players[i] != clock.mover or clock.witnesses:
                clock.mover, clock.reach = players[i], goal + HOUR * min(1.0, 100 / hourly)
            if not abs(goal - clock.now) < ERA:
                clock.origin, clock.due = time, _due(goal, period)
            if goal >= clock.due:
                return i, goal
            clock.now = goal
        if -ERA < time - clock.now < MONTH:
            most -= 1
            clock.events += 1
            late = 1.0 if time < clock.now - min(2 * period, MONTH) else 0.0
            clock.disorder += (late - clock.disorder) / min(clock.events, _MANY)
        nows[i] = clock.now
    return len(times), math.nan


@compiled
def _hear(clock: np.record, time: float, player: np.uint64, hourly: float) -> float:
    """Take an event far from the clock as a witness. Give the time agreed on, or else NaN."""
    if abs(time - clock.claim) > 2 * MONTH:
        clock.witnesses, clock.rivals = clock.rivals, clock.witnesses
        clock.witness, clock.rival = clock.rival, clock.witness
        clock.claim, clock.rival_claim = clock.rival_claim, clock.claim
    if abs(time - clock.claim) > 2 * MONTH:
        clock.witnesses = 0
    if clock.witnesses and player == clock.witness and time < clock.claim + DAY:
        return math.nan
    agreed = time if time <= clock.claim + HOUR else float(clock.claim)
    clock.witnesses, clock.witness, clock.claim = clock.witnesses + 1, player, time
    leap = abs(agreed - clock.now)
    # Another era must outvote the stream so far. An unset clock has nothing to outvote.
    quorum = math.log2(max(1 + leap / DAY, hourly**2)) if leap < ERA else min(clock.events, _MANY)
    if clock.witnesses < max(2, quorum):
        return math.nan
    clock.witnesses, clock.rivals = 1, 0
    return agreed
