"""Puts honest play and abuse together into one stream, a day at a time."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints
from ..errors import SettingsError
from ..events.batch import Decoded
from ..events.durations import DAY, HOUR, MINUTE
from .abuse import USUAL_SHARE, Abusers
from .campaigns import Campaigns
from .days import Day
from .delivery import Delivery, Names
from .draws import log_uniform
from .labels import KINDS
from .ledger import ABSENT, OPTIONAL, Ledger
from .payments import Payments
from .play import Play
from .population import Population
from .profile import Profile
from .shop import COUNTRIES, CURRENCIES, PLATFORMS, SOFT, payable

_BATCH = 8192
_LIMITS = {
    "seed": (0, 2**64),
    "players": (1, 10_000_000),
    "days": (0, 36_500),
    "abuse": (0, 0.5),
    "campaigns": (0, 300),
}


@dataclass(frozen=True, kw_only=True)
class Economy:
    """A game's transactions. The same arguments give the same events, every time it is read.

    >>> economy = Economy(seed=1, players=100, days=2)
    >>> b"".join(economy.json_lines()) == b"".join(economy.json_lines())
    True
    """

    seed: int = 0
    players: int = 5000
    """How many are active at any one time. Each makes about 0.5 payments a day."""
    days: int | None = 30
    """None never ends."""
    abuse: float = USUAL_SHARE
    """The share of payments that are of the `PAYMENT_KINDS`. With 0 there is no abuse at all.
    The honest events are the same whatever it is."""
    campaigns: float = 1.0
    """With gameplay, how many rings, farms and exploits of each kind start in 30 days."""
    kinds: Collection[str] = KINDS[1:]
    """The kinds of abuse to plant. Mules and gold buyers come with `bot_farm`."""
    start: date = date(2026, 3, 1)
    profile: Profile = field(default_factory=Profile)

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise SettingsError(f"{name} must be from {lowest:,} to {highest:,}, not {value}")
        if unknown := sorted(set(self.kinds) - set(KINDS[1:])):
            raise SettingsError(f"{unknown[0]} is not one of the kinds {', '.join(KINDS[1:])}")

    def json_lines(self) -> Iterator[bytes]:
        """Many whole lines at a time. Each event has a `label`, 0 or 1, and its kind of `abuse`."""
        return (delivery.json_lines() for delivery in self.deliveries())

    def batches(
        self, size: int = _BATCH, quantities: bool = False
    ) -> Iterator[tuple[Decoded, Ints]]:
        """Batches for the engine, each with its events' kinds as indices into `KINDS`."""
        return ((each.decoded(quantities), each.ledger.kind) for each in self.deliveries(size))

    def deliveries(self, size: int = _BATCH) -> Iterator[Delivery]:
        """The stream in parts of at most `size` events."""
        for day in self._days():
            for first in range(0, len(day), size):
                yield day.take(slice(first, first + size))

    def _days(self) -> Iterator[Delivery]:
        players, abuse, network, playing, planning = np.random.default_rng(self.seed).spawn(5)
        profile, game = self.profile, self.profile.gameplay
        population = Population(self.players, profile, players)
        payments = Payments(population, profile, players)
        abusers = Abusers(payments.prices, len(COUNTRIES), len(PLATFORMS), abuse)
        items: Sequence[str] = ()
        if game:
            play = Play(population, game, payments.prices, playing)
            campaigns = Campaigns(play, self.kinds, self.campaigns if self.abuse else 0, planning)
            items = play.catalogue.items["name"].tolist()
        # With the date in it, a stream begun anew on a later day does not look like a retry.
        identity = [self.seed, self.players, self.start.toordinal()]
        names = Names(
            salt=int(np.random.default_rng(identity).integers(1 << 62)),
            currencies=[each.code for each in CURRENCIES] + list(game.currencies if game else ()),
            items=items,
        )
        first_midnight = datetime.combine(self.start, time(), UTC).timestamp()
        waiting: list[tuple[Ledger, Floats]] = []
        rows = 0
        for number in itertools.islice(itertools.count(), self.days):
            day = Day.of(number, first_midnight, profile)
            paid = payments.day(day, population.advance(number))
            waiting.append(self._sent(paid, network))
            waiting.append(self._sent(abusers.among(paid, self.abuse, self.kinds), abuse))
            if game:
                played = play.day(day)
                waiting.append(self._sent(played, network))
                started = campaigns.starting(day, Ledger.join([paid, played]))
                waiting += [self._sent(each, planning) for each in started]
            ledger = Ledger.join([events for events, _ in waiting])
            arrival = np.concatenate([times for _, times in waiting])
            order = np.argsort(arrival, kind="stable")
            today, later = np.split(order, [np.count_nonzero(arrival < day.midnight + DAY)])
            yield Delivery(ledger.take(today), arrival[today], rows + np.arange(len(today)), names)
            waiting, rows = [(ledger.take(later), arrival[later])], rows + len(today)

    def _sent(self, ledger: Ledger, rng: Generator) -> tuple[Ledger, Floats]:
        """The events as the game's servers write them down, and when each arrives."""
        ledger = ledger.having(
            time=np.rint(ledger.time * 1000) / 1000,
            amount=payable(ledger.amount, ledger.currency),
            card=np.where(ledger.currency < SOFT, ledger.card, ABSENT),
        )
        if not self.profile.gameplay:
            ledger = ledger.having(**dict.fromkeys(OPTIONAL, ABSENT))
        size = len(ledger)
        late = rng.random(size) < self.profile.late_share
        delays = np.where(late, log_uniform(rng, MINUTE, HOUR, size), rng.exponential(1, size))
        return ledger.signed() if self.profile.signed_amounts else ledger, ledger.time + delays
