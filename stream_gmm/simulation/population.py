"""The honest players: who they are, and how they come, change and go."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Ints, Rows
from .draws import switched, weighted
from .profile import Profile
from .shop import COUNTRIES, CURRENCY_OF_COUNTRY, PLATFORMS

# By tier: small, middling and big spenders.
_ACTIVITY = np.array([1.0, 2.2, 5.0])
_FAVOURITE_RUNG = np.array([1.3, 3.6, 5.6])
_LOYALTY = np.array([1.0, 2.0, 4.0])
BIG_SPENDER = 2

_LIFETIME_SPREAD = 1.2
_TRIPS_A_DAY, _NEW_PHONES_A_DAY = 1 / 400, 1 / 1000
_UTC_OFFSETS = np.array([country.utc_offset for country in COUNTRIES])

_PLAYER = np.dtype(
    [(name, np.int64) for name in ("number", "tier", "currency", "home", "country", "platform")]
    + [(name, np.float64) for name in ("sessions", "rung", "hour", "leaves", "returns")]
    + [(name, np.bool_) for name in ("has_wallet", "has_two_devices")]
)


class Population:
    """A fixed number of players: a newcomer takes the place of each who leaves."""

    def __init__(self, size: int, profile: Profile, rng: Generator) -> None:
        self._profile, self._rng = profile, rng
        self._joined = 0
        self.players = self._enrol(size, np.array(profile.tier_shares))
        # Those present on any one day are the longer-lived, and are part of the way through.
        self.players["leaves"] *= np.exp(_LIFETIME_SPREAD**2) * rng.random(size)

    def advance(self, day: int) -> Ints:
        """Move on to this day, and give the places of its newcomers."""
        players, rng = self.players, self._rng
        places = np.flatnonzero(players["leaves"] <= day)
        # Small spenders leave sooner, so more of them must join to keep the mix steady.
        players[places] = self._enrol(len(places), np.array(self._profile.tier_shares) / _LOYALTY)
        players["leaves"][places] += day

        np.copyto(players["country"], players["home"], where=players["returns"] <= day)
        away = self._some(_TRIPS_A_DAY)
        players["country"][away] = switched(rng, players["home"][away], len(COUNTRIES), 1)
        players["returns"][away] = day + rng.integers(2, 15, len(away))

        buyers = self._some(_NEW_PHONES_A_DAY)
        players["platform"][buyers] = switched(rng, players["platform"][buyers], len(PLATFORMS), 1)
        return places

    def _some(self, chance: float) -> Ints:
        size = len(self.players)
        return self._rng.integers(0, size, self._rng.poisson(size * chance * self._profile.oddity))

    def _enrol(self, size: int, tier_weights: Rows) -> Rows:
        profile, rng = self._profile, self._rng
        new = np.zeros(size, _PLAYER)
        new["number"] = self._joined + np.arange(size)
        self._joined += size
        new["tier"] = tier = weighted(rng, tier_weights, size)
        activity = _ACTIVITY / np.average(_ACTIVITY, weights=profile.tier_shares)
        new["sessions"] = profile.sessions_a_day * activity[tier] * rng.gamma(2, 1 / 2, size)
        new["rung"] = rng.normal(_FAVOURITE_RUNG[tier], 0.7)
        lifetime = profile.lifetime_days * _LOYALTY[tier]
        new["leaves"] = rng.lognormal(np.log(lifetime), _LIFETIME_SPREAD)
        new["home"] = new["country"] = home = weighted(rng, profile.country_weights, size)
        new["currency"] = CURRENCY_OF_COUNTRY[home] if profile.local_currencies else 0
        local_hour = np.where(rng.random(size) < 0.7, 20, 13) + rng.normal(0, 1.5, size)
        new["hour"] = local_hour - _UTC_OFFSETS[home]
        new["platform"] = weighted(rng, list(PLATFORMS.values()), size)
        new["has_wallet"] = rng.random(size) < profile.wallet_share
        new["has_two_devices"] = rng.random(size) < 0.06 * profile.oddity
        return new
