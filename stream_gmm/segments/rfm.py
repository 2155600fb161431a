"""What is kept of each player: totals, and running summaries of recency, frequency and money."""

import math
from typing import TypeAlias

import numpy as np

from ..columns.arrays import Floats, Ints, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.durations import DAY
from ..events.roles import Role
from .spend import ANY, exchange, raise_basis, spend_of
from .watermarks import ERA

BUCKETS = 4
"""Spend is kept in buckets, this many to a horizon."""

MEMORY = 2.0
"""In horizons: how long an active day takes to fade by a factor of e."""

RFM_STATE = np.dtype(
    [
        ("first", np.float64),
        ("last", np.float64),
        ("paid", np.float64),  # all money is in `currency`
        ("returned", np.float64),
        ("unmatched", np.float64),  # abusive payments less reversals: see `_match`
        ("reversed_at", np.float64),  # the time of the latest reversal
        ("buckets", np.float64, (BUCKETS + 1,)),  # the one that holds `last` comes first
        ("currency", np.uint64),
        ("transactions", np.uint32),
        ("days", np.float32),  # active: each event adds the time to its neighbour, up to a day
        ("recent_days", np.float32),  # the same, fading, as of `last`
        ("partition", np.int32),
        ("kind", np.int8),  # of spend: see `spend.py`
        ("doubted", np.bool_),  # whether the time of the last event was not believable
    ]
)

Entries: TypeAlias = tuple[Ints, Ints, Floats, Floats, Rows]
"""For each event: its player's row, partition, time, latest believable time and `MONEY`."""


@compiled
def record(
    rfm: Rows, entries: Entries, start: int, stop: int, bases: Rows, rates: Rows, horizon: float
) -> None:
    """Add the events from `start` to `stop` to their players' records."""
    (rows, partitions, times, limits, money), basis = entries, bases[0]
    for i in range(start, stop):
        soon = rows[min(i + AHEAD, stop - 1)]
        prefetch(rfm, soon)
        prefetch(rfm, soon + 1)  # A record spans more than one cache line.
        player, currency, rank = rfm[rows[i]], money[i].currency, rates[money[i].rate].rank
        player.transactions += 1
        player.partition = partitions[i]
        raise_basis(basis, money[i], rank)
        spend = spend_of(basis, money[i], rank)
        if spend:
            rate = (
                1.0
                if currency == player.currency
                else exchange(rates, money[i].rate, player.currency)
            )
            outranked = math.isnan(rate) or player.kind not in (ANY, basis.kind)
            if outranked or not (player.paid or player.returned or player.unmatched):
                player.paid = player.returned = player.unmatched = 0
                _empty_buckets(player)
                player.currency, player.kind, rate = currency, ANY, 1.0
            spend *= rate
            if spend > 0 and not player.paid:
                player.kind = basis.kind
            player.paid += max(spend, 0)
            player.returned -= min(spend, 0)
            if money[i].role == Role.REVERSAL:
                player.reversed_at = np.fmax(player.reversed_at, times[i])
                spend += _match(player, spend)
        if not math.isnan(times[i]):
            add_date(player, times[i], limits[i], horizon)
            add_spend(player, times[i], spend, horizon)


@compiled
def retract(
    rfm: Rows,
    rows: Ints,
    times: Floats,
    money: Rows,
    bases: Rows,
    rates: Rows,
    horizon: float,
    sign: int,
) -> None:
    """Take abusive payments out of their players' totals or, with a `sign` of -1, put it back."""
    for i in range(len(rows)):
        if rows[i] < 0:
            continue
        player, currency, rank = rfm[rows[i]], money[i].currency, rates[money[i].rate].rank
        spend = spend_of(bases[0], money[i], rank)
        if currency != player.currency:
            spend *= exchange(rates, money[i].rate, player.currency)
        if spend > 0:
            if player.reversed_at < times[i]:  # Earlier reversals were of other payments.
                player.unmatched = max(player.unmatched, 0)
            change = _match(player, sign * spend)
            if not math.isnan(times[i]):
                add_spend(player, min(times[i], player.last), change, horizon)


@compiled
def _match(player: np.record, amount: float) -> float:
    """Add an abusive payment, or a reversal as a negative amount. Give the change to `paid`.

    A stolen card's payment is often both marked as abuse and charged back, in either order. So
    abusive payments are kept out of `paid` only as far as no reversal has taken them off already.
    """
    before = max(player.unmatched, 0)
    player.unmatched += amount
    change: float = max(before - max(player.unmatched, 0), -player.paid)
    player.paid += change
    return change


@compiled
def add_date(player: np.record, time: float, limit: float, horizon: float) -> None:
    """A late event counts like a punctual one, except that its active days are estimated."""
    if player.doubted and time <= limit < player.last:
        # The last date was far ahead and this one is ordinary, so the last was wrong.
        player.first, player.last, player.doubted = min(player.first, time), time, False
    if not player.days or abs(time - player.last) > ERA:
        # Dates so far apart cannot both be right. The watermark has vouched for the new one.
        player.first = player.last = time
        player.days = player.recent_days = 0
        added = 1.0
    else:
        added = min(1.0, min(abs(time - player.last), abs(time - player.first)) / DAY)
    fading = math.exp(-abs(time - player.last) / (MEMORY * horizon))
    if time >= player.last:
        shift = _buckets_between(player.last, time, horizon)
        if shift:
            for bucket in range(BUCKETS, -1, -1):
                player.buckets[bucket] = player.buckets[bucket - shift] if bucket >= shift else 0
        player.last, player.recent_days = time, player.recent_days * fading + added
        player.doubted = time > limit
    else:
        player.first = min(player.first, time)
        added = min(added, max(1 + (player.last - player.first) / DAY - player.days, 0))
        player.recent_days += added * fading
    player.days += added


@compiled
def add_spend(player: np.record, time: float, spend: float, horizon: float) -> None:
    bucket = _buckets_between(time, player.last, horizon)
    if bucket <= BUCKETS:
        player.buckets[bucket] += spend


@compiled
def _buckets_between(earlier: float, later: float, horizon: float) -> int:
    width = horizon / BUCKETS
    return math.floor(later / width) - math.floor(earlier / width)


@compiled
def _empty_buckets(player: np.record) -> None:
    for bucket in range(BUCKETS + 1):
        player.buckets[bucket] = 0
