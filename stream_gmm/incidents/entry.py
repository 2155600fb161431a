"""One event as an incident counts it, and its alert as an incident sees it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ..columns.arrays import Floats, Ints, Rows
from ..detection.verdicts import Verdicts
from ..events.batch import EventBatch
from ..events.exchange_rates import UNITS_PER_DOLLAR
from ..events.roles import Role
from ..settings.events import CurrencySettings
from .parameters import ORDINARY_EVENT_DOLLARS

IN, OUT, SENT, RECEIVED, SHORTFALL, NOWHERE = range(6)
"""Which of an incident's sums an event's money belongs to."""

_SUM_OF_ROLE: dict[int, int] = {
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
_WITH_A_PARTNER = _SUM_OF_ROLE | {Role.UNSURE: SENT}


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
    """For one unit of its currency, or 0 if that has no rate."""
    priority: float
    """What one unit of its currency adds to an incident's `priority`."""
    scale: float
    """How many units of its currency make one of those in which the monitor measures."""


class Flag(msgspec.Struct, gc=False):
    """What is known of an alert without building it."""

    event: int
    alert_id: int
    p_value: float
    feature: str
    shared: int
    series: int
    item_visits: int
    repeats: float
    moving: bool
    is_early: bool
    """These five come from its `READING`."""
    values: tuple[int, ...]
    """The keys of its counterparty and then of its links, with 0 for each that it lacks."""


def entries(
    events: EventBatch, places: Ints, usual: Floats, currencies: CurrencySettings
) -> Iterator[Entry]:
    """Of the events at these places. `usual` is the usual amount in each one's flow."""
    columns: list[Any] = [events.player.keys, events.time, events.partition, events.offset]
    columns += events.role, events.amount, events.dollars, events.quantity, events.counterparty.keys
    rates, default = currencies.rates, currencies.default

    def entry(
        player_id: str,
        currency: str,
        usual: float,
        player: int,
        time: float,
        partition: int,
        offset: int,
        role: int,
        amount: float,
        dollars: float,
        quantity: float,
        partner: int,
    ) -> Entry:
        name = currency or default
        if dollars != dollars:  # It is NaN: a game's own money.
            rate, scale = rates.get(name, 0.0), 1.0
        else:
            rate = (
                dollars / amount if dollars else rates.get(name, 1 / UNITS_PER_DOLLAR.get(name, 1))
            )
            scale = 1 / rate
        priority = rate or (ORDINARY_EVENT_DOLLARS / usual if usual > 0 else 0.0)
        direction = (_WITH_A_PARTNER if partner else _SUM_OF_ROLE)[role]
        amount, quantity = (
            abs(amount) if amount == amount else 0.0,
            quantity if quantity > 0 else 1.0,
        )
        return Entry(
            player, player_id, time, partition, offset, currency, direction,
            amount, quantity, rate, priority, scale,
        )  # fmt: skip

    texts = events.player.take(places), events.currency.take(places)
    return map(entry, *texts, usual.tolist(), *(column[places].tolist() for column in columns))


def flags(verdicts: Verdicts, readings: Rows, first: int) -> Iterator[Flag]:
    """Of the flagged events among the readings, which begin with the alert at `first`."""
    events, flagged = verdicts.events, readings["flagged"]
    places = readings["place"][flagged]
    alerts = slice(first, first + len(places))
    values = (column.keys[places].tolist() for column in (events.counterparty, *events.links))
    names = "item", "item_visits", "repeats", "moving", "is_early"
    return map(
        Flag,
        places.tolist(),
        verdicts.alert_ids[alerts].tolist(),
        verdicts.p_value[places].tolist(),
        verdicts.features[alerts],
        verdicts.shared[alerts].tolist(),
        *(readings[name][flagged].tolist() for name in names),
        zip(*values, strict=True),
    )
