"""What is kept of each player: totals, and running summaries of recency, frequency and money."""

import math

import numpy as np

from ..columns.arrays import Floats, Ints, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.durations import DAY
from .spend import ANY, exchange, observe, signed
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
        ("currency", np.uint64),
        ("transactions", np.uint32),
        ("days", np.float32),  # active: each event adds the time to its neighbour, up to a day
        ("recent_days", np.float32),  # the same, fading, as of `last`
        ("buckets", np.float32, (BUCKETS + 1,)),  # the one that holds `last` comes first
        ("partition", np.int32),
        ("kind", np.int8),  # of spend
        ("doubted", np.bool_),  # whether the time of the last event was not believable
    ]
)


@compiled
def record(
    rfm: Rows,
    rows: Ints,
    partitions: Ints,
    times: Floats,
    limits: Floats,
    money: Rows,
    bases: Rows,
    rates: Rows,
    horizon: float,
) -> None:
    """Enter as many events as there are times, each with the latest believable time."""
    basis = bases[0]
    for i in range(len(times)):
        soon = rows[min(i + AHEAD, len(times) - 1)]
        prefetch(rfm, soon)
        prefetch(rfm, soon + 1)  # A record spans more than one cache line.
        player, currency, rank = rfm[rows[i]], money[i].currency, rates[money[i].rate].rank
        player.transactions += 1
        player.partition = partitions[i]
        observe(basis, money[i], rank)
        spend = signed(basis, money[i], rank)
        if spend:
            rate = (
                1.0
                if currency == player.currency
                else exchange(rates, money[i].rate, player.currency)
            )
            outranked = math.isnan(rate) or player.kind not in (ANY, basis.kind)
            if outranked or not (player.paid or player.returned):
                player.paid = player.returned = 0
                _empty_buckets(player)
                player.currency, player.kind, rate = currency, ANY, 1.0
            spend *= rate
            if spend > 0 and not player.paid:
                player.kind = basis.kind
            player.paid += max(spend, 0)
            player.returned -= min(spend, 0)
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
    """Take events' money out of their players' totals or, with a `sign` of -1, put it back."""
    for i in range(len(rows)):
        if rows[i] < 0:
            continue
        player, currency, rank = rfm[rows[i]], money[i].currency, rates[money[i].rate].rank
        spend = signed(bases[0], money[i], rank)
        if currency != player.currency:
            spend *= exchange(rates, money[i].rate, player.currency)
        if spend > 0:
            player.paid = max(player.paid - sign * spend, 0)
        elif spend < 0:
            player.returned = max(player.returned + sign * spend, 0)
        if not math.isnan(spend + times[i]):
            add_spend(player, min(times[i], player.last), -sign * spend, horizon)


@compiled
def add_date(player: np.record, time: float, limit: float, horizon: float) -> None:
    """Late events are as good as punctual ones, but for a guess at how many days they add."""
    if player.doubted and time <= limit < player.last:
        # The stream never got there, and the player is back in the present.
        player.first, player.last, player.doubted = min(player.first, time), time, False
    if not player.days or abs(time - player.last) > ERA:
        # A past in another era was dated before the stream had settled what time it is.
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
