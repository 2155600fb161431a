"""Activity that is too regular for a person, or that never sleeps.

Each is measured beside what is ordinary in the flow, since a game's timers make people regular too.
"""

from math import log1p

from ..columns.arrays import Floats, Record
from ..columns.compiled import compiled
from .parameters import SLEEP, STEADY, WAKING
from .signals import REGULARITY, SLEEPLESSNESS


@compiled
def score_regularity(
    gap: float, flow: Record, habit: Record, signals: Floats, facts: Record
) -> None:
    """A cumulative sum (Page 1954) that steady gaps raise and uneven ones lower."""
    if gap > SLEEP:
        habit.regularity = habit.regular_gaps = habit.gap = 0
    elif gap:  # Equal times show how coarse the clock is, not how even the player was.
        if habit.gap:
            change = abs(gap - habit.gap) / (gap + habit.gap)
            habit.regularity = max(habit.regularity + STEADY - change, 0)
            habit.regular_gaps = min(habit.regular_gaps + 1, 0xFFFF) if habit.regularity else 0
        habit.gap = gap
    signals[REGULARITY] = 0
    if habit.regularity:
        signals[REGULARITY] = 12 * log1p(habit.regularity / (2 + 10 * flow.regularity))
        facts.regular_gaps, facts.gap = habit.regular_gaps, habit.gap


@compiled
def score_sleep(
    event: Record, flow: Record, player: Record, signals: Floats, facts: Record
) -> None:
    signals[SLEEPLESSNESS] = 0
    if event.passive:
        return
    pause = event.time - player.awake_until
    if abs(pause) >= SLEEP:
        player.awake_until, player.seconds_awake = event.time, 0
    elif pause > 0:
        player.awake_until, player.seconds_awake = event.time, player.seconds_awake + pause
    excess = player.seconds_awake - WAKING - 3 * flow.seconds_awake
    if excess > 0:
        signals[SLEEPLESSNESS] = 10 * log1p(excess / (SLEEP + 6 * flow.seconds_awake))
        facts.seconds_awake = player.seconds_awake


@compiled
def learn(flow: Record, habit: Record, step: float) -> None:
    """No one account can pull the flow's figure far."""
    regularity = min(habit.regularity, 2 * flow.regularity + STEADY)
    flow.regularity += step * (regularity - flow.regularity)


@compiled
def learn_sleep(event: Record, pause: float, flow: Record, player: Record, trust: float) -> None:
    """A mean over the hours that players are active, not over events, and of the last hours alone.

    Where every account is a machine that never sleeps, it keeps up with them.
    """
    weight = trust * min(pause / SLEEP, 1.0)
    flow.awake_weight *= max(1 - abs(event.time - flow.time) / (2 * SLEEP), 0.9)
    flow.time, flow.awake_weight = event.time, max(flow.awake_weight + weight, 1.0)
    awake = min(player.seconds_awake, 2 * flow.seconds_awake + SLEEP)
    flow.seconds_awake += weight / flow.awake_weight * (awake - flow.seconds_awake)
