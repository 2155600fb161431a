"""The stream's time at each event, which the wrong timestamps of a few players do not move."""

import numpy as np

from ..columns.arrays import Floats, Keys, Rows
from ..columns.compiled import compiled
from ..events.durations import MINUTE, WEEK

_STEP = 15 * MINUTE
"""An event moves the clock this far by itself, unless its player made the last move too."""
_VOTES_TO_LEAP, _VOTES_TO_RETREAT = 8, 200
"""A longer leap takes a majority of so many events. So does a return from over a week ahead."""

CLOCK = np.dtype(
    [
        ("now", np.float64),
        ("mover", np.uint64),
        ("votes", np.int64),  # above 0 for a leap, and below 0 for a retreat
        ("vote", np.float64),
        ("earlier_vote", np.float64),
        ("voter", np.uint64),
        ("earlier_voter", np.uint64),
    ]
)


@compiled
def tell_times(clocks: Rows, times: Floats, players: Keys) -> tuple[Floats, list[int]]:
    """Give the clock's time after each event, and the events at which it went back."""
    clock, nows, retreats = clocks[0], np.empty(len(times)), [0][:0]
    for i in range(len(times)):
        time, player = times[i], players[i]
        side = (time > clock.now + _STEP) - (time < clock.now - WEEK)
        if not clock.now and time > 0:
            clock.now = time
        elif not side:
            clock.votes -= np.sign(clock.votes)
            if time > clock.now and (player != clock.mover or not player):
                clock.now, clock.mover = time, player
        elif time > 0 and (not player or player not in (clock.voter, clock.earlier_voter)):
            clock.votes += side
            if not -_VOTES_TO_RETREAT < clock.votes < _VOTES_TO_LEAP:
                # Of the last three times, the middle one is right even if one is wrong.
                low, high = min(clock.vote, clock.earlier_vote), max(clock.vote, clock.earlier_vote)
                agreed = min(max(time, low), high)
                if agreed < clock.now:
                    retreats.append(i)
                clock.now, clock.votes = agreed, 0
            clock.voter, clock.earlier_voter = player, clock.voter
            clock.vote, clock.earlier_vote = time, clock.vote
        nows[i] = clock.now
    return nows, retreats
