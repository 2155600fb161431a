"""What is kept of each player: totals, and running summaries in event time.

An event that its clock does not believe is held in the player's record. It counts in the totals
at once, and in the summaries when the clock gets there, so nothing is learned from a wrong date.
"""

import math

import numpy as np

from ..columns.arrays import Floats, Ints, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..events.durations import DAY
from .clock import ERA, MONTH

BUCKETS = 4
"""Spend is kept in buckets, this many to a horizon."""

MEMORY = 2.0
"""In horizons: how long an active day takes to fade by a factor of e."""

_LARGEST_SPEND = 1e15  # So that no sum of them overflows single precision.

RFM_STATE = np.dtype(
    [
        ("transactions", np.uint32),
        ("spent", np.float32),
        ("total", np.float64),
        ("first", np.float64),
        ("last", np.float64),
        ("held_time", np.float64),
        ("held_since", np.float32),  # the clock, in days, when it came; 0 if nothing is held
        ("held_spend", np.float32),
        ("days", np.float32),  # active: each event adds the time to its neighbour, up to a day
        ("recent_days", np.float32),  # the same, fading, as of `last`
        ("buckets", np.float32, (BUCKETS + 1,)),  # the one that holds `last` comes first
        ("partition", np.int32),
    ]
)


@compiled
def record(
    rfm: Rows,
    rows: Ints,
    partitions: Ints,
    times: Floats,
    nows: Floats,
    spends: Floats,
    horizon: float,
) -> None:
    """Enter events, each with the time that its clock showed after it."""
    for i in range(len(nows)):
        soon = rows[min(i + AHEAD, len(nows) - 1)]
        prefetch(rfm, soon)
        prefetch(rfm, soon + 1)  # A record spans more than one cache line.
        player, time, now = rfm[rows[i]], times[i], nows[i]
        player.transactions += 1
        player.total += spends[i]
        player.partition = partitions[i]
        spend = min(max(spends[i], -_LARGEST_SPEND), _LARGEST_SPEND)
        if player.held_since and now - ERA <= player.held_time <= now:
            _release(player, player.held_time, horizon)
        if now - ERA <= time <= now:
            _enter(player, time, spend, horizon)
            continue
        if player.held_since and abs(time - player.held_time) >= DAY:
            # There is room for one. The earlier is dated by when it came, as suits a device whose
            # clock stays wrong, unless it now looks like a one-off.
            one_off = abs(time - now) < MONTH < abs(player.held_time - now)
            _release(player, math.nan if one_off else player.held_since * DAY, horizon)
        if not player.held_since:
            player.held_time, player.held_since = time, now / DAY or math.nan
        player.held_spend += spend


@compiled
def settle(players: Rows, nows: Floats, origins: Floats, horizon: float, guess: bool) -> None:
    """Enter the held events whose time has come; with `guess`, the others as of when they came."""
    for i in range(len(players)):
        player, now = players[i], nows[i]
        if not player.held_since:
            continue
        if now - ERA <= player.held_time <= now:
            _release(player, player.held_time, horizon)
        elif guess:
            came = player.held_since * DAY
            if math.isnan(came) and not player.days:
                # It came before its clock was set, and is all that is known of the player.
                came = player.held_time if math.isnan(now) else origins[i]
            _release(player, came, horizon)


@compiled
def _release(player: np.record, time: float, horizon: float) -> None:
    """Enter the held event at this time or, at NaN, leave it in the totals alone."""
    if not math.isnan(time):
        _enter(player, time, np.float64(player.held_spend), horizon)
    player.held_since = player.held_spend = 0


@compiled
def _enter(player: np.record, time: float, spend: float, horizon: float) -> None:
    """Late events are as good as punctual ones, but for a guess at how many days they add."""
    if not player.days or abs(time - player.last) > ERA:
        # A past in another era was dated by a clock that has since been outvoted.
        player.first = player.last = time
        player.days = player.recent_days = player.spent = 0
        for bucket in range(BUCKETS + 1):
            player.buckets[bucket] = 0
        added = 1.0
    else:
        added = min(1.0, min(abs(time - player.last), abs(time - player.first)) / DAY)
    ahead = time - player.last
    fading = math.exp(-abs(ahead) / (MEMORY * horizon))
    width = horizon / BUCKETS
    shift = math.floor(time / width) - math.floor(player.last / width)
    if ahead > 0:
        player.last, player.recent_days = time, player.recent_days * fading + added
    else:
        player.first = min(player.first, time)
        added = min(added, 1 + (player.last - player.first) / DAY - player.days)
        player.recent_days += added * fading
    player.days += added
    player.spent += spend
    if shift > 0:
        for bucket in range(BUCKETS, -1, -1):
            player.buckets[bucket] = player.buckets[bucket - shift] if bucket >= shift else 0
    if shift >= -BUCKETS:
        player.buckets[max(0, -shift)] += spend
