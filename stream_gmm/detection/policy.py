"""Decides how much each event of a block counts in calibration, so that abuse does not set the bar.

An account that is extreme again and again loses its weight, for its whole block, so that the
first steps of its episode go too. When many accounts do so, the stream is under attack, and the
tails are not believed at all. When a tenth of all accounts do so for days, the economy has changed.
"""

import numpy as np

from ..columns.arrays import Floats, Rows, State
from ..columns.index import KeyIndex
from ..features.inputs import Stratum
from ..features.parameters import (
    ATTACK_SCORE,
    ATTACK_SHARE,
    BUSIEST_SHARE,
    FEW_PLAYERS,
    LASTING,
)

_WIDESPREAD = 0.1
_UNDER_ATTACK = np.array([1.0, 0.2, 0.2])
"""For each stratum, how far an attack overrides its tails. Honest play has the heavier ones."""


class LearningPolicy:
    def __init__(self) -> None:
        self._attackers, self._events = np.zeros((2, len(Stratum)))
        self._widespread_since = 0.0

    def weights(self, samples: Rows, players: int) -> Floats:
        """With a mean of 1. `players` is how many are known."""
        accounts = KeyIndex(len(samples)).add(samples["player"].copy())
        events = np.bincount(accounts)
        trust = np.ones(len(events))
        doubted = np.flatnonzero(samples["trust"] < 1)
        np.minimum.at(trust, accounts[doubted], samples["trust"][doubted].astype(np.float64))
        now = float(np.median(samples["time"][:: len(samples) // 128 + 1]))
        if np.mean(trust < 1) < _WIDESPREAD or not self._widespread_since:
            self._widespread_since = now
        if abs(now - self._widespread_since) > LASTING:
            trust[:], self._attackers[:] = 1, 0
        weights = trust * np.minimum(1, max(BUSIEST_SHARE * len(samples), 5) / events)
        weights = np.maximum(weights, min(1, (FEW_PLAYERS / max(players, 1)) ** 2))
        return np.asarray((weights / np.average(weights, weights=events))[accounts])

    def count_attackers(self, samples: Rows, kept: Floats) -> None:
        high = samples[samples["score"] > ATTACK_SCORE]
        players = (high["player"][high["stratum"] == each] for each in Stratum)
        found = [np.count_nonzero(np.unique_counts(each).counts > 1) for each in players]
        self._attackers = kept * self._attackers + found
        self._events = kept * self._events + np.bincount(samples["stratum"], minlength=len(Stratum))

    @property
    def attack(self) -> Floats:
        """From 0 to 1 for each stratum. A few accounts in a young stream are no attack."""
        shares = self._attackers / (self._events + 4 / ATTACK_SHARE)
        return np.asarray(np.clip(shares / ATTACK_SHARE - 1, 0, 1) * _UNDER_ATTACK)

    def model(self) -> State:
        counts = {"attackers": self._attackers.copy(), "events": self._events.copy()}
        return counts | {"widespread_since": self._widespread_since}

    def merge(self, model: State, share: float) -> None:
        self._attackers = (1 - share) * self._attackers + share * model["attackers"]
        self._events = (1 - share) * self._events + share * model["events"]
        if share == 1:
            self._widespread_since = model["widespread_since"]
