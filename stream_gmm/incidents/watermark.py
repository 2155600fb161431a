"""The stream's time at each event, which the wrong timestamps of a few players do not move.

The watermark of `segments` is worked out only as a churn period ends. This one follows every event.
"""

import numpy as np

from ..columns.arrays import Floats, Keys, Rows
from ..columns.compiled import compiled
from ..events.durations import MINUTE, WEEK

_STEP = 15 * MINUTE
"""An event moves the watermark this far by itself, unless its player made the last move too."""
_VOTES_TO_JUMP, _VOTES_TO_RETREAT = 8, 200
"""A longer jump takes a majority of so many events. So does a return from over a week ahead."""

WATERMARK = np.dtype(
    [
        ("now", np.float64),
        ("mover", np.uint64),
        ("votes", np.int64),  # above 0 for a jump, and below 0 for a retreat
        ("vote", np.float64),
        ("earlier_vote", np.float64),
        ("voter", np.uint64),
        ("earlier_voter", np.uint64),
    ]
)


@compiled
def follow(watermarks: Rows, times: Floats, players: Keys) -> tuple[Floats, list[int]]:
    """Give the watermark after each event, and the events at which it went back."""
    mark, nows, retreats = watermarks[0], np.empty(len(times)), [0][:0]
    for i in range(len(times)):
        time, player = times[i], players[i]
        side = (time > mark.now + _STEP) - (time < mark.now - WEEK)
        if not mark.now and time > 0:
            mark.now = time
        elif not side:
            mark.votes -= np.sign(mark.votes)
            if time > mark.now and (player != mark.mover or not player):
                mark.now, mark.mover = time, player
        elif time > 0 and (not player or player not in (mark.voter, mark.earlier_voter)):
            mark.votes += side
            if not -_VOTES_TO_RETREAT < mark.votes < _VOTES_TO_JUMP:
                # Of the last three times, the middle one is right even if one is wrong.
                low, high = min(mark.vote, mark.earlier_vote), max(mark.vote, mark.earlier_vote)
                agreed = min(max(time, low), high)
                if agreed < mark.now:
                    retreats.append(i)
                mark.now, mark.votes = agreed, 0
            mark.voter, mark.earlier_voter = player, mark.voter
            mark.vote, mark.earlier_vote = time, mark.vote
        nows[i] = mark.now
    return nows, retreats
