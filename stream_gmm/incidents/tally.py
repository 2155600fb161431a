"""Running totals of events: of an incident, and of one movement within it."""

import math
from datetime import UTC, datetime

import msgspec

from ..events.durations import MINUTE
from .economy.tables import CHEAPER, CROWD, DEARER, REPEATS
from .entry import Entry
from .incident import MAX_LISTED, Measure, Movement, Point

_MOST_PLAYERS = 100_000
"""Counted in one incident."""
_MOST_POINTS = 48
_MUCH_MILDER = 3
"""In octaves, which are factors of two."""
_MEASURES: dict[int, Measure] = {
    DEARER: "amount",
    CHEAPER: "amount",
    REPEATS: "repeats",
    CROWD: "crowd",
}


class Span(msgspec.Struct, kw_only=True):
    """Who took part, and from when to when."""

    start: float = math.inf
    end: float = -math.inf
    players: dict[int, str] = {}
    """By key. Only the first few have their ids."""

    def include(self, player: int, player_id: str, start: float, end: float) -> None:
        # Written so that a time that is NaN changes nothing.
        if start < self.start:
            self.start = start
        if end > self.end:
            self.end = end
        if player not in self.players and player and len(self.players) < _MOST_PLAYERS:
            self.players[player] = player_id if len(self.players) < MAX_LISTED else ""


class Departure(msgspec.Struct, array_like=True, gc=False):
    """An event that the economy monitor noted. The last four fields come from its `NOTE`."""

    entry: Entry
    now: float
    """The stream's time."""
    item: str
    level: int
    actual: float
    expected: float
    excess: float


class MovementTally(Span):
    measure: int
    type: str
    item: str
    """Empty unless all of its events are of one item."""
    of_flow: bool
    role: str
    currency: str
    scale: float
    excess: float
    """In octaves, how far beyond the ordinary range its first events were."""
    is_severe: bool = False
    may_be_a_sale: bool = False
    """Whether it is a fall in a price that nothing yet tells from a deep discount."""
    events: int = 0
    total: float = 0.0
    """In the units that the monitor measures in, as are the points."""
    width: float = MINUTE
    points: dict[int, list[float]] = {}
    """For each span of time of this width: its events, and the actual and expected values."""

    def includes(self, departure: Departure) -> bool:
        """An honest outlier that is far milder than an exploit's is no part of it."""
        return self.measure >= REPEATS or departure.excess > self.excess - _MUCH_MILDER

    def add(self, departure: Departure) -> None:
        entry = departure.entry
        self.include(entry.player, "", entry.time, entry.time)
        if entry.currency != self.currency:
            self.currency, self.scale = "USD", 1.0
        if departure.item != self.item:
            self.item = ""
        self.events += 1
        self.total += entry.amount / entry.scale
        place = int(entry.time // self.width) if math.isfinite(entry.time) else 0
        self._plot(place, [1, departure.actual, departure.expected])
        while len(self.points) > _MOST_POINTS:
            points, self.points, self.width = self.points, {}, 2 * self.width
            for place, point in points.items():
                self._plot(place // 2, point)

    def published(self) -> Movement:
        scale = self.scale if self.measure < REPEATS else 1.0
        whole, series = [0.0, 0.0, 0.0], []
        for place, point in sorted(self.points.items()):
            whole = self._joined(whole, point)
            start, end = moment(place * self.width), moment((place + 1) * self.width)
            if start and end and math.isfinite(self.start):
                events, actual, expected = point
                series.append(
                    Point(
                        start=start,
                        end=end,
                        events=int(events),
                        actual=actual * scale,
                        expected=expected * scale,
                    )
                )
        return Movement(
            type=self.type or None,
            currency=self.currency or None,
            item=self.item or None,
            of_flow=self.of_flow,
            role=self.role or None,
            measure=_MEASURES[self.measure],
            start=moment(self.start),
            end=moment(self.end),
            players=len(self.players),
            events=self.events,
            total=self.total * self.scale,
            actual=whole[1] * scale,
            expected=whole[2] * scale,
            series=series,
        )

    def _plot(self, place: int, point: list[float]) -> None:
        known = self.points.get(place)
        self.points[place] = self._joined(known, point) if known else point

    def _joined(self, one: list[float], other: list[float]) -> list[float]:
        """Amounts are averaged. Of counts, the highest is kept with what was expected then."""
        events = one[0] + other[0]
        if self.measure >= REPEATS:
            return [events, *max(one[1:], other[1:])]
        share = other[0] / events
        return [events, one[1] + share * (other[1] - one[1]), one[2] + share * (other[2] - one[2])]


def moment(seconds: float) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError):
        return None
