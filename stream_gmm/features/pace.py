"""How many events come in a row, beside how many usually do for this player in this flow.

Time between events is taken without its sign, so lateness can break a run but never make one. A
run is learned once it is over, so that a thief's tenth purchase is still held to the owner's ways.
"""

from math import log

import numpy as np

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from .baselines import shrunk
from .parameters import FLOW_MEMORY, LASTING, PLAYER_MEMORY, PRIOR_EVENTS, RUNS, SESSION
from .signals import BURST, PACE, REPEATS

_LONGEST = 10
"""A run ends after this many of its gaps, so that a player who never pauses has habits too."""


@compiled
def advance(event: Record, habit: Record) -> float:
    """Give the seconds since the player's last event in the flow, or infinity."""
    gap = abs(event.time - habit.time) if habit.run_events[0] else np.inf
    habit.time = event.time
    return gap


@compiled
def score(
    event: Record, gap: float, flow: Record, habit: Record, signals: Floats, facts: Record
) -> None:
    signals[BURST] = signals[PACE] = most = 0.0
    for scale, run in enumerate(RUNS):
        is_long = habit.run_seconds[scale] > min(_LONGEST * run.gap, LASTING)
        if gap > run.gap or is_long or habit.run_events[scale] == 0xFFFF:
            _end_run(flow, habit, scale, event.may_learn)
        else:
            habit.run_seconds[scale] += gap
        earlier = habit.run_events[scale]
        habit.run_events[scale] += 1
        if earlier:
            # Run lengths are geometric, with a rate that is itself in doubt.
            usual = _usual(flow, habit, scale)
            geometric = earlier * log(1 + 1 / usual)
            surprise = run.weight * run.confidence * log(1 + geometric / run.confidence)
            signal = BURST if scale < SESSION else PACE
            signals[signal] = max(signals[signal], surprise)
            if surprise > most:
                most, facts.usual_run = surprise, 1 + usual
                facts.run_events, facts.run_seconds = earlier + 1, habit.run_seconds[scale]


@compiled
def score_repeats(
    event: Record, gap: float, item: Record, habit: Record, signals: Floats, facts: Record
) -> None:
    """Claiming a daily chest twice is odd, however many other rewards its player earns."""
    if event.item:
        is_repeat = event.item == habit.item and gap < RUNS[SESSION].gap
        habit.item, habit.repeats = event.item, min(habit.repeats + 1, 0xFFFF) * is_repeat
        signals[REPEATS], facts.repeats = 0, habit.repeats
        if is_repeat:
            geometric = -1.0 * habit.repeats * log((item.repeats + 1) / (item.events + 2))
            signals[REPEATS] = 6 * log(1 + geometric / 6)


@compiled
def learn(flow: Record, item: Record, habit: Record, step: float, trust: float) -> None:
    weight = trust / (1 + habit.repeats)
    item.repeats += weight * ((habit.repeats > 0) - item.repeats / FLOW_MEMORY)
    item.events += weight * (1 - item.events / FLOW_MEMORY)
    for scale in range(len(RUNS)):
        flow.continuing[scale] += step * ((habit.run_events[scale] > 1) - flow.continuing[scale])


@compiled
def _usual(flow: Record, habit: Record, scale: int) -> float:
    """How many events are expected to follow the first of a run."""
    everyone = flow.continuing[scale] / (1.001 - flow.continuing[scale])
    return 0.07 + shrunk(habit.usual_runs[scale], habit.runs[scale], everyone)


@compiled
def _end_run(flow: Record, habit: Record, scale: int, may_learn: bool) -> None:
    if habit.run_events[scale] and may_learn:
        further = habit.run_events[scale] - 1.0
        # An account's first runs say who it is. After those, an outlier changes little.
        if further > 5 and habit.runs[scale] > PRIOR_EVENTS:
            usual = _usual(flow, habit, scale)
            further = further if further < 5 * (usual + 1) else 1.5 * usual
        habit.runs[scale] = min(habit.runs[scale] + 1, PLAYER_MEMORY)
        habit.usual_runs[scale] += (further - habit.usual_runs[scale]) / habit.runs[scale]
    habit.run_events[scale] = habit.run_seconds[scale] = 0
