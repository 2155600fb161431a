"""How much its flow, its item and its player's habit learn from one judged event."""

from math import log

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from ..features import amounts, outflow, pace, routine
from ..features.parameters import (
    BUSY_DAY,
    CERTAIN,
    DAILY,
    EXTREME,
    FLOW_MEMORY,
    OUTLIER_WEIGHT,
    SESSION,
)

UNUSUAL = 0.05
"""The p-value below which an event counts towards drift."""
_DRIFT_MEMORY = 1000


@compiled
def trust(penalty: float) -> float:
    return 1 / (1 + penalty) ** 2


@compiled
def calibration_trust(player: Record, surprise: float, is_gross_outlier: bool) -> float:
    """Honest players have odd moments too, so a small penalty costs nothing here."""
    if surprise > CERTAIN or (is_gross_outlier and surprise > EXTREME - 1.3):
        return 0.01
    return trust(max(player.penalty - 2, 0))


@compiled
def learn(
    event: Record,
    pause: float,
    flow: Record,
    item: Record,
    habit: Record,
    player: Record,
    outlier: bool,
    surprise: float,
) -> None:
    """A busy day counts for less than its events, and a session for less than its purchases."""
    player.penalty = player.penalty + 1 if surprise > EXTREME else player.penalty * 0.9
    trusted, today = trust(player.penalty), habit.run_events[DAILY]
    shared = trusted / (1 + (today - 1) / BUSY_DAY)
    own = (OUTLIER_WEIGHT if outlier or surprise > EXTREME else 1.0) / habit.run_events[SESSION]
    flow.events += 1
    flow.money, flow.negative = event.money, event.negative
    amounts.learn(event, flow, item, habit, (trusted / (1 + habit.repeats), shared, own), outlier)
    flow.weight = min(flow.weight + shared, FLOW_MEMORY / 2)
    step = shared / (flow.weight + 1)
    pace.learn(flow, item, habit, step, trusted)
    routine.learn(flow, habit, step)
    routine.learn_sleep(event, pause, flow, player, trusted)
    outflow.learn(flow, habit, player, step / today)


@compiled
def follow_drift(
    unusual: Floats, habit: Record, player: Record, surprise: float, excused: bool
) -> None:
    """An amount that a shift explains is a change too, though it has no surprise left."""
    weight = trust(player.penalty) / habit.run_events[SESSION]
    unusual[0] += weight / _DRIFT_MEMORY * ((excused or surprise > -log(UNUSUAL)) - unusual[0])
