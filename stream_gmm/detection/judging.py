"""The loop that scores each event by what came before it, and then learns from it."""

from math import exp, log, log1p, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Record, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..columns.index import NOWHERE
from ..events.durations import HOUR
from ..features import amounts, outflow, pace, routine
from ..features.contexts import Lookups
from ..features.inputs import Stratum
from ..features.parameters import (
    CONVICTION,
    DAILY,
    FLOW_MEMORY,
    MOST_SUSPICION,
    OUTLIER_WEIGHT,
    SESSION,
    STRIKE,
    SUSPICION,
)
from ..features.signals import OFF_PRICE, OVER_HABIT, OVER_RECORD, PARTNER, View
from ..features.table import record
from ..mixture.univariate import COMPONENTS, ESTABLISHED
from .calibration import surprise

UNUSUAL = 0.05
"""The p-value below which an event counts towards drift."""
_DRIFT_MEMORY = 1000
_VIEWS = len(View)

SCALE = record(weight=np.float64, group=np.int64)
DECISION = record(
    score=np.float64,
    surprise=np.float64,
    trust=np.float64,
    flagged=np.bool_,
    drifted=np.bool_,
)


class Standards(NamedTuple):
    """What events are held to."""

    curves: Floats
    scales: Rows
    """Each signal's `SCALE`."""
    level: float
    """The surprise above which an event is flagged."""
    unusual: Floats
    """One number: the share of recent events that were unusual."""


class Findings(NamedTuple):
    signals: Floats
    """(events, signals), with the score as a last column. Some are filled in beforehand."""
    cleared: NDArray[np.float32]
    """Like those, or empty: the level up to which feedback has called each signal honest."""
    risks: Floats
    """For each event, or empty: what confirmed abuse adds to its score."""
    surprises: NDArray[np.float32]
    """(events, signals), weighted."""
    decisions: Rows
    facts: Rows
    expected: NDArray[np.float32]
    """(events, 3, components), for flagged events alone: masses, log medians and deviations."""


@compiled
def judge(events: Rows, found: Lookups, standards: Standards, findings: Findings) -> None:
    (flows, flow_rows), (items, item_rows), (habits, habit_rows), (players, player_rows) = found[:4]
    partners, partner_rows = found.partners
    curves, scales, level, unusual = standards
    all_signals, cleared, risks, surprises, decisions, all_facts, expected = findings
    views, last = np.zeros((2, _VIEWS)), len(scales)
    for i, event in enumerate(events):
        soon = min(i + AHEAD, len(events) - 1)
        prefetch(players, player_rows[soon])
        prefetch(habits, habit_rows[soon])
        prefetch(habits, habit_rows[soon] + 1)  # A habit spans more than one cache line.
        flow, item = flows[flow_rows[i]], items[item_rows[i]]
        habit, player = habits[habit_rows[i]], players[player_rows[i]]
        signals, facts, decision = all_signals[i], all_facts[i], decisions[i]

        pause = abs(event.time - player.time)
        _measure(event, pause, flow, item, habit, player, signals, facts)
        if event.stratum == Stratum.TRANSFERS:
            strikes = 0.0 if partner_rows[i] == NOWHERE else partners[partner_rows[i]].strikes
            signals[PARTNER] = 4 * log(strikes) if strikes > 1 else 0.0
        for j in range(cleared.shape[1]):
            signals[j] = np.nan if signals[j] <= cleared[i, j] else signals[j]
        unexcused = signals[OVER_RECORD]
        outlier = amounts.is_outlier(event, flow, item, _trust(player.strikes), signals)
        for j in range(last):
            if signals[j] > 0 and scales[j].weight:
                weighted = surprise(curves, event.stratum, j, signals[j]) * scales[j].weight
                if j < OFF_PRICE and event.log_amount > event.log_price and signals[OFF_PRICE] >= 0:
                    weighted *= 0.3  # Where the price is known, the total tells only how many.
                surprises[i, j] = weighted
                views[0, scales[j].group] = max(views[0, scales[j].group], weighted)
                views[1, scales[j].group] += weighted
        score = signals[last] = _with_history(_combine(views), player, facts)
        own = decision.surprise = surprise(curves, event.stratum, last, score)
        decision.score = score
        if len(risks) and risks[i]:
            decision.score += risks[i]
            decision.surprise = surprise(curves, event.stratum, last, decision.score)
        decision.flagged = event.may_alert and decision.surprise > level
        if decision.flagged:
            by_amount = max(surprises[i, OVER_HABIT], surprises[i, OVER_RECORD])
            by_price = surprises[i, OFF_PRICE] > by_amount
            _note_expected(event, flow, item, habit, by_price, expected[i])

        if event.may_learn:
            player.strikes = player.strikes + 1 if own > STRIKE else player.strikes * 0.9
        decision.trust = _trust(max(player.strikes - 2, 0))
        if own > CONVICTION or (outlier and own > 7 and amounts.is_gross(event, flow, item)):
            decision.trust = 0.01
        decision.drifted = unusual[0] > 2 * UNUSUAL
        if event.may_learn:
            is_unusual = own > -log(UNUSUAL) or (unexcused >= 0 and np.isnan(signals[OVER_RECORD]))
            weight = _trust(player.strikes) / habit.run_events[SESSION]
            unusual[0] += weight / _DRIFT_MEMORY * (is_unusual - unusual[0])
            _learn(event, flow, item, habit, player, outlier, own > STRIKE)
            routine.learn_sleep(event, pause, flow, player, _trust(player.strikes))


