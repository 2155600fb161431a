"""Decides when outliers come too often, from too many players, to be chance.

Each level of rarity has a CUSUM (Page 1954) of the gaps between its outliers. An outlier that is
due once in 1,000 events and comes after 10 adds log 100. So an exploit is found whether it is all
of a rare item's events, or one in a thousand of a common one's.
"""

import numpy as np

from ...columns.arrays import Record
from ...columns.compiled import compiled
from ...events.durations import DAY, HOUR
from ..parameters import ALLOWANCE, EVIDENCE, FADING, FEWEST_PLAYERS, LASTING
from .distribution import LEVELS, tail_share

_RETURNED = 20
"""A movement is over once this many of its usual gaps have passed with no outlier."""
_MILDEST_JOINING = 2
"""Outliers below this level are too often honest to be added to a movement that is open."""

CUSUM = np.dtype(
    [
        ("events", np.int64),  # the ordinary ones, in which gaps are measured
        ("open", np.int32),
        ("level", np.int32),  # of the open movement, or else of the strongest evidence
        ("opened", np.float64),
        ("ended", np.float64),
        ("opened_at", np.int64),  # in events
        ("outliers", np.int64),  # since it opened
        ("unmoved", np.int64),  # the events at the usual amount since then
        ("peer_score", np.float64),  # what other workers have gathered
        ("peer_players", np.int64),
        ("score", np.float64, LEVELS),
        ("players", np.int64, LEVELS),
        ("since", np.float64, LEVELS),  # when the score last stood at zero
        ("latest", np.float64, LEVELS),
        ("latest_at", np.int64, LEVELS),
    ]
)


@compiled
def weigh(cusum: Record, first: int, last: int, mass: float, now: float) -> None:
    """Add an outlier to the levels from `first` to `last`, at which its player is new."""
    for level in range(first, last + 1):
        gap = cusum.events - cusum.latest_at[level] + 1
        faded = cusum.score[level] - FADING * max(now - cusum.latest[level], 0)
        score = max(faded, 0) - np.log(tail_share(level) * gap) - ALLOWANCE
        if (faded <= 0 and now - cusum.latest[level] > HOUR) or score <= 0:
            cusum.players[level], cusum.since[level] = 0, now
        cusum.players[level] += 1
        cusum.score[level] = min(max(score, 0), 2 * _threshold(level, mass))
        cusum.latest[level], cusum.latest_at[level] = now, cusum.events
    if cusum.open:
        # Milder outliers take part too, once they are as plainly too many.
        milder = cusum.level - 1
        if milder >= _MILDEST_JOINING and cusum.score[milder] > _threshold(milder, mass):
            cusum.level = milder
        cusum.outliers += first <= cusum.level <= last
        return
    cusum.level, lead = 0, -np.inf
    for level in range(last + 1):
        enough = cusum.players[level] + cusum.peer_players >= FEWEST_PLAYERS
        margin = cusum.score[level] + cusum.peer_score - _threshold(level, mass)
        margin = margin if enough else min(margin, 0)
        if margin >= lead:
            cusum.level, lead = level, margin
    if lead > 0:
        begin(cusum, cusum.level, now)


@compiled
def begin(cusum: Record, level: int, now: float) -> None:
    cusum.open, cusum.level, cusum.opened = 1, level, now
    cusum.opened_at, cusum.outliers, cusum.unmoved = cusum.events, 0, 0
    cusum.latest[level], cusum.latest_at[level] = now, cusum.events
    cusum.score[level] = max(cusum.score[level], EVIDENCE)


@compiled
def review(cusum: Record, now: float) -> None:
    """End an open movement if its outliers have stopped, or come no more often than they should."""
    level = cusum.level
    quiet, gap = now - cusum.latest[level], cusum.events - cusum.latest_at[level]
    usual_gap = (cusum.latest_at[level] - cusum.opened_at) / (cusum.outliers + 1) + 1
    if quiet > DAY or not cusum.score[level] or (quiet > HOUR and gap > _RETURNED * usual_gap):
        end(cusum, now)


@compiled
def is_passing(cusum: Record, now: float) -> bool:
    """Whether a movement is open that has not yet lasted. Its series learns nothing meanwhile."""
    return bool(cusum.open and now - cusum.opened <= LASTING)


@compiled
def end(cusum: Record, now: float) -> None:
    cusum.open, cusum.ended = 0, now
    for level in range(LEVELS):
        cusum.score[level], cusum.players[level] = 0, 0


@compiled
def _threshold(level: int, mass: float) -> float:
    return float(EVIDENCE + np.log1p(tail_share(level) * mass))
