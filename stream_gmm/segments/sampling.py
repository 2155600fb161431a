"""Samples that are the same on every run, so that no step's cost grows with the players."""

import numpy as np

from ..columns.arrays import Floats, Ints, Keys

_GOLDEN = 0x9E3779B97F4A7C15


def draw(keys: Keys, size: int, period: int) -> Ints:
    """About `size` places, in a random order that depends on the keys and the period alone."""
    shuffled = keys * np.uint64(pow(_GOLDEN, period, 2**64))
    drawn = np.flatnonzero(shuffled <= min(2**64 * size // max(len(keys), 1), 2**64 - 1))
    return drawn[shuffled[drawn].argsort()]


def thin(size: int, *importances: Floats) -> tuple[Ints, Floats]:
    """At most `size` places, and how many each stands for.

    Each importance decides an equal share of the sample, and one more share is spread evenly.

    >>> thin(4, np.array([0, 0, 0, 0, 0, 0, 0, 9.0]))
    (array([1, 5, 7]), array([4., 4., 1.]))
    """
    count = len(importances[0])
    if count <= size:
        return np.arange(count), np.ones(count)
    shares = np.full(count, 1 / count)
    for importance in importances:
        shares += importance / max(importance.sum(), 1e-300)
    chances = np.minimum(shares * (size / shares.sum()), 1)
    places = np.flatnonzero(np.diff(np.floor(chances.cumsum() + 0.5), prepend=0))
    return places, 1 / chances[places]
