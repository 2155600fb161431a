"""The game's calendar: weekends and sales."""

from typing import NamedTuple, Self

from ..events.durations import DAY
from .profile import Profile

_WEEK = (1.0, 1.2, 1.15, 0.9, 0.9, 0.9, 0.95)
"""How busy each day is, from Friday."""
_SALE_EVERY_DAYS, _SALE_DAYS = 30, 3
_SALE_ACTIVITY = 1.5


class Day(NamedTuple):
    number: int
    midnight: float
    on_sale: bool
    activity: float
    """How many sessions it has, where an average day has 1."""

    @classmethod
    def of(cls, number: int, first_midnight: float, profile: Profile) -> Self:
        midnight = first_midnight + number * DAY
        on_sale = (number - profile.sale_day) % _SALE_EVERY_DAYS < _SALE_DAYS
        activity = _WEEK[int(midnight // DAY - 1) % 7] * (_SALE_ACTIVITY if on_sale else 1)
        return cls(number, midnight, on_sale, activity)
