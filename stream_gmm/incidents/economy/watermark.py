"""The stream's time at each event, which the wrong timestamps of a few players do not move.

The watermark of `segments` is worked out only as a churn period ends. This one follows every event.
"""

import numpy as np

from ...columns.arrays import Record
from ...columns.compiled import compiled
from ...events.durations import MINUTE, WEEK

_STEP = 15 * MINUTE
"""An event moves the watermark this far by itself, unless its player made the last move too."""
_VOTES_TO_JUMP, _VOTES_TO_RETREAT = 8, 200
"""A longer jump takes a majority of so many events. So does a return from over a week ahead."""

WATERMARK = [
    ("now", np.float64),
    ("began", np.float64),
    ("mover", np.uint64),
    ("votes", np.int64),  # above 0 for a jump, and below 0 for a retreat
    ("vote", np.float64),
    ("earlier_vote", np.float64),
    ("voter", np.uint64),
    ("earlier_voter", np.uint64),
]


@compiled
def follow(mark: Record, time: float, player: np.uint64) -> None:
    side = (time > mark.now + _STEP) - (time < mark.now - WEEK)
    if not mark.now and time > 0:
        mark.now = mark.began = time
    elif not side:
        mark.votes -= np.sign(mark.votes)
        moves = (time > mark.now) & ((player != mark.mover) | (not player))
        mark.now, mark.mover = (time if moves else mark.now), (player if moves else mark.mover)
    elif time > 0 and (not player or player not in (mark.voter, mark.earlier_voter)):
        mark.votes += side
        if not -_VOTES_TO_RETREAT < mark.votes < _VOTES_TO_JUMP:
            # Of the last three times, the middle one is right even if one is wrong.
            low, high = min(mark.vote, mark.earlier_vote), max(mark.vote, mark.earlier_vote)
            mark.now, mark.votes = min(max(time, low), high), 0
            mark.began = min(mark.began, mark.now)
        mark.voter, mark.earlier_voter = player, mark.voter
        mark.vote, mark.earlier_vote = time, mark.vote
