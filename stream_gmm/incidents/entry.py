"""One event as an incident counts it."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from ..columns.arrays import Floats, Ints
from ..events.batch import EventBatch
from ..events.exchange_rates import UNITS_PER_DOLLAR
from ..events.roles import Role
from ..settings.events import CurrencySettings
from .parameters import ORDINARY_EVENT_DOLLARS

IN, OUT, SENT, RECEIVED, SHORTFALL, NOWHERE = range(6)
"""Which of an incident's sums an event's money belongs to."""

_SUM_OF_ROLE = {
    Role.UNSURE: IN,
    Role.PAYMENT: IN,
    Role.SINK: IN,
    Role.REVERSAL: OUT,
    Role.PAYOUT: OUT,
    Role.SOURCE: OUT,
    Role.SENT: SENT,
    Role.RECEIVED: RECEIVED,
    Role.NONE: NOWHERE,
}


class Entry(msgspec.Struct, array_like=True, gc=False):
    player: int
    """The key of its player or, in a stream with no players, 0."""
    player_id: str
    time: float
    partition: int
    offset: int
    currency: str
    direction: int
    amount: float
    """Without its sign, and 0 where there is none."""
    quantity: float
    dollars: float
    priority: float
    """What one unit of its currency is worth, or 0 with no rate, and what it adds to a rank."""
    scale: float
    """How many units of its currency make one of those in which the monitor measures."""


def entries(
    events: EventBatch, places: Ints, usual: Floats, currencies: CurrencySettings
) -> Iterator[Entry]:
    """Of the events at these places. `usual` is the usual amount in each one's flow."""
    texts = (column.take(places) for column in (events.player, events.currency))
    numbers: tuple[Any, ...] = (
        events.time,
        events.partition,
        events.offset,
        events.role,
        events.amount,
    )
    numbers += events.dollars, events.quantity, events.player.keys, events.counterparty.keys, usual
    rows = zip(*texts, *(column[places].tolist() for column in numbers), strict=True)
    for player_id, currency, time, partition, offset, role, amount, *rest in rows:
        dollars, quantity, player, partner, usual_amount = rest
        name, is_real = currency or currencies.default, not math.isnan(dollars)
        rate = currencies.rates.get(name, 1 / UNITS_PER_DOLLAR.get(name, 1) if is_real else 0.0)
        if is_real and dollars:
            rate = dollars / amount
        yield Entry(
            player=player,
            player_id=player_id,
            time=time,
            partition=partition,
            offset=offset,
            currency=currency,
            direction=SENT if role == Role.UNSURE and partner else _SUM_OF_ROLE[role],
            amount=0.0 if math.isnan(amount) else abs(amount),
            quantity=quantity if quantity > 0 else 1.0,
            dollars=rate,
            priority=rate or (ORDINARY_EVENT_DOLLARS / usual_amount if usual_amount > 0 else 0.0),
            scale=1 / rate if is_real else 1.0,
        )
