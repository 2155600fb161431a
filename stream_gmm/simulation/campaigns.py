"""Abuse by many accounts together: when each campaign starts, and what it has to work with."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.random import Generator

from . import exploits, farms, rings
from .days import Day
from .labels import KINDS
from .ledger import Ledger
from .play import Play
from .scene import Scene

_SCHEMES: dict[str, Callable[[Scene], Ledger]] = {
    "card_ring": rings.card_ring,
    "device_ring": rings.device_ring,
    "bot_farm": farms.bot_farm,
    "overpaid_source": exploits.overpaid_source,
    "repeated_claim": exploits.repeated_claim,
    "underpriced_item": exploits.underpriced_item,
}
_FIRST_DAY = 4
_MONTH = 30


class Campaigns:
    """Each kind has random numbers of its own, so that it is the same whichever others run."""

    def __init__(self, play: Play, kinds: Collection[str], a_month: float, rng: Generator) -> None:
        self._play = play
        self._interval = _MONTH / a_month if a_month else np.inf
        generators = dict(zip(_SCHEMES, rng.spawn(len(_SCHEMES)), strict=True))
        self._generators = {kind: generators[kind] for kind in _SCHEMES if kind in kinds}
        first = min(self._interval, _MONTH - 2 * _FIRST_DAY) if a_month else np.inf
        self._due = {
            kind: _FIRST_DAY + first * rng.uniform(0.01, 1)
            for kind, rng in self._generators.items()
        }
        self._started = dict.fromkeys(self._due, 0)

    def starting(self, day: Day, honest: Ledger) -> list[Ledger]:
        """All the events of the campaigns that start on this day, which may go on for days."""
        started = []
        for name, rng in self._generators.items():
            while self._due[name] < day.number + 1 and len(honest):
                self._due[name] += self._interval * rng.uniform(0.7, 1.3)
                self._started[name] += 1
                kind = KINDS.index(name)
                events = _SCHEMES[name](Scene(self._play, day, honest, rng))
                started.append(
                    events.having(
                        kind=np.where(events.kind, events.kind, kind),
                        episode=kind << 32 | self._started[name],
                    )
                )
        return started
