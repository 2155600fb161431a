"""Simulated transactions as columns of numbers."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints
from ..columns.columnar import Columnar

ROLES = {
    "purchase": "payment",
    "deposit": "payment",
    "withdrawal": "payout",
    "refund": "reversal",
    "reward": "source",
    "spend": "sink",
    "trade_sent": "sent",
    "trade_received": "received",
    "gift_sent": "sent",
    "gift_received": "received",
}
"""What each type does with money, in the form of the setting `events.roles`."""
TYPES = tuple(ROLES)
PURCHASE, DEPOSIT, WITHDRAWAL, REFUND, REWARD, SPEND = range(6)
TRADE_SENT, TRADE_RECEIVED, GIFT_SENT, GIFT_RECEIVED = range(6, len(TYPES))

ABSENT = -1
OPTIONAL = ("item", "quantity", "counterparty", "device", "card")
"""The columns in which a value may be `ABSENT`."""


@dataclass(frozen=True, eq=False)
class Ledger(Columnar):
    """Whatever is text in an event is a code here."""

    player: Ints
    time: Floats
    type: Ints
    amount: Floats
    currency: Ints
    country: Ints
    platform: Ints
    kind: Ints
    """The kind of abuse, as an index into `KINDS`; 0 for an honest event."""
    episode: Ints
    """A number that the events of one episode of abuse share; 0 for an honest event."""
    group: Ints
    """The player's, as an index into `GROUPS`."""
    level: Ints
    wallet: Ints
    """The player's level, and the currency in which they pay. Neither is written into events."""
    item: Ints
    quantity: Ints
    counterparty: Ints
    device: Ints
    card: Ints

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """The columns that are not given are absent, or else 0."""
        size = len(columns["time"])
        rest = [each.name for each in fields(cls) if each.name not in columns]
        return cls(**columns, **{n: np.full(size, ABSENT if n in OPTIONAL else 0) for n in rest})

    def having(self, **columns: Any) -> Self:
        """A copy with these columns replaced. A single value fills its column."""
        return replace(self, **{name: np.full(len(self), v) for name, v in columns.items()})

    def repeated(self, times: Ints) -> Self:
        return self.take(np.repeat(np.arange(len(self)), times))

    def sample(self, size: int, rng: Generator) -> Self:
        """Events drawn with replacement."""
        return self.take(rng.integers(0, len(self), size))

    def bursts(self, sizes: Ints, gaps: Floats, rng: Generator, steadiness: float = 2) -> Self:
        """Repeat each event `sizes` times, at random intervals that average `gaps` seconds.

        The intervals have a gamma distribution, whose shape is `steadiness`.
        """
        events = self.repeated(sizes)
        intervals = np.repeat(gaps, sizes) * rng.gamma(steadiness, 1 / steadiness, len(events))
        elapsed = np.cumsum(intervals)
        firsts = np.repeat(sizes.cumsum() - sizes, sizes)
        return events.having(time=events.time + elapsed - elapsed[firsts])

    def signed(self) -> Self:
        """With real money that leaves the game, and game money that leaves a player, negative."""
        leaves = np.isin(self.type, (WITHDRAWAL, REFUND, SPEND, TRADE_SENT, GIFT_SENT))
        return self.having(amount=np.where(leaves, -np.abs(self.amount), self.amount))
