"""Turns signals and scores into surprises, by fading histograms of those that came before.

The body of a histogram is believed as it is. Its far tail is not, for abuse lives there: a
threshold at the top 0.1% of all scores would pass most of an attack that makes up 0.4%. So the
tail is continued from the stretch just below it, and what lies above that line is taken for abuse.
"""

from math import log, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Floats, Ints, State
from ..columns.compiled import compiled
from ..features.inputs import Stratum
from ..features.parameters import CALIBRATION_MEMORY
from ..features.signals import Signal, View

Bins: TypeAlias = NDArray[np.uint8]
"""(events, signals): where each signal, and last the score, falls in its histogram."""

_BINS, _BINS_A_ROOT = 256, 14
_ABSENT = _BINS - 1
"""The bin of a signal that does not apply. No score reaches it."""
_EDGES = (np.arange(_BINS) / _BINS_A_ROOT) ** 2
_KNEE, _SHOULDER = 0.01, 0.07
"""The shares between which the tail's slope is measured."""
_FAR = 5e-4
"""The share beyond which any excess over the continued tail counts as abuse."""
_REMOTE = 20.0
"""Beyond this score, surprise grows no faster than its logarithm."""
_FEWEST = 20
"""A histogram with less weight than this gives way to the prior."""


class _Shape(NamedTuple):
    """What a tail may look like. Slopes are in nats of surprise for each nat of score."""

    power: float
    """The tail falls exponentially with this power of the score."""
    most_abuse: float
    """Of all weight. Any more than this in the tail is too common to be set aside."""
    steepest: float
    """It keeps tied scores off a cliff's edge."""
    under_attack: float
    """The least slope while an attack fills the tail, so that it cannot be measured."""


_SIGNAL = _Shape(power=0.75, most_abuse=0.003, steepest=1.15, under_attack=0.8)
_SCORE = _Shape(power=0.5, most_abuse=0.0015, steepest=4.0, under_attack=1.0)


class Calibration:
    """One curve for each stratum and signal, and a last one in each stratum for the score."""

    def __init__(self, signals: list[Signal]) -> None:
        self.names = [*(signal.name for signal in signals), "score"]
        # Links and further fields have no natural scale: they are silent until calibrated.
        priors = [float(not each.field and each.view != View.FIELDS) for each in signals]
        self._priors = np.array([*priors, 0.6])
        self._counts = np.zeros((len(Stratum), len(self.names), _BINS))
        self.refit(np.zeros(len(Stratum)))

    def refit(self, attack: Floats) -> None:
        """`attack` is from 0 to 1 for each stratum. Earlier curves stay as they are."""
        self.curves = _curves(self._counts, self._priors, attack)

    def count(self, strata: Ints, bins: Bins, weights: Floats) -> Floats:
        """Add a block, and give the share of the past that each stratum has kept."""
        block = np.zeros_like(self._counts)
        _count(block, strata, bins, weights)
        block[:, :, _ABSENT] = 0
        old, new = self._counts[:, -1].cumsum(axis=1), block[:, -1].cumsum(axis=1)
        # A young histogram forgets faster, since the model behind its scores was changing.
        memory = np.clip(2 * (old[:, -1] + new[:, -1]), 1, CALIBRATION_MEMORY)
        # So does one that is unlike the block, by more than chance in a Kolmogorov-Smirnov test.
        distance = np.abs(old / (old[:, -1:] + 1e-9) - new / (new[:, -1:] + 1e-9)).max(axis=1)
        change = np.maximum(distance - 1.5 / np.sqrt(new[:, -1] + 1e-9), 0)
        kept: Floats = (1 - new[:, -1] / memory) * (1 - change) ** 3
        self._counts = kept[:, None, None] * self._counts + block
        return kept

    def clear(self) -> None:
        """Forget the counts, but go on with the curves until the next refit."""
        self._counts[:] = 0

    def threshold(self, level: float) -> float:
        """The score that has this surprise, in the busiest stratum."""
        busiest = self._counts[:, -1].sum(axis=1).argmax()
        return float(np.interp(level, self.curves[busiest, -1], _EDGES))

    def mean_score(self) -> float:
        counts = self._counts[:, -1].sum(axis=0)
        return float(counts @ _EDGES / max(counts.sum(), 1))

    def model(self) -> State:
        return dict(zip(self.names, self._counts.transpose(1, 0, 2).copy(), strict=True))

    def merge(self, model: State, share: float) -> None:
        for column, name in enumerate(self.names):
            self._counts[:, column] *= 1 - share
            self._counts[:, column] += share * model[name]


