"""Money that keeps going back to a player, and money that leaves just as it came."""

from math import exp, log1p, sqrt

import numpy as np

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from ..events.durations import HOUR
from .parameters import MONEY_OUT_MEMORY
from .signals import MONEY_OUT, TURNAROUND


@compiled
def score_money_out(
    event: Record, pause: float, flow: Record, player: Record, signals: Floats, facts: Record
) -> None:
    """It marks the purchases between the refunds too."""
    if player.outs:
        # Paying in wears the count down, since a busy player takes money out more often.
        player.outs *= exp(-pause / MONEY_OUT_MEMORY) * (0.9 if event.comes_in else 1.0)
    player.outs += event.goes_back
    excess = player.outs - 0.2 - flow.outs
    signals[MONEY_OUT], facts.outs = (5 * log1p(excess) if excess > 0 else 0.0), player.outs


@compiled
def score_turnaround(
    event: Record,
    gap: float,
    flow: Record,
    habit: Record,
    player: Record,
    signals: Floats,
    facts: Record,
) -> None:
    signals[TURNAROUND] = 0
    if habit.turnarounds:
        habit.turnarounds *= exp(-gap / MONEY_OUT_MEMORY)
    waited = abs(event.time - player.inflow_time)
    is_waiting = player.inflow > 0 and player.inflow_money == np.uint32(event.money)
    if event.amount and event.comes_in:
        if is_waiting and waited < HOUR:
            player.inflow_seconds += waited
        else:
            player.inflow, player.inflow_seconds, player.inflow_money = 0, 0, np.uint32(event.money)
        player.inflow += event.amount
        player.inflow_time = event.time
    elif event.amount and event.goes_out and is_waiting:
        covered = player.inflow / event.amount
        match = min(covered, 1 / sqrt(covered)) * exp(-waited / HOUR)
        habit.turnarounds += match
        if match > 0.2:
            signals[TURNAROUND] = 5 * log1p(habit.turnarounds / (flow.turnarounds + 0.07))
            facts.inflow, facts.inflow_seconds = player.inflow, player.inflow_seconds + waited
        player.inflow = max(player.inflow - event.amount, 0)


@compiled
def learn(flow: Record, habit: Record, player: Record, step: float) -> None:
    flow.outs += step * (min(player.outs, 2 * flow.outs + 1) - flow.outs)
    flow.turnarounds += step * (habit.turnarounds - flow.turnarounds)
