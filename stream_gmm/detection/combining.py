"""Makes one score of an event's signals and its account's recent past."""

from math import log1p, sqrt

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Record, Rows
from ..columns.compiled import compiled
from ..features.parameters import BULK_WEIGHT, MOST_SUSPICION, PENALTY_SUSPICION, SUSPICION
from ..features.signals import ODD_AMOUNT, OFF_PRICE, OVER_HABIT, OVER_RECORD, View
from ..features.table import record
from .calibration import surprise

SCALE = record(weight=np.float64, group=np.uint64)
"""A signal's weight in this stream, and its view."""
VIEWS = len(View)


@compiled
def weigh(
    event: Record, signals: Floats, curves: Floats, scales: Rows, surprises: NDArray[np.float32]
) -> None:
    """Fill in each signal's calibrated and weighted surprise."""
    for j, scale in enumerate(scales):
        surprises[j] = 0
        if signals[j] == signals[j]:
            surprises[j] = scale.weight * surprise(curves, event.stratum, j, signals[j])
    if event.log_amount > event.log_price and signals[OFF_PRICE] >= 0:
        for j in (OVER_HABIT, OVER_RECORD, ODD_AMOUNT):
            surprises[j] *= BULK_WEIGHT


@compiled
def combine(surprises: NDArray[np.float32], scales: Rows, views: Floats) -> float:
    """`views` is room for each one's largest and total surprise, and is left at zero.

    The norm of order 1.5 lies between the sum, which counts related oddities twice, and the
    maximum, which misses a takeover that is only somewhat odd in three ways.
    """
    for j, scale in enumerate(scales):
        views[0, scale.group] = max(views[0, scale.group], surprises[j])
        views[1, scale.group] += surprises[j]
    total = 0.0
    for view in range(VIEWS):
        # A view's lesser signals add little, and its first nat is what any event has.
        excess = max(views[0, view] + (views[1, view] - views[0, view]) / 8 - 1, 0.0)
        total += excess * sqrt(excess)
        views[0, view] = views[1, view] = 0
    return float(np.float32(total) ** np.float32(2 / 3)) if total else 0.0


@compiled
def with_history(score: float, player: Record, facts: Record) -> float:
    """An account's recent scores add to a case, and never make one alone."""
    added = min(SUSPICION * max(player.suspicion - 2, 0), MOST_SUSPICION)
    if player.penalty > 0.01:
        added += PENALTY_SUSPICION * log1p(player.penalty)
    facts.suspicion = min(added, score)
    player.suspicion = max(player.suspicion, score)
    return float(score + facts.suspicion)