@compiled
def surprise(curves: Floats, stratum: int, column: int, score: float) -> float:
    place = _place(score)
    low, curve = int(place), curves[stratum, column]
    below, above = curve[np.uint64(low)], curve[np.uint64(low + 1)]
    return float(below + (place - low) * (above - below))


@compiled
def bin_of(score: float) -> int:
    return int(_place(score)) if score == score else _ABSENT


@compiled
def _place(score: float) -> float:
    return min(sqrt(score if score > 0 else 0.0) * _BINS_A_ROOT, _BINS - 1.001)


@compiled
def _count(counts: Floats, strata: Ints, bins: Bins, weights: Floats) -> None:
    for i, weight in enumerate(weights):
        histograms = counts[strata[i]]
        for column in range(bins.shape[1]):
            histograms[column, bins[i, column]] += weight


@compiled
def _curves(counts: Floats, priors: Floats, attack: Floats) -> Floats:
    curves = np.empty(counts.shape)
    for stratum in range(len(counts)):
        for column, prior in enumerate(priors):
            curve, shape = curves[stratum, column], _SIGNAL if column < len(priors) - 1 else _SCORE
            total = 0.0
            for b in range(_BINS - 1, -1, -1):
                total += counts[stratum, column, b]
                curve[b] = total
            if total < _FEWEST:
                for b in range(_BINS):
                    curve[b] = prior * _EDGES[b]
            else:
                _fit(curve, shape, attack[stratum])
    return curves


@compiled
def _fit(curve: Floats, shape: _Shape, attack: float) -> None:
    """Turn the weight at and above each edge into the surprise there."""
    total = curve[0]
    knee = min(max(_KNEE, 10 / total), 0.15)
    shoulder = min(knee * _SHOULDER / _KNEE, 0.6)
    abuse = far = slope = 0.0
    for _ in range(3):
        near = (1 + _quantile(curve, total * (abuse + shoulder * (1 - abuse)))) ** shape.power
        far = (1 + _quantile(curve, total * (abuse + knee * (1 - abuse)))) ** shape.power
        slope = log(shoulder / knee) / max(far - near, 1e-3)
        remote = (far + log(knee / _FAR) / slope) ** (1 / shape.power) - 1
        abuse = min(max(curve[int(_place(remote) + 0.5)] / total - _FAR, 0.0), shape.most_abuse)
    start, last = _quantile(curve, total * _SHOULDER), 0.0
    for b in range(_BINS):
        share, reach = curve[b] / total, (1 + _EDGES[b]) ** shape.power
        if reach <= far:
            value = _without(share, abuse)
        else:
            value = min(-log(knee) + (reach - far) * slope, _without(share, shape.most_abuse))
            # Honest events are no commoner than all events, which bounds a tail that is light.
            value = max(value, -log(share + 2 / total))
        if attack and _EDGES[b] > start:
            line = -log(_SHOULDER) + (_EDGES[b] - start) * shape.under_attack
            value += attack * max(line - value, 0)
        # Far out, a small step of EM moves a remote mode's scores a long way.
        slope_limit = shape.steepest * _REMOTE / max(_EDGES[b], _REMOTE)
        steepest = last + (_EDGES[b] - _EDGES[max(b - 1, 0)]) * slope_limit
        curve[b] = last = max(min(value, steepest), last + 1e-9 * b)


@compiled
def _quantile(above: Floats, weight: float) -> float:
    """The score that has this much weight above it."""
    b = 1
    while b < _BINS - 1 and above[b] > weight:
        b += 1
    part = log(above[b - 1] / weight) / log(above[b - 1] / max(above[b], 1e-12) + 1e-12)
    return float(_EDGES[b - 1] + min(part, 1.0) * (_EDGES[b] - _EDGES[b - 1]))


@compiled
def _without(share: float, abuse: float) -> float:
    """The surprise that a share implies, once this much is taken off the top."""
    return -log((share - abuse) / (1 - abuse)) if share > abuse else np.inf
