"""A mixture over one number, kept in a record, that takes a step of online EM for each value.

A stream has a few of these for each of its flows, so they are small, start from an all-zero record
and need no warm-up. A value that no component explains gets one of its own, as in a Dirichlet
process, and the two closest components merge to make room.
"""

from math import exp, log, sqrt

import numpy as np

from ..columns.arrays import Record
from ..columns.compiled import compiled

COMPONENTS = 8
UNIVARIATE = np.dtype(
    [
        ("mass", np.float64, COMPONENTS),
        ("mean", np.float64, COMPONENTS),
        ("variance", np.float64, COMPONENTS),
        ("precision", np.float64, COMPONENTS),  # one over the standard deviation, with its floor
        ("evidence", np.float64, COMPONENTS),  # room for the E step
        ("total", np.float64),
    ]
)

ESTABLISHED = 1.5
"""A component of less mass takes no part in scores: one odd value must not excuse the next."""
_LOGISTIC = 1.702
"""The logistic function of this many z-scores is within 0.01 of the normal distribution's."""
_NEWBORN_VARIANCE = 0.25
"""A component starts this wide, and narrows as it gains mass."""
_BIRTH = 0.3
"""A value is unexplained where the mixture has seen less than this much mass for each unit."""


@compiled
def learn(mixture: Record, x: float, weight: float, floor: float, memory: float) -> None:
    """`floor` is the least standard deviation, and `memory` the most mass that is kept."""
    evidence = 0.0
    for k in range(COMPONENTS):
        z = (x - mixture.mean[k]) * mixture.precision[k]
        density = mixture.precision[k] * exp(-z * z / 2) if abs(z) < 6 else 0.0
        mixture.evidence[k] = mixture.mass[k] * density
        evidence += mixture.evidence[k]
    if evidence < _BIRTH:
        _add(mixture, _make_room(mixture, floor), weight, x, 0.0, floor)
    else:
        for k in range(COMPONENTS):
            responsibility = mixture.evidence[k] / evidence
            if responsibility > 1e-3:
                _add(mixture, k, weight * responsibility, x, 0.0, floor)
    # A young mixture forgets faster, since its first responsibilities were poor ones.
    kept = 1 - weight * max(0.5 / (mixture.total + 50), 1 / memory)
    mixture.total = (mixture.total + weight) * kept
    for k in range(COMPONENTS):
        mixture.mass[k] *= kept


@compiled
def tail_surprise(mixture: Record, x: float, side: float) -> float:
    """Minus the log of the chance of a value above `x` (side 1), or below it (side -1).

    Each component's tail is taken as logistic, which is heavier than the normal distribution's.
    """
    tail = 0.0
    for k in range(COMPONENTS):
        if mixture.mass[k] > ESTABLISHED:
            z = side * _LOGISTIC * (x - mixture.mean[k]) * mixture.precision[k]
            tail += mixture.mass[k] / (1 + exp(min(z, 600.0))) if z > -4 else mixture.mass[k]
    return max(log(mixture.total / tail), 0.0) if tail else np.nan


@compiled
def neighbours(mixture: Record, x: float) -> tuple[float, float, float]:
    """The nearest means below and above `x`, or infinity, and the least distance in nats."""
    below, above, distance = -np.inf, np.inf, np.inf
    for k in range(COMPONENTS):
        if mixture.mass[k] > ESTABLISHED:
            mean = mixture.mean[k]
            below, above = (max(below, mean), above) if mean <= x else (below, min(above, mean))
            distance = min(distance, _LOGISTIC * abs(x - mean) * mixture.precision[k])
    return below, above, distance


@compiled
def blend(mixture: Record, other: Record, share: float, floor: float) -> None:
    """Move a share of the way to a copy of this mixture that went its own way."""
    for k in range(COMPONENTS):
        mixture.mass[k] *= 1 - share
        if share * other.mass[k]:
            _add(mixture, k, share * other.mass[k], other.mean[k], other.variance[k], floor)
    mixture.total += share * (other.total - mixture.total)


@compiled
def _add(mixture: Record, k: int, mass: float, mean: float, variance: float, floor: float) -> None:
    """The M step: pool a component's sufficient statistics with these."""
    mixture.mass[k] += mass
    step, shift = mass / mixture.mass[k], mean - mixture.mean[k]
    mixture.mean[k] += step * shift
    mixture.variance[k] += step * (variance + (1 - step) * shift * shift - mixture.variance[k])
    doubt = _NEWBORN_VARIANCE / (1 + mixture.mass[k])
    mixture.precision[k] = 1 / sqrt(mixture.variance[k] + floor * floor + doubt)


@compiled
def _make_room(mixture: Record, floor: float) -> int:
    """Merge the pair that costs least by Ward's criterion, and give the place that comes free."""
    least, kept, freed = np.inf, 0, 1
    for a in range(COMPONENTS):
        for b in range(COMPONENTS):
            heavy, light = mixture.mass[a], mixture.mass[b]
            cost = (
                heavy * light / (heavy + light + 1e-300) * (mixture.mean[a] - mixture.mean[b]) ** 2
            )
            if a != b and heavy >= light and cost < least:
                least, kept, freed = cost, a, b
    if mixture.mass[freed]:
        mass, mean, variance = mixture.mass[freed], mixture.mean[freed], mixture.variance[freed]
        _add(mixture, kept, mass, mean, variance, floor)
    mixture.mass[freed] = 0
    return freed
