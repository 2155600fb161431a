"""Takes many players' alerts on one item's price, or on repeats of it, for a movement.

The monitor needs a long past of an item, and compares all players alike. The detector needs only a
few events, and knows each player, so its alerts can show a movement that the monitor misses.
"""

import math

import msgspec

from ..columns.arrays import State
from ..events.durations import HOUR
from .economy.tables import CHEAPER, DEARER, REPEATS
from .entry import Entry, Flag
from .movements import Note, movement_key
from .parameters import ALLOWANCE, EVIDENCE, MATURE

_MOST_FOLLOWED = 4096
_FADING = 1 / HOUR
"""Nats lost a second. Honest alerts on an item come in clusters too, but in slow ones."""
_ORDINARY_RANGE = 1.0
"""In octaves either side of the usual price, where the monitor has no range to go by."""


class _Cusum(msgspec.Struct, array_like=True):
    """Over the gaps between alerts, as the monitor keeps one over those between outliers."""

    score: float = 0.0
    latest: float = 0.0
    alerts: int = 0
    visits: int = 0
    """To the item, at the latest alert."""
    since: float = 0.0
    earlier_alerts: int = 0
    earlier_visits: int = 0
    """These three are from when the score last stood at zero."""

    def add(self, item_visits: int, now: float, least_rate: float) -> None:
        self.score = max(self.score - _FADING * abs(now - self.latest), 0)
        if not self.score:
            self.since, self.earlier_alerts, self.earlier_visits = now, self.alerts, item_visits
        rate = max((self.earlier_alerts + 1) / (self.earlier_visits + MATURE), least_rate)
        surprise = -math.log(rate * max(item_visits - self.visits, 1))
        self.score = min(max(self.score + surprise - ALLOWANCE, 0), 2 * EVIDENCE)
        self.latest, self.alerts, self.visits = now, self.alerts + 1, item_visits


class ItemAlerts:
    def __init__(self, alert_rate: float) -> None:
        self._alert_rate = alert_rate
        self._cusums: dict[int, _Cusum] = {}
        """By movement, in the order of their latest alerts."""

    def amend(
        self, notes: list[Note], flag: Flag, entry: Entry, usual: float, now: float, is_new: bool
    ) -> list[Note]:
        """Give the event's notes, with one for what it was flagged for.

        `usual` is the usual price, or 0 for repeats. Only a player's first alert `is_new`.
        """
        price = entry.amount / entry.quantity
        measure = REPEATS if not usual else DEARER if price > usual else CHEAPER
        if any(note.least >= 0 and note.measure == measure for note in notes):
            return notes
        cusum = self._cusum(movement_key(flag.series, measure))
        if is_new:
            cusum.add(flag.item_visits, now, self._alert_rate)
        note = next((it for it in notes if (it.series, it.measure) == (flag.series, measure)), None)
        if not note:
            note = Note(flag.event, flag.series, measure, actual=flag.repeats)
            notes = [note, *notes]
            if usual:
                note.actual, note.expected = price / entry.scale, usual / entry.scale
            if usual and cusum.earlier_visits < 2 * MATURE:
                note.excess = abs(math.log2(max(price / usual, 1e-9))) - _ORDINARY_RANGE
        if cusum.score - _FADING * abs(now - cusum.latest) > EVIDENCE:
            note.least, note.since, note.score = 0, cusum.since, cusum.score
        return notes

    def _cusum(self, key: int) -> _Cusum:
        self._cusums[key] = cusum = self._cusums.pop(key, None) or _Cusum()
        if len(self._cusums) > _MOST_FOLLOWED:
            del self._cusums[next(iter(self._cusums))]
        return cusum

    def state(self) -> State:
        return {"cusums": msgspec.to_builtins(list(self._cusums.items()))}

    def restore(self, state: State) -> None:
        self._cusums = dict(msgspec.convert(state["cusums"], list[tuple[int, _Cusum]]))
