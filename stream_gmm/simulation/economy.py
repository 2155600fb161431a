"""Puts honest play and abuse together into one stream, a day at a time."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints
from ..errors import SettingsError
from ..events.batch import Decoded
from ..events.durations import DAY, HOUR, MINUTE
from .abuse import USUAL_SHARE, Abusers
from .delivery import Delivery
from .draws import log_uniform
from .honest import HonestPlay
from .ledger import Ledger
from .profile import Profile
from .shop import COUNTRIES, PLATFORMS, payable

_BATCH = 8192
_LIMITS = {"seed": (0, 2**64), "players": (1, 10_000_000), "days": (0, 36_500), "abuse": (0, 0.5)}


@dataclass(frozen=True, kw_only=True)
class Economy:
    """A game's transactions. The same arguments give the same events, every time it is read.

    >>> economy = Economy(seed=1, players=100, days=2)
    >>> b"".join(economy.json_lines()) == b"".join(economy.json_lines())
    True
    """

    seed: int = 0
    players: int = 5000
    """How many are active at any one time. Each makes about 0.5 events a day."""
    days: int | None = 30
    """None never ends."""
    abuse: float = USUAL_SHARE
    """Its share of all events. The honest events are the same whatever it is."""
    start: date = date(2026, 3, 1)
    profile: Profile = field(default_factory=Profile)

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _LIMITS.items():
            value = getattr(self, name)
            if value is not None and not lowest <= value <= highest:
                raise SettingsError(f"{name} must be from {lowest:,} to {highest:,}, not {value}")

    def json_lines(self) -> Iterator[bytes]:
        """Many whole lines at a time. Each event has a `label`, 0 or 1, and its kind of `abuse`."""
        return (delivery.json_lines() for delivery in self.deliveries())

    def batches(self, size: int = _BATCH) -> Iterator[tuple[Decoded, Ints]]:
        """Batches for the engine, each with its events' kinds as indices into `KINDS`."""
        return ((each.decoded(), each.ledger.kind) for each in self.deliveries(size))

    def deliveries(self, size: int = _BATCH) -> Iterator[Delivery]:
        """The stream in parts of at most `size` events."""
        for day in self._days():
            for first in range(0, len(day), size):
                yield day.take(slice(first, first + size))

    def _days(self) -> Iterator[Delivery]:
        players, abuse, network = np.random.default_rng(self.seed).spawn(3)
        play = HonestPlay(self.players, self.profile, players)
        abusers = Abusers(play.prices, len(COUNTRIES), len(PLATFORMS), abuse)
        # With the date in it, a stream begun anew on a later day does not look like a retry.
        identity = [self.seed, self.players, self.start.toordinal()]
        salt = int(np.random.default_rng(identity).integers(1 << 62))
        first_midnight = datetime.combine(self.start, time(), UTC).timestamp()
        waiting: list[Ledger] = []
        due, rows = np.empty(0), 0
        for day in itertools.islice(itertools.count(), self.days):
            midnight = first_midnight + day * DAY
            honest = play.day(day, midnight)
            abusive = abusers.among(honest, self.abuse)
            delays = [self._delays(honest, network), self._delays(abusive, abuse)]
            fresh = self._booked(Ledger.join(honest, abusive))
            ledger = Ledger.join(*waiting, fresh)
            arrival = np.concatenate([due, fresh.time + np.concatenate(delays)])
            order = np.argsort(arrival, kind="stable")
            today, later = np.split(order, [np.count_nonzero(arrival < midnight + DAY)])
            yield Delivery(ledger.take(today), arrival[today], rows + np.arange(len(today)), salt)
            waiting, due, rows = [ledger.take(later)], arrival[later], rows + len(today)

    def _booked(self, ledger: Ledger) -> Ledger:
        """As the game's servers write events down, honest or not."""
        ledger = ledger.having(
            time=np.rint(ledger.time * 1000) / 1000, amount=payable(ledger.amount, ledger.currency)
        )
        return ledger.signed() if self.profile.signed_amounts else ledger

    def _delays(self, ledger: Ledger, rng: Generator) -> Floats:
        size = len(ledger)
        late = rng.random(size) < self.profile.late_share
        return np.where(late, log_uniform(rng, MINUTE, HOUR, size), rng.exponential(1, size))
