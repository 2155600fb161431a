"""Turns a score into a p-value, by a fading histogram of the scores that came before.

The body of the histogram is believed as it is. Its far tail is not, for abuse lives there: a
threshold at the top 0.1% of all scores would pass most of an attack that makes up 0.4%. So the
tail is continued from the stretch just below it, and what lies above that line is taken for abuse.
"""

import numpy as np

from ..columns.arrays import Floats

_BINS_A_UNIT, _LOWEST, _HIGHEST = 24, -6, 14
_EDGES = np.sinh(np.arange(_LOWEST * _BINS_A_UNIT, _HIGHEST * _BINS_A_UNIT + 1) / _BINS_A_UNIT)
_REACH = np.maximum(_EDGES, 0) ** 0.15
"""The tail falls exponentially with this: honest players' oddities come close to a power law."""

_STRETCH = np.array([0.03, 0.005])
"""The p-values between which the tail's slope is measured..."""
_FEWEST_BEYOND = 8
"""...unless that leaves fewer events than this above the stretch."""
_FAR = 5e-4
"""The p-value beyond which any excess over the continued tail counts as abuse."""
_MOST_ABUSE = 0.002
"""Of all weight. Any more than this in the tail is too common to be set aside."""
_STEEPEST = np.cumsum(np.gradient(_EDGES) * 20 / np.maximum(_EDGES, 5))
"""Surprise grows no faster than this: 4 a nat, or 20 for each factor of e. Tied scores, and those
of a remote mode, which a small step of EM moves far, are then not on a cliff's edge."""


def histogram(scores: Floats, weights: Floats) -> Floats:
    return np.bincount(_places(scores).astype(np.int64), weights, len(_EDGES)).astype(np.float64)


class Calibration:
    """Scores are in nats above the mixture's peak. A surprise is minus the log of a p-value.

    >>> scores = np.random.default_rng(0).exponential(size=100_000)
    >>> Calibration(histogram(scores, np.ones(100_000))).surprise(np.array([1.0, 3.0])).round(1)
    array([1., 3.])
    """

    def __init__(self, counts: Floats, undercount: float = 1.0) -> None:
        """The honest tail may hold `undercount` times as many events as the counts show."""
        self.counts, self._undercount = counts, undercount
        self._surprises = _surprises(counts, undercount)
        self._slopes = np.diff(self._surprises)

    def likeness(self, counts: Floats) -> float:
        """From 0 to 1: how much of the past is still worth keeping, beside a block's scores."""
        old, new = self.counts.cumsum(), counts.cumsum()
        return float(1 - np.abs(old / old[-1] - new / new[-1]).max()) ** 3

    def stepped(self, counts: Floats, step: float) -> "Calibration":
        kept = (1 - step) * self.likeness(counts)
        return Calibration(kept * self.counts + counts, self._undercount)

    def merged(self, counts: Floats, share: float) -> "Calibration":
        return Calibration((1 - share) * self.counts + share * counts, self._undercount)

    def surprise(self, scores: Floats) -> Floats:
        places = _places(scores)
        bins = places.astype(np.int64)
        return self._surprises.take(bins) + (places - bins) * self._slopes.take(bins)

    def score(self, surprises: Floats | float) -> Floats:
        return np.asarray(np.interp(surprises, self._surprises, _EDGES))

    def mean(self) -> float:
        return float(np.average(_EDGES[:-1] + np.diff(_EDGES) / 2, weights=self.counts[:-1]))


def _places(scores: Floats) -> Floats:
    places: Floats = (np.arcsinh(scores) - _LOWEST) * _BINS_A_UNIT
    return places.clip(0, len(_EDGES) - 1.001)


def _surprises(counts: Floats, undercount: float) -> Floats:
    """At each edge."""
    above = counts[::-1].cumsum()[::-1]
    shares = above / above[0]
    stretch = _STRETCH * np.clip(_FEWEST_BEYOND / above[0] / _STRETCH[1], 1, 25)
    ends, abuse = -np.log(stretch), 0.0
    for _ in range(3):
        body = _without(shares, abuse)
        near, far = np.interp(ends, body, _REACH)
        tail = ends[1] + (_REACH - far) * (ends[1] - ends[0]) / max(far - near, 1e-3)
        abuse = min(max(float(np.interp(-np.log(_FAR), tail, shares)) - _FAR, 0), _MOST_ABUSE)
    surprises = np.where(far < _REACH, np.minimum(tail, _without(shares, _MOST_ABUSE)), body)
    # Honest events are no commoner than all events, which bounds a tail that is in fact light.
    surprises = np.maximum(surprises, -np.log(np.minimum(undercount * shares + 2 / above[0], 1)))
    gentle = _STEEPEST + np.minimum.accumulate(surprises - _STEEPEST)
    return np.maximum.accumulate(gentle.clip(0))


def _without(shares: Floats, abuse: float) -> Floats:
    """The surprises that these shares imply, once this much is taken off the top."""
    return -np.log(np.maximum((shares - abuse) / (1 - abuse), 1e-300))
