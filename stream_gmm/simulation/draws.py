"""Random draws that honest players and abusers share, so that the draws do not tell them apart."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..columns.arrays import Floats, Ints


def weighted(rng: Generator, weights: ArrayLike, size: int) -> Ints:
    """Indices into `weights`, which need not sum to 1."""
    odds = np.asarray(weights, np.float64)
    return rng.choice(len(odds), size, p=odds / odds.sum())


def log_uniform(rng: Generator, low: float, high: float, size: int) -> Floats:
    """Every order of magnitude between the two is as likely as any other."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def switched(rng: Generator, codes: Ints, choices: int, chance: float) -> Ints:
    """Each code, or with this chance another of the `choices`, if there is another."""
    steps = rng.integers(1, max(choices, 2), len(codes)) * (rng.random(len(codes)) < chance)
    return (codes + steps) % choices


def between(rng: Generator, low: float, high: float) -> float:
    """One draw of `log_uniform`."""
    return float(log_uniform(rng, low, high, 1)[0])


def unused_numbers(rng: Generator, size: int) -> Ints:
    """For accounts, devices and cards that no honest player has."""
    return rng.integers(1 << 40, 1 << 44, size)
