"""Tells a movement that comes every day or every week, such as a happy hour, from a new one."""

from ..columns.arrays import State
from ..events.durations import DAY, HOUR, WEEK

_TOLERANCE = 2 * HOUR
_MOST_REMEMBERED = 4096


class Recurrence:
    def __init__(self) -> None:
        self._past: dict[int, list[tuple[float, int]]] = {}
        """For each movement, when it last began, twice over, and the ids of those incidents."""

    def earlier_incident(self, movement: int, now: float) -> int | None:
        """If this is at least its third time at one interval, the id of its last incident."""
        past = self._past.get(movement, [])
        if len(past) < 2:
            return None
        (first, _), (second, incident) = past
        gaps = second - first, now - second
        regular = any(all(abs(gap - each) < _TOLERANCE for gap in gaps) for each in (DAY, WEEK))
        return incident if regular else None

    def add(self, movement: int, now: float, incident: int) -> None:
        self._past[movement] = [*self._past.pop(movement, [])[-1:], (now, incident)]
        if len(self._past) > _MOST_REMEMBERED:
            del self._past[next(iter(self._past))]

    def state(self) -> State:
        return {"past": [(movement, list(past)) for movement, past in self._past.items()]}

    def absorb(self, state: State) -> None:
        for movement, past in state["past"]:
            self._past.setdefault(movement, [(time, incident) for time, incident in past])
