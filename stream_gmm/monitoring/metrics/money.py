"""Counts the money that each role has moved in each currency, under a bounded set of labels."""

import numpy as np
from prometheus_client.core import Metric

from ...columns.arrays import Floats, Ints
from ...events.batch import EventBatch
from ...events.exchange_rates import is_real
from ...events.roles import Role
from ..column_buffer import ColumnBuffer
from .families import counter

_MOST_CURRENCIES = 40
"""Real money and the game's own each get this many labels, so neither can use up the other's."""
_LONGEST_NAME = 40
_OTHERS = "(others)"


class MoneySupply:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, int]] = {"real": {}, "game": {}}
        """For each kind of money, each currency's row of `_sums`."""
        self._sums = np.zeros((len(self._rows) * (_MOST_CURRENCIES + 1), len(Role)))
        self._buffer = ColumnBuffer(self._add_up)

    def add(self, events: EventBatch) -> None:
        """The events may not show in `family` until `flush` is called."""
        currencies, codes = events.currency.distinct()
        rows = np.array([self._row(name) for name in currencies], np.int64)
        self._buffer.add(rows[codes], events.role, events.amount)

    def flush(self) -> None:
        self._buffer.flush()

    def _row(self, currency: str) -> int:
        rows = self._rows["real" if not currency or is_real(currency) else "game"]
        label = currency[:_LONGEST_NAME]
        if label not in rows and len(rows) >= _MOST_CURRENCIES:
            label = _OTHERS
        if label not in rows:
            rows[label] = sum(map(len, self._rows.values()))
        return rows[label]

    def _add_up(self, rows: Ints, roles: Ints, amounts: Floats) -> None:
        sums = np.bincount(rows * len(Role) + roles, np.fmax(np.abs(amounts), 0), self._sums.size)
        self._sums += sums.reshape(self._sums.shape)

    def family(self) -> Metric:
        # All roles are exported from zero, so that Prometheus sees a rare role's first increase.
        series = {
            (currency, money, role.name.lower()): self._sums[row, role]
            for money, rows in self._rows.items()
            for currency, row in rows.copy().items()
            for role in Role
            if role != Role.NONE
        }
        meaning = "The amounts of judged events, without their sign, in each one's own currency."
        return counter("money", meaning, series, "currency", "money", "role")
