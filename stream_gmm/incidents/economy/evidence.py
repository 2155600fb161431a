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

WATCH = np.dtype(
    [
        ("events", np.int64),  # the ordinary ones, in which gaps are measured
        ("open", np.int32),
        ("level", np.int32),  # of the open movement, or else of the strongest evidence
        ("opened", np.float64),
        ("ended", np.float64),
        ("opened_at", np.int64),  # in events
        ("outliers", np.int64),  # since it opened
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
def weigh(watch: Record, first: int, last: int, mass: float, now: float) -> None:
    """Add an outlier to the levels from `first` to `last`, at which its player is new."""
    for level in range(first, last + 1):
        gap = watch.events - watch.latest_at[level] + 1
        faded = watch.score[level] - FADING * max(now - watch.latest[level], 0)
        score = max(faded, 0) - np.log(tail_share(level) * gap) - ALLOWANCE
        if (faded <= 0 and now - watch.latest[level] > HOUR) or score <= 0:
            watch.players[level], watch.since[level] = 0, now
        watch.players[level] += 1
        watch.score[level] = min(max(score, 0), 2 * _threshold(level, mass))
        watch.latest[level], watch.latest_at[level] = now, watch.events
    if watch.open:
        # Milder outliers take part too, once they are as plainly too many.
        milder = watch.level - 1
        if milder >= _MILDEST_JOINING and watch.score[milder] > _threshold(milder, mass):
            watch.level = milder
        watch.outliers += first <= watch.level <= last
        return
    watch.level, lead = 0, -np.inf
    for level in range(last + 1):
        enough = watch.players[level] + watch.peer_players >= FEWEST_PLAYERS
        margin = watch.score[level] + watch.peer_score - _threshold(level, mass)
        margin = margin if enough else min(margin, 0)
        if margin >= lead:
            watch.level, lead = level, margin
    if lead > 0:
        begin(watch, watch.level, now)


@compiled
def begin(watch: Record, level: int, now: float) -> None:
    watch.open, watch.level, watch.opened = 1, level, now
    watch.opened_at, watch.outliers = watch.events, 0
    watch.latest[level], watch.latest_at[level] = now, watch.events
    watch.score[level] = max(watch.score[level], EVIDENCE)


@compiled
def review(watch: Record, now: float) -> None:
    """End an open movement if its outliers have stopped, or come no more often than they should."""
    level = watch.level
    quiet, gap = now - watch.latest[level], watch.events - watch.latest_at[level]
    usual_gap = (watch.latest_at[level] - watch.opened_at) / (watch.outliers + 1) + 1
    if quiet > DAY or not watch.score[level] or (quiet > HOUR and gap > _RETURNED * usual_gap):
        end(watch, now)


@compiled
def is_passing(watch: Record, now: float) -> bool:
    """Whether a movement is open that has not yet lasted. Its series learns nothing meanwhile."""
    return bool(watch.open and now - watch.opened <= LASTING)


@compiled
def end(watch: Record, now: float) -> None:
    watch.open, watch.ended = 0, now
    for level in range(LEVELS):
        watch.score[level], watch.players[level] = 0, 0


@compiled
def _threshold(level: int, mass: float) -> float:
    return float(EVIDENCE + np.log1p(tail_share(level) * mass))
