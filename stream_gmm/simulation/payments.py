"""What honest players pay in a day, with the oddities that resemble abuse."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints, Rows
from ..events.durations import DAY, HOUR, MINUTE
from .catalogue import BUNDLE
from .days import Day
from .draws import log_uniform
from .labels import LOYALIST
from .ledger import DEPOSIT, REFUND, WITHDRAWAL, Ledger
from .population import BIG_SPENDER, Population
from .profile import Profile
from .shop import DOLLAR_PRICES, RUNGS, local_prices

_SALE_UPTAKE = 0.35
_SPREE_CHANCE = 0.01


class Payments:
    def __init__(self, population: Population, profile: Profile, rng: Generator) -> None:
        self._population, self._profile, self._rng = population, profile, rng
        dollars = np.multiply((*DOLLAR_PRICES, profile.sale_price), profile.price_level)
        self.prices = local_prices(dollars)
        """Shape (currencies, packs and then the bundle)."""

    def day(self, day: Day, newcomers: Ints) -> Ledger:
        """Everything that this day's paying sessions lead to, some of it on later days."""
        visits = self._rng.poisson(self._population.players["sessions"] * day.activity)
        visits[newcomers] = np.maximum(visits[newcomers], 1)
        places = np.repeat(np.arange(len(visits)), visits)
        sessions = self._population.sessions(places, day, self._rng)
        players = self._population.players.take(places)
        purchases = self._purchases(sessions, players, _SALE_UPTAKE if day.on_sale else 0)
        wallets = players["has_wallet"]
        transfers = self._transfers(sessions.take(wallets), players["rung"][wallets])
        return Ledger.join([purchases, transfers, self._refunds(purchases)])

    def _purchases(self, sessions: Ledger, players: Rows, uptake: float) -> Ledger:
        size, rng = len(sessions), self._rng
        spree = players["tier"] == BIG_SPENDER
        spree &= rng.random(size) < _SPREE_CHANCE * self._profile.oddity
        usual = rng.geometric(1 / self._profile.purchases_a_session, size)
        sizes = np.where(spree, rng.integers(5, 15, size), usual)
        browsed = sessions.having(time=sessions.time + log_uniform(rng, 20, 5 * MINUTE, size))
        events = browsed.bursts(sizes, log_uniform(rng, MINUTE, 20 * MINUTE, size), rng)
        pack = self._pack_near(np.repeat(players["rung"] + spree, sizes))
        pack[rng.random(len(events)) < uptake] = BUNDLE
        # A loyalist only ever buys one of the three most expensive packs.
        pack = np.where(events.group == LOYALIST, RUNGS - 1 - events.player % 3, pack)
        return events.having(item=pack, quantity=1, amount=self.prices[events.currency, pack])

    def _transfers(self, sessions: Ledger, rungs: Floats) -> Ledger:
        """Some sessions open with a deposit, and fewer end with a withdrawal."""
        size, rng = len(sessions), self._rng
        top_up = self._price_near(rungs + 1.5, sessions.currency) * rng.geometric(0.8, size)
        deposits = sessions.having(type=DEPOSIT, amount=top_up)
        withdrawals = sessions.having(
            type=WITHDRAWAL,
            amount=self._price_near(rungs + 1.5, sessions.currency) * rng.lognormal(0, 0.5, size),
            time=sessions.time + log_uniform(rng, 10 * MINUTE, 3 * HOUR, size),
        )
        return Ledger.join(
            [deposits.take(rng.random(size) < 0.4), withdrawals.take(rng.random(size) < 0.12)]
        )

    def _refunds(self, purchases: Ledger) -> Ledger:
        regretted = purchases.take(self._rng.random(len(purchases)) < self._profile.refund_rate)
        wait = log_uniform(self._rng, 5 * MINUTE, 3 * DAY, len(regretted))
        return regretted.having(type=REFUND, time=regretted.time + wait)

    def _price_near(self, rungs: Floats, currency: Ints) -> Floats:
        return self.prices[currency, self._pack_near(rungs)]

    def _pack_near(self, rungs: Floats) -> Ints:
        return np.rint(self._rng.normal(rungs, 0.8)).clip(0, RUNGS - 1).astype(np.int64)
