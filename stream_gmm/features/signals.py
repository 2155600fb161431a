"""The questions that are asked of every event.

A signal is a number in about nats: 0 for an unremarkable event, larger the less likely the event is
in one respect, and NaN where the question does not apply. Signals that tend to rise together
belong to one view, which counts once.
"""

from enum import IntEnum
from typing import NamedTuple

from ..settings.events import EventSettings


class View(IntEnum):
    AMOUNT = 0
    TYPE = 1
    PACE = 2
    MONEY_OUT = 3
    ROUTINE = 4
    FAMILIARITY = 5
    FIELDS = 6
    LINKS = 7


class Signal(NamedTuple):
    name: str
    view: View
    feature: str
    """Under which an alert's reasons show it; empty if that is the name of a user's field."""
    weight: float = 1.0
    """What its calibrated surprise is multiplied by."""
    needs_time: bool = False
    field: str = ""
    """The link that it counts."""


_FIXED: list[Signal] = []


def _column(signal: Signal) -> int:
    _FIXED.append(signal)
    return len(_FIXED) - 1


OVER_HABIT = _column(Signal("over_habit", View.AMOUNT, "amount", 1.1))
"""The amount is high for this player in this flow."""
OVER_RECORD = _column(Signal("over_record", View.AMOUNT, "amount", 1.1))
"""The amount is high for the flow, and the player has not reached it before."""
ODD_AMOUNT = _column(Signal("odd_amount", View.AMOUNT, "amount"))
"""The amount lies in a gap between the flow's usual ones."""
OFF_PRICE = _column(Signal("off_price", View.AMOUNT, "price", 1.25))
"""The price of one unit is high or low for the item. A known price is strong evidence."""
OVERSPEND = _column(Signal("overspend", View.AMOUNT, "recent_spend", 0.9, needs_time=True))
UNDERSPEND = _column(Signal("underspend", View.AMOUNT, "recent_spend", needs_time=True))
"""The session's amounts run above or below the player's habit."""
NEW_FLOW = _column(Signal("new_flow", View.TYPE, "type"))
"""Hardly any event of this type, sign and kind of money has been seen."""
BURST = _column(Signal("burst", View.PACE, "pace", needs_time=True))
PACE = _column(Signal("pace", View.PACE, "pace", needs_time=True))
"""More events come in a row than usual: over seconds and minutes, or over hours and days."""
REPEATS = _column(Signal("repeats", View.PACE, "repeats", needs_time=True))
"""The same item comes again and again, as it seldom does for anyone."""
TURNAROUND = _column(Signal("turnaround", View.MONEY_OUT, "turnaround", 1.2, needs_time=True))
"""Money leaves the account just as it came in."""
MONEY_OUT = _column(Signal("money_out", View.MONEY_OUT, "money_out", 1.5, needs_time=True))
"""Money keeps going back to the player."""
REGULARITY = _column(Signal("regularity", View.ROUTINE, "regularity", needs_time=True))
"""The gaps between events are too even for a person."""
SLEEPLESSNESS = _column(Signal("sleeplessness", View.ROUTINE, "hours_active", needs_time=True))
"""The account has been active for longer than a person stays awake."""
PARTNER = _column(Signal("partner", View.LINKS, "partner"))
"""The other party to a trade or a gift has had extreme events of their own."""
UNFAMILIAR = _column(Signal("unfamiliar", View.FAMILIARITY, ""))
"""A country, a platform, a device or a card is new to the player."""
FIELDS = _column(Signal("fields", View.FIELDS, ""))
"""The further numbers are unlikely together."""

FIRST_LINK = len(_FIXED)
"""Each link then has two: the accounts that share its value, and the values of the account."""


def link_fields(settings: EventSettings) -> list[str]:
    fields = [*settings.links, settings.counterparty] if settings.player else []
    return [field for field in fields if field]


def signals_for(settings: EventSettings) -> list[Signal]:
    """In the order of their columns."""
    found = list(_FIXED)
    for field in link_fields(settings):
        shared, many = f"accounts_per_{field}", f"{field}_per_account"
        found.append(Signal(shared, View.LINKS, shared, 1.3, field=field))
        found.append(Signal(many, View.LINKS, many, 0.5, field=field))
    return found
