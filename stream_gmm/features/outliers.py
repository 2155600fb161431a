"""Tells an odd amount from a change that many players share, and a sale from an exploit.

An item has *shifted* when several players in a row have outliers on the same side of its price.
An outlier is *gross* when it is several times that price, or a small part of it.
"""

from math import log

import numpy as np

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from ..mixture import univariate
from .parameters import (
    DEEPEST_SALE,
    ENOUGH,
    GROSS,
    LASTING,
    NARROWEST,
    OUTLIER,
    REPRICED,
    SHIFT,
    SHIFT_MEMORY,
    YOUNG,
)
from .signals import ODD_AMOUNT, OFF_PRICE, OVER_HABIT, OVER_RECORD, OVERSPEND, UNDERSPEND


@compiled
def is_gross(event: Record, flow: Record, item: Record) -> bool:
    """Whether the amount is many times the item's price, or far beyond all of the flow's."""
    if item.baseline.weight and event.log_price == event.log_price:
        farthest = max(GROSS, 2.5 * item.baseline.deviation)
        return bool(abs(event.log_price - item.baseline.centre) > farthest)
    x = event.log_amount
    below, above, _ = univariate.neighbours(flow.amounts, x)
    return bool(above - below == np.inf and min(x - below, above - x) > 0.7 * GROSS)


@compiled
def is_outlier(
    event: Record, flow: Record, item: Record, habit: Record, trust: float, signals: Floats
) -> bool:
    """Whether the amount is kept out of the model. If a shift explains it, clear its signals.

    A sale or a launch is odd for all who take part in it. So is an exploit, but by far more.
    """
    most = 0.0
    for signal in (OVER_HABIT, OVER_RECORD, OFF_PRICE, ODD_AMOUNT):
        most = signals[signal] if signals[signal] > most else most
    has_price = event.log_price == event.log_price
    is_priced = has_price and item.baseline.weight > ENOUGH
    gross = (most > OUTLIER or is_priced) and is_gross(event, flow, item)
    if not event.may_learn:
        return gross or most > OUTLIER
    item.outliers *= 1 - 1 / SHIFT_MEMORY
    is_repriced = has_price and _is_repriced(event, flow, item, habit, gross)
    # It takes less to join a shift than to begin one, until the mixtures have learned it.
    if not gross and most < OUTLIER * (0.75 if item.outliers < SHIFT else 0.5):
        return False
    _count(event, item, trust, gross)
    if item.outliers < SHIFT:
        return gross or most > OUTLIER
    may_be_exploit = gross and abs(event.time - item.since) < LASTING and flow.events > YOUNG
    if may_be_exploit and not is_repriced:
        # Each use of an exploit is evidence of the rest.
        signals[OFF_PRICE] += item.outliers - SHIFT
    else:
        for signal in (OVER_HABIT, OVER_RECORD, OFF_PRICE, ODD_AMOUNT, OVERSPEND, UNDERSPEND):
            signals[signal] = np.nan
    return bool(may_be_exploit)


@compiled
def _count(event: Record, item: Record, trust: float, gross: bool) -> None:
    is_cheap = event.log_price < item.baseline.centre
    if is_cheap != item.is_cheap:  # A shift goes one way. Outliers on both sides are a long tail.
        item.outliers, item.is_cheap = item.outliers / 2, is_cheap
    # A rare item at a high fixed price is always odd, which must not make an exploit of it old.
    if item.outliers < 1 or (not gross and item.baseline.deviation < NARROWEST):
        item.since = event.time
    if np.uint16(event.player) != item.last_player or not event.player:
        item.outliers, item.last_player = item.outliers + trust, np.uint16(event.player)


@compiled
def _is_repriced(event: Record, flow: Record, item: Record, habit: Record, gross: bool) -> bool:
    """Whether this is one purchase at a price that the shop now asks of everyone.

    In an exploit, others go on paying the usual price, or its buyers come straight back for more.
    So the evidence is how many buyers should have come at the usual price by now, and have not.
    """
    gap = abs(flow.events - item.last_event) if item.last_event else 1
    item.last_event = flow.events
    if not event.pays or item.outliers < SHIFT:
        item.usual_gap += (gap - item.usual_gap) / 20 if item.usual_gap > 1 else gap
        item.repriced = 0
        return False
    evidence = min(gap / max(item.usual_gap, 1), 2) - 4 * (habit.repeats > 0)
    item.repriced += evidence if gross else -4 * REPRICED
    item.repriced = min(max(item.repriced, -20 * REPRICED), 20 * REPRICED)
    is_plausible = abs(event.log_price - item.baseline.centre) < -log(DEEPEST_SALE)
    return bool(gross and is_plausible and item.repriced > REPRICED and habit.repeats < 2)
