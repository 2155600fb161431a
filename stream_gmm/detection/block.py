"""Holds the events that have been judged since calibration was last brought up to date."""

from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats, Keys, Rows, State
from ..columns.columnar import Columnar
from ..features.parameters import LARGEST_BLOCK
from ..features.table import record
from .calibration import Bins

_SMALLEST, _GROWTH = 128, 8
"""A block is this many times smaller than all that came before, so a young model steps often."""

SAMPLE = record(
    player=np.uint64,
    time=np.float64,
    score=np.float32,
    fields_surprise=np.float32,
    trust=np.float32,  # from 0 to 1: the weight that the event's account had left after it
    stratum=np.int8,
    may_learn=np.bool_,
)
"""What calibration needs to know of a judged event."""


@dataclass(frozen=True, eq=False)
class Judged(Columnar):
    samples: Rows
    bins: Bins
    numbers: Floats
    offsets: Floats
    labels: Keys
    """These three are (events, fields), for the mixtures over further fields."""


class Block:
    """Events are written straight into `rows`, which each block uses again."""

    def __init__(self, signals: int, numbers: int, labels: int) -> None:
        self.rows = Judged(
            np.zeros(LARGEST_BLOCK, SAMPLE),
            np.zeros((LARGEST_BLOCK, signals + 1), np.uint8),
            np.zeros((LARGEST_BLOCK, numbers)),
            np.zeros((LARGEST_BLOCK, numbers)),
            np.zeros((LARGEST_BLOCK, labels), np.uint64),
        )
        self._size = 0

    def room(self, seen: int) -> int:
        """How many more events it takes, for a model that has learned `seen`."""
        return min(max(seen // _GROWTH, _SMALLEST), LARGEST_BLOCK) - self._size

    def extend(self, count: int) -> slice:
        """Give the rows that so many more events are to fill."""
        self._size += count
        return slice(self._size - count, self._size)

    def release(self) -> Judged:
        """Give all the events, which hold until the block is next extended."""
        size, self._size = self._size, 0
        return self.rows.take(slice(size))

    def forget(self, players: Keys) -> None:
        """Their events still count, with no name."""
        named = self.rows.samples["player"]
        named[np.isin(named, players)] = 0

    def state(self) -> State:
        return self.rows.take(slice(self._size)).state() if self._size else {}

    def restore(self, state: State) -> None:
        self._size = len(state.get("samples", ()))
        for name, column in state.items():
            getattr(self.rows, name)[: self._size] = column
