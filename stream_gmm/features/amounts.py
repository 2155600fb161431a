"""How unlikely an amount is, given its flow, its player and its item.

Each flow has three mixtures: over its log amounts, over their distances from the players'
baselines, and over its log prices' distances from the items' baselines. A signal is the surprise
of a tail of one of them, so it needs no scale set by hand.
"""

from math import sqrt

import numpy as np

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from ..mixture import univariate
from .baselines import follow, shrunk
from .outliers import is_gross
from .parameters import (
    ENOUGH,
    FLOW_MEMORY,
    GROSS,
    ITEM_MEMORY,
    NARROWEST,
    OUTLIER_WEIGHT,
    PLAYER_MEMORY,
    SESSION,
    SHIFT,
    YOUNG,
)
from .signals import NEW_FLOW, ODD_AMOUNT, OFF_PRICE, OVER_HABIT, OVER_RECORD, OVERSPEND, UNDERSPEND

_KEPT = 0.85
"""Of the sum of a session's residuals, at each event."""


@compiled
def score(
    event: Record, flow: Record, item: Record, habit: Record, signals: Floats, facts: Record
) -> None:
    x, personal = event.log_amount, habit.baseline.weight > 0
    signals[NEW_FLOW], facts.flow_events = (12.0 if flow.events < 2 else 0.0), flow.events
    # A player's own figure is quoted unless it is nearer this amount than the one expected.
    own, expected = habit.baseline.example, habit_centre(flow, habit)
    facts.personal = personal and abs(own - expected) <= abs(x - own)
    facts.usual_amount = own if facts.personal else flow.baseline.example
    facts.usual_price = item.baseline.example
    if x == x and flow.amounts.total > ENOUGH:
        is_record = not personal or x > habit.record + NARROWEST / 2
        signals[OVER_RECORD] = univariate.tail_surprise(flow.amounts, x, 1.0) if is_record else 0.0
        below, above, distance = univariate.neighbours(flow.amounts, x)
        signals[ODD_AMOUNT] = distance if above - below < np.inf else 0.0
        facts.amount_below, facts.amount_above = below, above
        if personal and flow.habits.total > ENOUGH:
            residual = _habit_residual(x, flow, habit)
            signals[OVER_HABIT] = univariate.tail_surprise(flow.habits, residual, 1.0)
    if event.log_price == event.log_price and item.baseline.weight and flow.prices.total > ENOUGH:
        residual = _price_residual(event.log_price, item, habit)
        signals[OFF_PRICE] = univariate.tail_surprise(flow.prices, residual, np.sign(residual))
    _score_session(event, flow, habit, signals, facts)


@compiled
def _score_session(
    event: Record, flow: Record, habit: Record, signals: Floats, facts: Record
) -> None:
    events, x = habit.run_events[SESSION], event.log_amount
    if events <= 1:
        habit.residuals = habit.session_amount = 0
    habit.session_amount += event.amount
    facts.session_amount, facts.session_events = habit.session_amount, events
    facts.session_seconds = habit.run_seconds[SESSION]
    if x == x and flow.amounts.total > ENOUGH:
        z = (x - habit_centre(flow, habit)) / (flow.baseline.deviation + 3 * NARROWEST)
        habit.residuals = _KEPT * habit.residuals + z
        excess = 2 * habit.residuals / sqrt(min(max(events, 1), 1 / (1 - _KEPT**2)))
        signals[OVERSPEND] = max(excess, 0) if events > 1 else 0.0
        signals[UNDERSPEND] = max(-excess, 0) if events > 2 else 0.0


@compiled
def habit_centre(flow: Record, habit: Record) -> float:
    return shrunk(habit.baseline.centre, habit.baseline.weight, flow.baseline.centre)


@compiled
def habit_scale(habit: Record) -> float:
    """A player who is little known, or whose amounts vary, is given more room."""
    return sqrt(1 + 1 / (habit.baseline.weight + 1) + 0.7 * habit.baseline.deviation**2)


@compiled
def price_centre(item: Record, habit: Record) -> float:
    return float(item.baseline.centre + habit.premium)


@compiled
def price_scale(item: Record) -> float:
    return sqrt(1 + 0.5 / (item.baseline.weight + 1) + 0.1 * item.baseline.deviation**2)


@compiled
def _habit_residual(x: float, flow: Record, habit: Record) -> float:
    return (x - habit_centre(flow, habit)) / habit_scale(habit)


@compiled
def _price_residual(price: float, item: Record, habit: Record) -> float:
    return (price - price_centre(item, habit)) / price_scale(item)


@compiled
def learn(
    event: Record,
    flow: Record,
    item: Record,
    habit: Record,
    weights: tuple[float, float, float],
    outlier: bool,
) -> None:
    """The event has a weight for the item, one for the flow and one for the player's habit."""
    (trusted, busy, own), x, price = weights, event.log_amount, event.log_price
    shared = busy * _outlier_weight(event, flow, item) if outlier else busy
    if price == price:
        if item.baseline.weight and (item.outliers < SHIFT or not is_gross(event, flow, item)):
            residual, weight = _price_residual(price, item, habit), busy * (0.5 if outlier else 1.0)
            univariate.learn(flow.prices, residual, weight, NARROWEST, FLOW_MEMORY)
        if not outlier and item.baseline.weight > 3:
            premium = price - item.baseline.centre
            habit.premium += own / (habit.baseline.weight + 5) * (premium - habit.premium)
        # A gross price may show that a young baseline is wrong. It does not move a settled one.
        is_settled = item.baseline.weight > 6 * ENOUGH
        if shared and not (outlier and is_settled and is_gross(event, flow, item)):
            follow(item.baseline, price, trusted, ITEM_MEMORY, NARROWEST * 2)
    if x != x:
        return
    if habit.baseline.weight and not outlier:
        residual = _habit_residual(x, flow, habit)
        univariate.learn(flow.habits, residual, shared, NARROWEST, FLOW_MEMORY)
    if shared:
        univariate.learn(flow.amounts, x, shared, NARROWEST, FLOW_MEMORY)
        follow(flow.baseline, x, shared, FLOW_MEMORY / 5, GROSS)
    if not habit.baseline.weight:
        habit.record = flow.baseline.centre
    habit.record += own * (x - habit.record if x > habit.record else -NARROWEST / 20)
    follow(habit.baseline, x, own, PLAYER_MEMORY, GROSS)


@compiled
def _outlier_weight(event: Record, flow: Record, item: Record) -> float:
    """Scattered outliers may be a rare price point. Many gross ones are an exploit."""
    if flow.events < YOUNG or not is_gross(event, flow, item):
        return 0.5
    return OUTLIER_WEIGHT if item.outliers < SHIFT else 0.0
