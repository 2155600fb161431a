"""Counts the money that each role has moved in each currency, under a bounded set of labels."""

import numpy as np
from prometheus_client.core import Metric

from ...columns.arrays import Floats
from ...events.batch import EventBatch
from ...events.exchange_rates import is_real
from ...events.roles import Role
from .families import counter

_MOST_CURRENCIES = 40
"""Of real money, and as many again of the game's own, so that neither crowds the other out."""
_LONGEST_NAME = 40
_OTHERS = "(others)"


class MoneySupply:
    def __init__(self) -> None:
        self._sums: dict[str, dict[str, Floats]] = {"real": {}, "game": {}}

    def add(self, events: EventBatch) -> None:
        currencies, codes = events.currency.distinct()
        amounts = np.fmax(np.abs(events.amount), 0)
        sums = np.bincount(codes * len(Role) + events.role, amounts, len(currencies) * len(Role))
        for name, by_role in zip(currencies, sums.reshape(-1, len(Role)), strict=True):
            known = self._sums["real" if not name or is_real(name) else "game"]
            name = name[:_LONGEST_NAME]
            if name not in known and len(known) >= _MOST_CURRENCIES:
                name = _OTHERS
            known[name] = known.get(name, np.zeros(len(Role))) + by_role

    def family(self) -> Metric:
        # Every role of a currency starts together, so that Prometheus sees a rare one's first sum.
        series = {
            (name, money, role.name.lower()): sums[role]
            for money, known in self._sums.items()
            for name, sums in known.copy().items()
            for role in Role
            if role != Role.NONE
        }
        meaning = "The amounts of judged events, without their sign, in each one's own currency."
        return counter("money", meaning, series, "currency", "money", "role")
