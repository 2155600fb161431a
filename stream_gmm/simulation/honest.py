"""What honest players do in a day, with the oddities that resemble abuse."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints, Rows
from ..events.durations import DAY, HOUR, MINUTE
from .draws import log_uniform
from .ledger import DEPOSIT, PURCHASE, REFUND, WITHDRAWAL, Ledger
from .population import BIG_SPENDER, Population
from .profile import Profile
from .shop import DOLLAR_PRICES, PLATFORMS, RUNGS, local_prices

_WEEK = (1.0, 1.2, 1.15, 0.9, 0.9, 0.9, 0.95)
"""How busy each day is, from Friday."""
_SALE_EVERY_DAYS, _SALE_DAYS = 30, 3
_SALE_BUSTLE, _SALE_UPTAKE = 1.5, 0.35
_SPREE_CHANCE = 0.01


class HonestPlay:
    def __init__(self, players: int, profile: Profile, rng: Generator) -> None:
        self._profile, self._rng = profile, rng
        self._population = Population(players, profile, rng)
        self.prices = local_prices(np.multiply(DOLLAR_PRICES, profile.price_level))
        self._sale_prices = local_prices([profile.sale_price * profile.price_level])[:, 0]

    def day(self, day: int, midnight: float) -> Ledger:
        """Everything that this day's sessions lead to, some of it on later days."""
        on_sale = (day - self._profile.sale_day) % _SALE_EVERY_DAYS < _SALE_DAYS
        bustle = _WEEK[int(midnight // DAY - 1) % 7] * (_SALE_BUSTLE if on_sale else 1)
        players = self._visitors(day, bustle)
        sessions = self._sessions(players, midnight)
        purchases = self._purchases(sessions, players, _SALE_UPTAKE if on_sale else 0)
        wallets = players["has_wallet"]
        transfers = self._transfers(sessions.take(wallets), players["rung"][wallets])
        return Ledger.join(purchases, transfers, self._refunds(purchases))

    def _visitors(self, day: int, bustle: float) -> Rows:
        """The player of each session. A newcomer is first seen through a session."""
        newcomers = self._population.advance(day)
        players = self._population.players
        visits = self._rng.poisson(players["sessions"] * bustle)
        visits[newcomers] = np.maximum(visits[newcomers], 1)
        return players.take(np.repeat(np.arange(len(players)), visits))

    def _sessions(self, players: Rows, midnight: float) -> Ledger:
        """The moment, place and device at which each session opens."""
        size, rng = len(players), self._rng
        other_device = players["has_two_devices"] & (rng.random(size) < 0.3)
        return Ledger(
            player=players["number"],
            time=midnight + rng.normal(players["hour"], 2.5) % 24 * HOUR,
            type=np.full(size, PURCHASE),
            amount=np.zeros(size),
            currency=players["currency"],
            country=players["country"],
            platform=(players["platform"] + 2 * other_device) % len(PLATFORMS),
            kind=np.zeros(size, np.int64),
        )

    def _purchases(self, sessions: Ledger, players: Rows, uptake: float) -> Ledger:
        size, rng = len(sessions), self._rng
        spree = players["tier"] == BIG_SPENDER
        spree &= rng.random(size) < _SPREE_CHANCE * self._profile.oddity
        usual = rng.geometric(1 / self._profile.purchases_a_session, size)
        sizes = np.where(spree, rng.integers(5, 15, size), usual)
        browsed = sessions.having(time=sessions.time + log_uniform(rng, 20, 5 * MINUTE, size))
        events = browsed.bursts(sizes, log_uniform(rng, MINUTE, 20 * MINUTE, size), rng)
        amount = self._price_near(np.repeat(players["rung"] + spree, sizes), events.currency)
        bundle = rng.random(len(events)) < uptake
        return events.having(amount=np.where(bundle, self._sale_prices[events.currency], amount))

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
            deposits.take(rng.random(size) < 0.4), withdrawals.take(rng.random(size) < 0.12)
        )

    def _refunds(self, purchases: Ledger) -> Ledger:
        regretted = purchases.take(self._rng.random(len(purchases)) < self._profile.refund_rate)
        wait = log_uniform(self._rng, 5 * MINUTE, 3 * DAY, len(regretted))
        return regretted.having(type=REFUND, time=regretted.time + wait)

    def _price_near(self, rungs: Floats, currency: Ints) -> Floats:
        chosen = np.rint(self._rng.normal(rungs, 0.8)).clip(0, RUNGS - 1).astype(np.int64)
        return self.prices[currency, chosen]
