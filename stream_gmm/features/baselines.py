"""A running centre and deviation that outliers can move only a little."""

from ..columns.arrays import Record
from ..columns.compiled import compiled
from .parameters import PRIOR_EVENTS


@compiled
def follow(baseline: Record, x: float, weight: float, memory: float, reach: float) -> None:
    """Once it has a few values, each counts as at most `reach` and two deviations away."""
    if not baseline.weight:
        baseline.weight, baseline.centre, baseline.example = weight, x, x
        return
    baseline.weight = min(baseline.weight + weight, memory)
    step, distance = weight / baseline.weight, x - baseline.centre
    if baseline.weight > 3:
        farthest = reach + 2 * baseline.deviation
        distance = min(max(distance, -farthest), farthest)
    baseline.centre += step * distance
    baseline.deviation += step * (abs(distance) - baseline.deviation)
    if abs(x - baseline.centre) <= abs(baseline.example - baseline.centre):
        baseline.example = x


@compiled
def shrunk(own: float, weight: float, prior: float) -> float:
    """A player's own figure, drawn towards everyone's while there is little behind it."""
    return prior + (own - prior) * weight / (weight + PRIOR_EVENTS)
