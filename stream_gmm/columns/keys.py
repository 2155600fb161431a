"""Keys for tuples of fields. Snapshots hold them, so the arithmetic must never change."""

import numpy as np

from .arrays import Bools, Keys
from .compiled import compiled
from .index import among

_SUBJECT_BITS = np.uint64(24)
_OWNER_BITS = ~np.uint64(0) << _SUBJECT_BITS


@compiled
def mixed(first: Keys, second: Keys) -> Keys:
    """The key of each pair of keys."""
    keys = np.empty(len(first), np.uint64)
    for i in range(len(keys)):
        keys[i] = mix(first[i], second[i])
    return keys


@compiled
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    key = (first * np.uint64(0x9E3779B97F4A7C15) ^ second) * np.uint64(0xBF58476D1CE4E5B9)
    return key ^ (key >> np.uint64(32))


@compiled
def owned(player: np.uint64, subject: np.uint64) -> np.uint64:
    """The key of something that belongs to a player. It starts with 40 bits of the player's key."""
    return (player & _OWNER_BITS) | (mix(player, subject) & ~_OWNER_BITS)


@compiled
def all_owned(players: Keys, subjects: Keys) -> Keys:
    keys = np.empty(len(players), np.uint64)
    for i in range(len(keys)):
        keys[i] = owned(players[i], subjects[i])
    return keys


def belong_to(keys: Keys, players: Keys) -> Bools:
    """Which of these `owned` keys are one of these players'."""
    if not len(players):
        return np.zeros(len(keys), np.bool_)
    return among(keys >> _SUBJECT_BITS, players >> _SUBJECT_BITS)
