"""The loop that scores each event by what came before it, and then learns from it."""

from math import exp, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints, Record, Rows
from ..columns.compiled import AHEAD, compiled, prefetch
from ..columns.index import NOWHERE
from ..events.durations import HOUR
from ..features import amounts, outflow, pace, routine
from ..features.contexts import Tables, contexts_of
from ..features.inputs import Inputs, Stratum
from ..features.outliers import is_gross, is_outlier
from ..features.signals import FIELDS, OFF_PRICE, OVER_HABIT, OVER_RECORD, PARTNER
from ..mixture.univariate import COMPONENTS, ESTABLISHED
from .calibration import bin_of, surprise
from .combining import VIEWS, combine, weigh, with_history
from .findings import Findings
from .learning import UNUSUAL, calibration_trust, follow_drift, learn, trust


class Standards(NamedTuple):
    """What turns signals into a verdict."""

    curves: Floats
    scales: Rows
    """Each signal's `SCALE`."""
    level: float
    """The surprise above which an event is flagged."""
    unusual: Floats
    """One number: the share of recent events that were unusual."""


@compiled
def judge(
    inputs: Inputs,
    rows: Ints,
    partners: tuple[Ints, Floats],
    tables: Tables,
    standards: Standards,
    findings: Findings,
) -> None:
    """`partners` is from `Partners.look_up`."""
    found, events = contexts_of(tables, inputs, rows), inputs.events
    (flows, flow_rows), (items, item_rows), (habits, habit_rows), (players, player_rows) = found
    curves, scales, level, unusual = standards
    cleared, risks, surprises = findings.cleared, findings.risks, findings.surprises
    views, last = np.zeros((2, VIEWS)), len(scales)
    for i, event in enumerate(events):
        soon = min(i + AHEAD, len(events) - 1)
        prefetch(players, player_rows[soon])
        prefetch(habits, habit_rows[soon])
        prefetch(habits, habit_rows[soon] + 1)  # A habit spans more than one cache line.
        flow, item = flows[flow_rows[i]], items[item_rows[i]]
        habit, player = habits[habit_rows[i]], players[player_rows[i]]
        signals, facts = findings.signals[i], findings.facts[i]

        pause = abs(event.time - player.time)
        _measure(event, pause, flow, item, habit, player, signals, facts)
        if event.stratum == Stratum.TRANSFERS:
            penalty = _partner_penalty(partners, i, tables[3]) if event.has_partner else 0.0
            signals[PARTNER] = 4 * log(penalty) if penalty > 1 else 0.0
        for j in range(cleared.shape[1]):
            signals[j] = np.nan if signals[j] <= cleared[i, j] else signals[j]
        had_amount = signals[OVER_RECORD] >= 0
        outlier = is_outlier(event, flow, item, habit, trust(player.penalty), signals)

        weigh(event, signals, curves, scales, surprises[i])
        score = with_history(combine(surprises[i], scales, views), player, facts)
        # What feedback adds is flagged, but is kept out of all that is learned.
        own = final = surprise(curves, event.stratum, last, score)
        findings.scores[i] = score + (risks[i].nats if len(risks) else 0.0)
        if findings.scores[i] > score:
            final = surprise(curves, event.stratum, last, findings.scores[i])
        findings.p_values[i], findings.drifted[i] = exp(-final), unusual[0] > 2 * UNUSUAL
        findings.flagged[i] = event.may_alert and final > level
        if findings.flagged[i]:
            _note_expected(event, flow, item, habit, surprises[i], findings.expected[i])

        gross = outlier and is_gross(event, flow, item)
        if event.may_learn:
            learn(event, pause, flow, item, habit, player, outlier, own)
            follow_drift(unusual, habit, player, own, had_amount and np.isnan(signals[OVER_RECORD]))
        sample, bins = findings.samples[i], findings.bins[i]
        sample.player, sample.time, sample.stratum = event.player, event.time, event.stratum
        sample.score, sample.fields_surprise = score, surprises[i, FIELDS]
        sample.may_learn, sample.trust = event.may_learn, calibration_trust(player, own, gross)
        for j in range(last):
            bins[j] = bin_of(signals[j])
        bins[last] = bin_of(score)


@compiled
def _partner_penalty(partners: tuple[Ints, Floats], i: int, players: Rows) -> float:
    rows, heard = partners
    return float(heard[i] if rows[i] == NOWHERE else players[rows[i]].penalty)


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
def _note_expected(
    event: Record,
    flow: Record,
    item: Record,
    habit: Record,
    surprises: NDArray[np.float32],
    expected: NDArray[np.float32],
) -> None:
    mixture, centre, scale = flow.amounts, 0.0, 1.0
    if surprises[OFF_PRICE] > max(surprises[OVER_HABIT], surprises[OVER_RECORD]):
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
