"""Small codes for the common values of categorical features, in bounded memory."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, State
from ..columns.compiled import compiled

OTHER = 0
"""The code of every value that has none of its own."""

_WAITING = 4
"""For each code, this many values that have no code yet are counted as candidates."""


class Vocabulary:
    """Maps 64-bit keys to codes below `size`. Key 0, an absent value, has code -1.

    A value earns a code when it comes a second time, so the share of `OTHER` tells how often to
    expect something new. Once all codes are taken, a value must be twice as common as the rarest
    holder to displace it.

    >>> vocabulary = Vocabulary(n_features=1, size=4)
    >>> _ = vocabulary.learn(np.array([[7], [7], [9]], np.uint64))
    >>> vocabulary.encode(np.array([[7], [9], [0]], np.uint64)).ravel().tolist()
    [1, 0, -1]
    """

    def __init__(self, n_features: int, size: int, half_life: float = 100_000) -> None:
        self.size, self._half_life = size, half_life
        self._keys = np.zeros((n_features, size * (1 + _WAITING)), np.uint64)
        self._counts = np.zeros(self._keys.shape)
        self._index()

    @property
    def keys(self) -> Keys:
        """(features, size): the key that holds each code, or 0."""
        return self._keys[:, : self.size]

    def encode(self, keys: Keys) -> Ints:
        """Keys and codes are (rows, features)."""
        columns = np.require(keys.T, np.uint64, ["C", "W"])
        codes = np.empty(columns.shape, np.int64)
        _look_up(columns, self._slot_keys, self._slot_codes, codes)
        return codes.T

    def learn(self, keys: Keys, weights: Floats | None = None) -> Ints | None:
        """Count a block. If any value lost its code, return the argument for `Mixture.recode`."""
        weights = np.ones(len(keys)) if weights is None else weights
        self._counts *= 0.5 ** (len(keys) / self._half_life)
        return self._count(keys, [weights] * keys.shape[1])

    def absorb(self, state: State) -> Ints | None:
        """Count all that another vocabulary counted. The result is like that of `learn`."""
        return self._count(state["keys"].T, state["counts"])

    def _count(self, keys: Keys, weights_by_feature: Sequence[Floats]) -> Ints | None:
        before = self.keys.copy()
        for feature, codes in enumerate(self.encode(keys).T):
            weights = weights_by_feature[feature]
            totals = np.bincount(codes + 1, weights, self.size + 1)
            self._counts[feature, 1 : self.size] += totals[2:]
            if totals[1 + OTHER]:
                unknown = codes == OTHER
                self._consider(feature, keys[unknown, feature], weights[unknown])
        changed = before != self.keys
        if changed.any():
            self._index()
        displaced = changed & (before != 0)
        return np.where(displaced, OTHER, np.arange(self.size)) if displaced.any() else None

    def translate(self, state: State) -> Ints:
        """(features, size): our code for each code of another vocabulary, for `Mixture.merge`."""
        return np.maximum(self.encode(state["keys"][:, : self.size].T).T, OTHER)

    def _consider(self, feature: int, new_keys: Keys, weights: Floats) -> None:
        """Count values that have no code, and let the commonest displace the rarest holders."""
        keys, counts, size = self._keys[feature], self._counts[feature], self.size
        waiting, places = np.unique(np.append(keys[size:], new_keys), return_inverse=True)
        totals = np.bincount(places, np.append(counts[size:], weights))
        for best in np.argsort(-totals, kind="stable")[: size - 1]:
            weakest = 1 + counts[1:size].argmin()
            if totals[best] <= max(1.0, 2 * counts[weakest]):
                break
            keys[weakest], counts[weakest] = waiting[best], totals[best]
            waiting[best], totals[best] = 0, 0
        kept = np.argsort(-totals, kind="stable")[: len(keys) - size]
        keys[size:], counts[size:] = 0, 0
        keys[size : size + len(kept)], counts[size : size + len(kept)] = waiting[kept], totals[kept]

    def _index(self) -> None:
        """Build a sparse hash table, in which nearly every look-up ends at its first slot."""
        n_slots = 16 << self.size.bit_length()
        self._slot_keys = np.zeros((len(self._keys), n_slots), np.uint64)
        self._slot_codes = np.full(self._slot_keys.shape, OTHER)
        for feature, code in np.argwhere(self.keys).tolist():
            key = int(self._keys[feature, code])
            slot = key % n_slots
            while self._slot_keys[feature, slot]:
                slot = (slot + 1) % n_slots
            self._slot_keys[feature, slot], self._slot_codes[feature, slot] = key, code

    def state(self) -> State:
        return {
            "keys": self._keys.copy(),
            "counts": self._counts.copy(),
            "half_life": self._half_life,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        n_features, n_counted = state["keys"].shape
        vocabulary = cls(n_features, n_counted // (1 + _WAITING), state["half_life"])
        vocabulary._keys[:], vocabulary._counts[:] = state["keys"], state["counts"]
        vocabulary._index()
        return vocabulary


@compiled
def _look_up(keys: Keys, slot_keys: Keys, slot_codes: Ints, codes: Ints) -> None:
    mask = np.uint64(slot_keys.shape[1] - 1)
    for feature in range(len(keys)):
        for row in range(keys.shape[1]):
            key = keys[feature, row]
            slot = key & mask
            while slot_keys[feature, slot] != key and slot_keys[feature, slot] != 0:
                slot = (slot + np.uint64(1)) & mask
            codes[feature, row] = slot_codes[feature, slot] if key else -1
