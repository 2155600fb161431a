"""What honest players earn, spend, trade and give in the game's own currencies."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints
from ..events.durations import MINUTE
from .catalogue import DAILY_CHEST, Catalogue
from .days import Day
from .draws import log_uniform, weighted
from .labels import GRINDER, GUILD_BANK, MERCHANT
from .ledger import (
    ABSENT,
    GIFT_RECEIVED,
    GIFT_SENT,
    REWARD,
    SPEND,
    TRADE_RECEIVED,
    TRADE_SENT,
    Ledger,
)
from .population import Population
from .profile import Gameplay
from .shop import SOFT

_GRINDER_LENGTH = 5
"""A grinder's sessions are this many times as long as others'."""
_SAME_AGAIN = 0.35
"""The chance that an action repeats the one before."""
_MERCHANTS_SHARE = 0.4
"""Of either side of the market."""


def transfer(sent: Ledger, receivers: Ledger) -> Ledger:
    """Both sides of each trade or gift: first all that were sent, then all that were received."""
    received = receivers.having(
        **{name: getattr(sent, name) for name in ("time", "amount", "currency", "item")},
        quantity=sent.quantity,
        type=np.where(sent.type == GIFT_SENT, GIFT_RECEIVED, TRADE_RECEIVED),
        counterparty=sent.player,
    )
    return Ledger.join([sent.having(counterparty=receivers.player), received])


def as_gifts(events: Ledger) -> Ledger:
    return events.having(type=GIFT_SENT, currency=SOFT, item=ABSENT, quantity=ABSENT)


class Play:
    def __init__(
        self, population: Population, game: Gameplay, pack_prices: Floats, rng: Generator
    ) -> None:
        self._population, self._game, self._rng = population, game, rng
        self.catalogue = Catalogue(game, pack_prices, rng)

    def day(self, day: Day) -> Ledger:
        rng, players = self._rng, self._population.players
        self.catalogue.move_market()
        places = np.repeat(np.arange(len(players)), rng.poisson(players["plays"] * day.activity))
        sessions = self._population.sessions(places, day, rng)
        return Ledger.join(
            [
                self._chests(sessions, places, day),
                self.actions(sessions, day, rng),
                self._trades(sessions, places, day),
                self._gifts(sessions, places, day),
            ]
        )

    def actions(self, sessions: Ledger, day: Day, rng: Generator) -> Ledger:
        """The rewards and the spending of these sessions."""
        size = len(sessions)
        factor = np.where(sessions.group == GRINDER, _GRINDER_LENGTH, 1)
        lengths = rng.geometric(1 / (self._game.actions_a_session * factor))
        gaps = log_uniform(rng, 20, 5 * MINUTE, size)
        events = sessions.having(time=sessions.time + gaps).bursts(lengths, gaps, rng)
        odds = self.catalogue.popularity((REWARD, SPEND), day.number, day.on_sale)
        anew = rng.random(len(events)) > _SAME_AGAIN
        anew[lengths.cumsum() - lengths] = True
        item = weighted(rng, odds, int(anew.sum()))[anew.cumsum() - 1]
        return self.catalogue.priced(events, item, rng, day.on_sale)

    def _chests(self, sessions: Ledger, places: Ints, day: Day) -> Ledger:
        """Each player's first session of the day opens with one."""
        order = np.lexsort((sessions.time, places))
        firsts = sessions.take(order[np.diff(places, prepend=-1) > 0])
        item = np.full(len(firsts), DAILY_CHEST)
        return self.catalogue.priced(firsts, item, self._rng, day.on_sale)

    def _trades(self, sessions: Ledger, places: Ints, day: Day) -> Ledger:
        """A buyer pays a seller for wares. The seller need not be playing just then."""
        rng, players = self._rng, self._population.players
        size = rng.binomial(len(sessions), self._game.trade_chance)
        if not size:
            return sessions.take(slice(0))
        buyers = weighted(rng, self._market_odds(sessions.group), size)
        sellers = weighted(rng, self._market_odds(players["group"]), size)
        wares = weighted(rng, self.catalogue.popularity((TRADE_SENT,), day.number), size)
        paid = self.catalogue.priced(self._later(sessions.take(buyers)), wares, rng)
        return self._sent(paid, places[buyers], sellers, day)

    def _gifts(self, sessions: Ledger, places: Ints, day: Day) -> Ledger:
        """Members pay into their guild's bank, are paid from it, and give to a friend."""
        rng, players = self._rng, self._population.players
        chosen = rng.random(len(sessions)) < self._game.gift_chance
        members, places = self._later(sessions.take(chosen)), places[chosen]
        size = len(members)
        banks = players["guild"][places]
        way = weighted(rng, (0.45, 0.2, 0.35), size)
        paid_out = way == 1
        givers = np.where(paid_out, banks, places)
        takers = np.choose(way, (banks, places, players["friend"][places]))
        bankers = self._population.sessions(banks[paid_out], day, rng)
        senders = Ledger.join(
            [members.take(~paid_out), bankers.having(time=members.time[paid_out])]
        )
        order = np.argsort(paid_out, kind="stable")
        usual = 100 * self._game.coin_scale * members.level[order] ** self._game.level_growth
        amount = usual * rng.lognormal(0, 1.1, size) * np.where(senders.group == GUILD_BANK, 2, 1)
        return self._sent(
            as_gifts(senders).having(amount=amount), givers[order], takers[order], day
        )

    def _sent(self, sent: Ledger, senders: Ints, receivers: Ints, day: Day) -> Ledger:
        apart = senders != receivers
        return transfer(
            sent.take(apart), self._population.sessions(receivers[apart], day, self._rng)
        )

    def _later(self, sessions: Ledger) -> Ledger:
        wait = log_uniform(self._rng, 30, 30 * MINUTE, len(sessions))
        return sessions.having(time=sessions.time + wait)

    @staticmethod
    def _market_odds(groups: Ints) -> Floats:
        merchants = groups == MERCHANT
        return np.where(
            merchants,
            _MERCHANTS_SHARE / max(merchants.sum(), 1),
            (1 - _MERCHANTS_SHARE) / len(groups),
        )
