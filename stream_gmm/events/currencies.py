"""Puts real money on one scale, roughly US dollars, and counts how often each currency is used."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, State
from ..columns.compiled import compiled
from ..columns.texts import Texts
from .batch import EventBatch
from .rates import Rank, Rates

_log = logging.getLogger(__name__)

_MAX_COUNTED = 512
_MOST_NAMED = 20
_UNNAMED = 0


@dataclass(frozen=True)
class Unit:
    """The currency in which money is shown: the most used of those that count as spend."""

    name: str
    """Empty where events name no currency."""
    dollars: float
    """What one of it is on the scale of the models, which for real money is US dollars."""


class Currencies:
    def __init__(self, rates: Rates) -> None:
        self._rates = rates
        self._named: set[str] = set()
        self.adopt({"uses": {}})

    def unit(self, dollars_of: Callable[[Keys], Floats]) -> Unit:
        """`dollars_of` gives 0 for a currency that does not count as spend."""
        names = list(self._places)
        rates = dollars_of(Texts.of(names).keys)
        place = int(np.where(rates > 0, self._uses[: len(names)], -1).argmax())
        name = names[place] or self._rates.default
        return Unit(name, float(rates[place]) or 1.0)

    @property
    def unrated(self) -> tuple[str, ...]:
        """The real currencies in the stream that have no rate."""
        return tuple(
            each for each in self._places if each and self._rates.rank(each) == Rank.UNRATED
        )

    def convert(self, events: EventBatch) -> EventBatch:
        places = events.currency.map(lambda name: self._place(name.decode()), np.int64)
        dollars, follow = np.empty(len(places)), not self._rates.default
        _convert(events.amount, places, self._uses, self._counted_rates, follow, dollars)
        return events.with_columns(dollars=dollars)

    def copy(self) -> "Currencies":
        """One that converts alike, and whose counts are its own."""
        twin = copy(self)
        twin._places, twin._uses = self._places.copy(), self._uses.copy()
        twin._counted_rates = self._counted_rates.copy()
        return twin

    def _place(self, name: str) -> int:
        """Where the currency's uses are counted. Real ones always find room, and the rest may
        share a last place."""
        if name in self._places:
            return self._places[name]
        if len(self._places) < (
            _MAX_COUNTED if self._rates.rank(name) >= Rank.UNRATED else _MAX_COUNTED // 2
        ):
            self._counted_rates[len(self._places)] = self._rates.dollars(name)
            self._places[name] = len(self._places)
            self._mention(name)
        return self._places.get(name, _MAX_COUNTED)

    def _mention(self, name: str) -> None:
        rank = self._rates.rank(name)
        if rank == Rank.REAL or name in self._named or len(self._named) >= _MOST_NAMED:
            return
        self._named.add(name)
        if rank == Rank.UNRATED:
            details = {"currency": name, "remedy": "give it one in currencies.rates"}
            _log.warning("a real currency has no rate, so it is not added to others", extra=details)
        else:
            details = {
                "currency": name,
                "remedy": "if it is real money, list it in currencies.real",
            }
            _log.info(
                "this currency is not known as real money, so it is treated as the game's own",
                extra=details,
            )

    def model(self) -> State:
        return {"uses": dict(zip(self._places, self._uses.tolist(), strict=False))}

    def adopt(self, model: State) -> None:
        self._places = {"": _UNNAMED}
        self._uses = np.zeros(_MAX_COUNTED + 1)
        self._counted_rates = np.full(_MAX_COUNTED + 1, np.nan)
        self._counted_rates[_UNNAMED] = self._rates.dollars("")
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
def _convert(
    amounts: Floats, places: Ints, uses: Floats, rates: Floats, follow: bool, dollars: Floats
) -> None:
    """Count each event. With `follow`, one that names no currency is in the most used so far."""
    leader = 0
    for place in range(_MAX_COUNTED):
        if uses[place] > uses[leader]:
            leader = place
    for i, place in enumerate(places):
        uses[place] += 1
        if place < _MAX_COUNTED and (uses[place], leader) > (uses[leader], place):
            leader = place
        dollars[i] = amounts[i] * rates[leader if follow and place == _UNNAMED else place]