@compiled
def _measure(
    event: Record,
    pause: float,
    flow: Record,
    item: Record,
    habit: Record,
    player: Record,
    signals: Floats,
    facts: Record,
) -> None:
    gap, player.time = pace.advance(event, habit), event.time
    if player.suspicion:
        player.suspicion *= exp(-pause / HOUR)
    pace.score(event, gap, flow, habit, signals, facts)
    pace.score_repeats(event, gap, item, habit, signals, facts)
    routine.score_regularity(gap, flow, habit, signals, facts)
    routine.score_sleep(event, flow, player, signals, facts)
    outflow.score_money_out(event, pause, flow, player, signals, facts)
    outflow.score_turnaround(event, gap, flow, habit, player, signals, facts)
    amounts.score(event, flow, item, habit, signals, facts)


@compiled
def evidence(surprise: float) -> float:
    """A view's part of the score, before the root. The first nat is what any event has."""
    excess = max(surprise - 1, 0.0)
    return excess * sqrt(excess)


@compiled
def _combine(views: Floats) -> float:
    """Take each view's largest and total surprise, and leave them zero for the next event.

    The norm of order 1.5 lies between the sum, which counts related oddities twice, and the
    maximum, which misses a takeover that is only somewhat odd in three ways.
    """
    total = 0.0
    for view in range(_VIEWS):
        total += evidence(views[0, view] + (views[1, view] - views[0, view]) / 8)
        views[0, view] = views[1, view] = 0
    return total ** (2 / 3) if total else 0.0


@compiled
def _with_history(score: float, player: Record, facts: Record) -> float:
    """An account's recent scores add to a case, and never make one alone."""
    added = min(SUSPICION * max(player.suspicion - 2, 0), MOST_SUSPICION)
    if player.strikes > 0.01:
        added += 1.5 * log1p(player.strikes)
    facts.suspicion = min(added, score)
    player.suspicion = max(player.suspicion, score)
    return float(score + facts.suspicion)


@compiled
def _trust(strikes: float) -> float:
    return 1 / (1 + strikes) ** 2


@compiled
def _learn(
    event: Record,
    flow: Record,
    item: Record,
    habit: Record,
    player: Record,
    outlier: bool,
    extreme: bool,
) -> None:
    """A busy day counts for less than its events, and a session for less than its purchases."""
    today, session = habit.run_events[DAILY], habit.run_events[SESSION]
    shared = _trust(player.strikes) / (1 + (today - 1) / 20)
    own = (OUTLIER_WEIGHT if outlier or extreme else 1.0) / session
    flow.events += 1
    flow.money, flow.negative = event.money, event.negative
    amounts.learn(
        event,
        flow,
        item,
        habit,
        (_trust(player.strikes) / (1 + habit.repeats), shared, own),
        outlier,
    )
    flow.weight = min(flow.weight + shared, FLOW_MEMORY / 2)
    step = shared / (flow.weight + 1)
    pace.learn(flow, item, habit, step, _trust(player.strikes))
    routine.learn(flow, habit, step)
    outflow.learn(flow, habit, player, step / today)


@compiled
def _note_expected(
    event: Record, flow: Record, item: Record, habit: Record, by_price: bool, expected: Floats
) -> None:
    mixture, centre, scale = flow.amounts, 0.0, 1.0
    if by_price:
        quantity = event.log_amount - event.log_price if event.amount else 0.0
        mixture, scale = flow.prices, amounts.price_scale(item)
        centre = amounts.price_centre(item, habit) + quantity
    elif habit.baseline.weight and flow.habits.total > 10:
        mixture, scale = flow.habits, amounts.habit_scale(habit)
        centre = amounts.habit_centre(flow, habit)
    for k in range(COMPONENTS):
        expected[0, k] = mixture.mass[k] * (mixture.mass[k] > ESTABLISHED)
        expected[1, k] = centre + scale * mixture.mean[k]
        expected[2, k] = scale / mixture.precision[k]
