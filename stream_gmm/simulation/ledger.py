"""Simulated transactions as columns of numbers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints, Selection

TYPES = ("purchase", "deposit", "withdrawal", "refund")
PURCHASE, DEPOSIT, WITHDRAWAL, REFUND = range(len(TYPES))


@dataclass(frozen=True, eq=False)
class Ledger:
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

    def __len__(self) -> int:
        return len(self.time)

    def take(self, selection: Selection) -> Self:
        return type(self)(*(column[selection] for column in vars(self).values()))

    @classmethod
    def join(cls, *ledgers: Self) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(x).values() for x in ledgers), strict=True)))

    def having(self, **columns: Any) -> Self:
        """A copy with these columns replaced. A single value fills its column."""
        return replace(self, **{name: np.full(len(self), v) for name, v in columns.items()})

    def bursts(self, sizes: Ints, gaps: Floats, rng: Generator) -> Self:
        """Repeat each event `sizes` times, at random intervals that average `gaps` seconds."""
        events = self.take(np.repeat(np.arange(len(self)), sizes))
        elapsed = np.cumsum(np.repeat(gaps, sizes) * rng.gamma(2, 1 / 2, len(events)))
        firsts = np.repeat(sizes.cumsum() - sizes, sizes)
        return events.having(time=events.time + elapsed - elapsed[firsts])

    def signed(self) -> Self:
        """With the money that leaves the game as negative amounts."""
        leaves = (self.type == WITHDRAWAL) | (self.type == REFUND)
        return self.having(amount=np.where(leaves, -np.abs(self.amount), self.amount))
