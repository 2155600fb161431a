"""Holds the events that have been judged since calibration was last brought up to date."""

from dataclasses import dataclass, replace

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, State
from ..columns.columnar import Columnar
from ..features.parameters import LARGEST_BLOCK

_SMALLEST, _GROWTH = 128, 8
"""A block is this many times smaller than all that came before, so a young model steps often."""
_MOST_PARTS = 256


@dataclass(frozen=True, eq=False)
class Judged(Columnar):
    player: Keys
    time: Floats
    stratum: Ints
    may_learn: Bools
    trust: Floats
    """From 0 to 1: the weight that the event's account had left after it."""
    signals: Floats
    """(events, signals), with the score as a last column."""
    fields_surprise: Floats
    numbers: Floats
    offsets: Floats
    labels: Keys
    """These three are (events, fields), for the mixtures over further fields."""


class Block:
    def __init__(self) -> None:
        self._parts: list[Judged] = []
        self._size = 0

    def room(self, seen: int) -> int:
        """How many more events it takes, for a model that has learned `seen`."""
        return min(max(seen // _GROWTH, _SMALLEST), LARGEST_BLOCK) - self._size

    def add(self, judged: Judged) -> None:
        self._parts.append(judged)
        self._size += len(judged)
        if len(self._parts) > _MOST_PARTS:
            self._parts = [Judged.join(self._parts)]

    def release(self) -> Judged:
        parts, self._parts, self._size = self._parts, [], 0
        return Judged.join(parts)

    def forget(self, players: Keys) -> None:
        """Their events still count, with no name."""
        self._parts = [
            replace(part, player=np.where(np.isin(part.player, players), 0, part.player))
            for part in self._parts
        ]

    def state(self) -> State:
        return Judged.join(self._parts).state() if self._parts else {}

    def restore(self, state: State) -> None:
        self._parts, self._size = [], 0
        if state:
            self.add(Judged.from_state(state))
