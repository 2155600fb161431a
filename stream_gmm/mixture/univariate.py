"""A mixture over one number, kept in a record, that takes a step of online EM for each value.

A stream has a few of these for each of its flows, so they are small, start from an all-zero record
and need no warm-up. A value that no component explains gets one of its own, as in a Dirichlet
process, and the two closest components merge to make room.
The components are taken all at once, as lanes.
"""

from math import log
from typing import TypeAlias

import numpy as np

from ..columns.arrays import Record
from ..columns.compiled import compiled
from .kernels.elementary import exp
from .kernels.lanes import Lanes, if_above, larger, largest, load, sqrt, store, total

COMPONENTS = 8
UNIVARIATE = np.dtype(
    [
        ("mass", np.float64, COMPONENTS),
        ("mean", np.float64, COMPONENTS),
        ("variance", np.float64, COMPONENTS),
        ("precision", np.float64, COMPONENTS),  # one over the standard deviation, with its floor
        ("total", np.float64),
    ]
)
Moments: TypeAlias = tuple[Lanes, Lanes, Lanes]
"""Mass, mean and variance: of all components, or of one."""

ESTABLISHED = 1.5
"""A component of less mass takes no part in scores: one odd value must not excuse the next."""
_LOGISTIC = 1.702
"""The logistic function of this many z-scores is within 0.01 of the normal distribution's."""
_NEWBORN_VARIANCE = 0.25
"""A component starts this wide, and narrows as it gains mass."""
_BIRTH = 0.3
"""A value is unexplained where the mixture has seen less than this much mass for each unit."""
_FARTHEST = 30.0
"""Beyond this many nats from every component, a tail is continued as a straight line."""


@compiled
def learn(mixture: Record, x: float, weight: float, floor: float, memory: float) -> None:
    """`floor` is the least standard deviation, and `memory` the most mass that is kept."""
    precision = load(mixture.precision)
    z = (x - load(mixture.mean)) * precision
    evidence = load(mixture.mass) * precision * exp(-0.5 * z * z)
    everything = total(evidence)
    if everything < _BIRTH:
        k = _make_room(mixture)
        mixture.mass[k], mixture.mean[k], mixture.variance[k] = weight, x, 0.0
        added = 0.0 * evidence
    else:
        added = if_above(evidence, 1e-3 * everything, weight / everything * evidence, 0.0)
    _save(mixture, _pooled(_components(mixture, 1.0), (added, x, 0.0)), floor)
    # A young mixture forgets faster, since its first responsibilities were poor ones.
    kept = 1 - weight * max(0.5 / (mixture.total + 50), 1 / memory)
    mixture.total, mass = (mixture.total + weight) * kept, load(mixture.mass)
    store(mixture.mass, if_above(mass, 1e-30, mass * kept, 0.0))  # Subnormal numbers are slow.


@compiled
def tail_surprise(mixture: Record, x: float, side: float) -> float:
    """Minus the log of the chance of a value above `x` (side 1), or below it (side -1).

    Each component's tail is taken as logistic, which is heavier than the normal distribution's.
    """
    mass = load(mixture.mass)
    z = side * _LOGISTIC * (load(mixture.mean) - x) * load(mixture.precision)
    z = if_above(mass, ESTABLISHED, z, -np.inf)
    beyond = max(-largest(z) - _FARTHEST, 0.0)
    if beyond == np.inf:
        return np.nan
    odds = exp(0.0 - larger(z + beyond, -beyond - z))
    shares = if_above(z, 4.0, 1.0, if_above(z, 0.0, 1.0, odds) / (1.0 + odds))
    return max(log(mixture.total / total(mass * shares)), 0.0) + min(beyond, 600.0)


@compiled
def neighbours(mixture: Record, x: float) -> tuple[float, float, float]:
    """The nearest means below and above `x`, or infinity, and the least distance in nats."""
    means = if_above(load(mixture.mass), ESTABLISHED, load(mixture.mean), np.inf)
    distances = larger(x - means, means - x) * larger(load(mixture.precision), 1e-9)
    below = largest(if_above(means, x, -np.inf, means))
    above = -largest(if_above(means, x, 0.0 - means, -np.inf))
    return below, above, -_LOGISTIC * largest(0.0 - distances)


@compiled
def blend(mixture: Record, other: Record, share: float, floor: float) -> None:
    """Move a share of the way to a copy of this mixture that went its own way."""
    ours, theirs = _components(mixture, 1 - share), _components(other, share)
    _save(mixture, _pooled(ours, theirs), floor)
    mixture.total += share * (other.total - mixture.total)


@compiled
def _components(mixture: Record, share: float) -> Moments:
    return share * load(mixture.mass), load(mixture.mean), load(mixture.variance)


@compiled
def _pooled(ours: Moments, theirs: Moments) -> Moments:
    """The M step: add up sufficient statistics."""
    (mass, mean, variance), (added, their_mean, their_variance) = ours, theirs
    step, shift = added / (mass + added + 1e-300), their_mean - mean
    spread = their_variance + (1.0 - step) * shift * shift
    return mass + added, mean + step * shift, variance + step * (spread - variance)


@compiled
def _save(mixture: Record, components: Moments, floor: float) -> None:
    mass, mean, variance = components
    store(mixture.mass, mass)
    store(mixture.mean, mean)
    store(mixture.variance, variance)
    doubt = _NEWBORN_VARIANCE / (1.0 + mass)
    store(mixture.precision, 1.0 / sqrt(variance + floor * floor + doubt))


@compiled
def _make_room(mixture: Record) -> int:
    """Merge the pair that costs least by Ward's criterion, and give the place that comes free."""
    mass, mean, variance = mixture.mass, mixture.mean, mixture.variance
    least, a, b = np.inf, 0, 1
    for heavy in range(COMPONENTS):
        for light in range(COMPONENTS):
            harmonic = mass[heavy] * mass[light] / (mass[heavy] + mass[light] + 1e-300)
            cost = harmonic * (mean[heavy] - mean[light]) ** 2
            if heavy != light and mass[heavy] >= mass[light] and cost < least:
                least, a, b = cost, heavy, light
    kept, freed = (mass[a], mean[a], variance[a]), (mass[b], mean[b], variance[b])
    mass[a], mean[a], variance[a] = _pooled(kept, freed)
    return b
