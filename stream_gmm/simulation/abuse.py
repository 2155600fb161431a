"""Five kinds of abuse, planted among honest payments, simulated or real.

An episode starts from an honest purchase, whose account, country, device and currency it borrows
or changes. Its size and pace are drawn from wide ranges, and all of its events are labelled,
though the first may look like any other.
"""

from collections.abc import Collection

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Bools, Floats, Ints
from ..events.durations import HOUR, MINUTE
from .draws import log_uniform, switched, unused_numbers
from .labels import KINDS, ORDINARY, PAYMENT_KINDS
from .ledger import ABSENT, DEPOSIT, PURCHASE, REFUND, WITHDRAWAL, Ledger
from .shop import RUNGS

USUAL_SHARE = 0.004


class Abusers:
    """`prices` has shape (currencies, `RUNGS`), cheapest first."""

    def __init__(self, prices: Floats, countries: int, platforms: int, rng: Generator) -> None:
        self._prices, self._countries, self._platforms = prices, countries, platforms
        self._rng = rng
        # A generator of its own, so that devices and cards do not change a seed's payments.
        self._link_rng = rng.spawn(1)[0]
        self._episodes = 0

    def among(self, honest: Ledger, share: float, kinds: Collection[str] = PAYMENT_KINDS) -> Ledger:
        """Abuse that makes up about this share of all events, in equal parts of each kind."""
        rng = self._rng
        purchases = np.flatnonzero((honest.type == PURCHASE) & (honest.amount > 0))
        chosen = [name for name in PAYMENT_KINDS if name in kinds and len(purchases)]
        parts = [honest.take(slice(0))]
        for name in chosen:
            scheme, fewest, most, events_a_step = _SCHEMES[name]
            events_a_kind = len(honest) * share / (1 - share) / len(chosen)
            # Rounded up or down at random, so that a small economy has its share over the days.
            episodes = int(events_a_kind / (events_a_step * (fewest + most) / 2) + rng.random())
            starts = honest.take(rng.choice(purchases, episodes))
            starts = starts.having(
                kind=KINDS.index(name),
                episode=self._episodes + 1 + np.arange(episodes),
                time=starts.time + rng.exponential(6 * HOUR, episodes),
            )
            self._episodes += episodes
            parts.append(scheme(self, starts, rng.integers(fewest, most + 1, episodes)))
        return Ledger.join(parts)

    def card_testing(self, starts: Ledger, steps: Ints) -> Ledger:
        """A script tries stolen cards on the cheapest items, mostly from a new account."""
        tries = self._bursts(self._with_new_accounts(starts, 0.7), steps, 2, 90)
        return self._buying(tries, 0, 1).having(card=self._replaced(tries.card, 0.9))

    def account_takeover(self, starts: Ledger, steps: Ints) -> Ledger:
        """A thief buys the most expensive items, usually from another country or device."""
        stolen = starts.having(
            country=switched(self._rng, starts.country, self._countries, 0.8),
            platform=switched(self._rng, starts.platform, self._platforms, 0.7),
            device=self._replaced(starts.device, 0.9),
        )
        purchases = self._bursts(stolen, steps, 20, 10 * MINUTE)
        return self._buying(purchases, RUNGS - 3, RUNGS - 1)

    def price_glitch(self, starts: Ledger, steps: Ints) -> Ledger:
        """An ordinary purchase is booked at a hundred times its price."""
        return self._bursts(starts.having(amount=starts.amount * 100), steps, 30, 20 * MINUTE)

    def cash_out(self, starts: Ledger, steps: Ints) -> Ledger:
        """Large deposits are each withdrawn again, almost whole, with no play in between."""
        deposits = self._bursts(self._with_new_accounts(starts, 0.5), steps, 2 * MINUTE, HOUR)
        size = len(deposits)
        amount = self._buying(deposits, RUNGS - 2, RUNGS - 1).amount
        amount *= self._rng.integers(1, 7, size)
        deposits = deposits.having(item=ABSENT, quantity=ABSENT)
        withdrawals = deposits.having(
            type=WITHDRAWAL,
            amount=amount * self._rng.uniform(0.85, 1, size),
            time=deposits.time + log_uniform(self._rng, MINUTE, HOUR, size),
        )
        return Ledger.join([deposits.having(type=DEPOSIT, amount=amount), withdrawals])

    def refund_abuse(self, starts: Ledger, steps: Ints) -> Ledger:
        """A player buys expensive items again and again, and claims the money back for each."""
        purchases = self._bursts(starts, steps, MINUTE, 2 * HOUR)
        purchases = self._buying(purchases, RUNGS - 4, RUNGS - 1)
        wait = log_uniform(self._rng, MINUTE, 2 * HOUR, len(purchases))
        return Ledger.join([purchases, purchases.having(type=REFUND, time=purchases.time + wait)])

    def _bursts(self, starts: Ledger, steps: Ints, fastest: float, slowest: float) -> Ledger:
        gaps = log_uniform(self._rng, fastest, slowest, len(starts))
        return starts.bursts(steps, gaps, self._rng)

    def _with_new_accounts(self, starts: Ledger, chance: float) -> Ledger:
        new = self._rng.random(len(starts)) < chance
        return starts.having(
            player=np.where(new, unused_numbers(self._rng, len(starts)), starts.player),
            group=np.where(new, ORDINARY, starts.group),
            device=self._replaced(starts.device, new),
            card=self._replaced(starts.card, new),
        )

    def _replaced(self, links: Ints, chance: float | Bools) -> Ints:
        rng, size = self._link_rng, len(links)
        return np.where(rng.random(size) < chance, unused_numbers(rng, size), links)

    def _buying(self, events: Ledger, lowest: int, highest: int) -> Ledger:
        pack = self._rng.integers(lowest, highest + 1, len(events))
        return events.having(item=pack, amount=self._prices[events.currency, pack])


# Each with the fewest and most steps of an episode, and the events in a step.
_SCHEMES = {
    "card_testing": (Abusers.card_testing, 6, 40, 1),
    "account_takeover": (Abusers.account_takeover, 3, 12, 1),
    "price_glitch": (Abusers.price_glitch, 1, 3, 1),
    "cash_out": (Abusers.cash_out, 1, 4, 2),
    "refund_abuse": (Abusers.refund_abuse, 3, 9, 2),
}
