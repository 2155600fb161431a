"""What each currency is: real money or a game's own, with a rate or without."""

import math
from collections.abc import Collection, Mapping
from enum import IntEnum

import numpy as np

from ..columns.arrays import Ints, Keys, Rows
from ..columns.index import KeyIndex
from ..columns.texts import Texts
from .exchange_rates import UNITS_PER_DOLLAR, WITHOUT_RATE


class Rank(IntEnum):
    """Spend is counted in the highest of these that a stream has."""

    VIRTUAL = 0
    PRICED = 1
    """A game's own currency that the user gave a rate."""
    UNRATED = 2
    """Real money with no rate."""
    REAL = 3


_RATE = np.dtype([("key", np.uint64), ("rank", np.int64), ("rate", np.float64)])


class Rates:
    """Rates are fixed, so that all workers agree on what an amount is worth.

    >>> rates = Rates({"GEMS": 0.01})
    >>> rates.dollars("USD"), rates.dollars("GEMS"), rates.rank("BTC").name
    (1.0, nan, 'UNRATED')
    """

    def __init__(self, rates: Mapping[str, float], default: str = "", real: Collection[str] = ()):
        self.default = default
        dollars = {name: 1 / units for name, units in UNITS_PER_DOLLAR.items()}
        self._known = {name: (Rank.PRICED, rate) for name, rate in rates.items()}
        for name in (*WITHOUT_RATE, *real, *dollars):
            rate = rates.get(name, dollars.get(name, math.nan))
            self._known[name] = (Rank.UNRATED if math.isnan(rate) else Rank.REAL, rate)
        self._known[""] = self._look_up(default) if default else (Rank.REAL, 1.0)
        keys = Texts.of(list(self._known)).keys
        self._index = KeyIndex(len(keys))
        self._index.add(keys)
        rows = [(key, *each) for key, each in zip(keys, self._known.values(), strict=True)]
        self.table: Rows = np.array([*rows, (1, Rank.VIRTUAL, math.nan)], _RATE)
        """The last row is for every other currency."""

    def rows(self, keys: Keys) -> Ints:
        return self._index.find(keys)

    def rank(self, name: str) -> Rank:
        return self._look_up(name)[0]

    def dollars(self, name: str) -> float:
        """NaN unless it is real money with a rate."""
        rank, rate = self._look_up(name)
        return rate if rank == Rank.REAL else math.nan

    def _look_up(self, name: str) -> tuple[Rank, float]:
        return self._known.get(name, (Rank.VIRTUAL, math.nan))
