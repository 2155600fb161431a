"""One event as an incident counts it."""

import math
from collections.abc import Mapping

import msgspec
import numpy as np

from ..columns.arrays import Floats, Ints
from ..events.batch import EventBatch
from ..events.roles import Role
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
    dollars: float
    """Both without their sign, and 0 where there is none."""
    priority: float
    """What it adds to the rank of its incident."""


def entries(
    events: EventBatch, places: Ints, usual: Floats, rates: Mapping[str, float]
) -> list[Entry]:
    """Of the events at these places. `usual` is the usual amount in each one's flow."""
    events = events.take(places)
    currencies, amount = list(events.currency), np.abs(events.amount)
    own_rates = np.array([rates.get(currency, math.nan) for currency in currencies])
    dollars = np.where(np.isnan(events.dollars), amount * own_rates, np.abs(events.dollars))
    usual = np.where(usual[places] > 0, usual[places], np.inf)
    priority = np.where(np.isnan(dollars), ORDINARY_EVENT_DOLLARS * amount / usual, dollars)
    directions = [
        SENT if role == Role.UNSURE and has_partner else _SUM_OF_ROLE[role]
        for role, has_partner in zip(
            events.role.tolist(), events.counterparty.keys.tolist(), strict=True
        )
    ]
    return list(
        map(
            Entry,
            events.player.keys.tolist(),
            events.player,
            events.time.tolist(),
            events.partition.tolist(),
            events.offset.tolist(),
            currencies,
            directions,
            *np.where(np.isnan(sums := [amount, dollars, priority]), 0, sums).tolist(),
        )
    )
