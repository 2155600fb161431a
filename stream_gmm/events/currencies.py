"""Puts amounts in all currencies on one scale: roughly, US dollars."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..columns.arrays import Floats, Ints, State
from ..columns.compiled import compiled
from .batch import EventBatch
from .exchange_rates import UNITS_PER_DOLLAR, is_real

_MAX_COUNTED = 512
_UNNAMED = 0


@dataclass(frozen=True)
class Unit:
    """The currency in which money is shown: the one that most events use."""

    name: str
    """Empty where events name no currency."""
    dollars: float
    """What one of it is on the scale of `EventBatch.dollars`."""


class Currencies:
    """Rates are fixed, so that all workers and snapshots agree on what an amount is worth.

    All that is learned is how often each currency is used.
    """

    def __init__(self, rates: Mapping[str, float], default: str) -> None:
        self._rates = {name: 1 / units for name, units in UNITS_PER_DOLLAR.items()}
        self._rates |= {name: rate for name, rate in rates.items() if is_real(name)}
        self._default = default
        self.adopt({"uses": {}})

    @property
    def unit(self) -> Unit:
        name = list(self._places)[int(self._uses[:_MAX_COUNTED].argmax())] or self._default
        return Unit(name, self._rates.get(name, 1.0))

    def convert(self, events: EventBatch) -> EventBatch:
        named, codes = events.currency.distinct()
        names = [name or self._default for name in named]
        places = np.array([self._place(name) for name in names], np.int64)[codes]
        rates = np.array([self._rate(name) for name in names])[codes]
        _count_uses(places, self._uses, self._counted_rates, rates)
        return replace(events, dollars=events.amount * rates)

    def _rate(self, name: str) -> float:
        return self._rates.get(name, math.nan) if name else 1.0

    def _place(self, name: str) -> int:
        """Where the currency's uses are counted. Those that find no room share a last place."""
        room = _MAX_COUNTED if name in self._rates else _MAX_COUNTED // 2
        if name not in self._places and len(self._places) < room:
            self._counted_rates[len(self._places)] = self._rate(name)
            self._places[name] = len(self._places)
        return self._places.get(name, _MAX_COUNTED)

    def model(self) -> State:
        return {"uses": dict(zip(self._places, self._uses.tolist(), strict=False))}

    def adopt(self, model: State) -> None:
        self._places = {"": _UNNAMED}
        self._uses = np.zeros(_MAX_COUNTED + 1)
        self._counted_rates = np.ones(_MAX_COUNTED)
        self.merge(model, 1.0)

    def merge(self, model: State, share: float) -> None:
        self._uses *= 1 - share
        for name, uses in model["uses"].items():
            self._uses[self._place(name)] += share * uses

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """The model is all there is."""


@compiled
def _count_uses(places: Ints, uses: Floats, counted_rates: Floats, rates: Floats) -> None:
    """Count each event, and give one that names no currency the rate of the most used so far."""
    leader = 0
    for place in range(_MAX_COUNTED):
        if uses[place] > uses[leader]:
            leader = place
    for i, place in enumerate(places):
        uses[place] += 1
        if place < _MAX_COUNTED and (uses[place], leader) > (uses[leader], place):
            leader = place
        if place == _UNNAMED:
            rates[i] = counted_rates[leader]
