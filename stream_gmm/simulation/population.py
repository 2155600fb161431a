"""The honest players: who they are, and how they come, change and go."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Ints, Rows
from ..events.durations import HOUR
from .days import Day
from .draws import switched, weighted
from .labels import CAFE, GRINDER, GUILD_BANK, HOUSEHOLD, MERCHANT, ORDINARY, WHALE
from .ledger import Ledger
from .profile import Profile
from .shop import COUNTRIES, CURRENCY_OF_COUNTRY, PLATFORMS
from .society import SEAT, seat

# By tier: small, middling and big spenders.
_ACTIVITY = np.array([1.0, 2.2, 5.0])
_FAVOURITE_RUNG = np.array([1.3, 3.6, 5.6])
_LOYALTY = np.array([1.0, 2.0, 4.0])
BIG_SPENDER = 2

_LIFETIME_SPREAD = 1.2
_TRIPS_A_DAY, _NEW_PHONES_A_DAY = 1 / 400, 1 / 1000
_PLAY_FACTOR = {GRINDER: 12, MERCHANT: 5, GUILD_BANK: 2}
"""How many times as often as others they play."""
_TOP_LEVEL = 60
_CAFE_DEVICES = 8
_SHARED = 1 << 48
"""Where the numbers of shared devices and cards start."""
_UTC_OFFSETS = np.array([country.utc_offset for country in COUNTRIES])

_PLAYER = np.dtype(
    [(name, np.int64) for name in ("number", "tier", "currency", "home", "country", "platform")]
    + [(name, np.float64) for name in ("sessions", "rung", "hour", "leaves", "returns")]
    + [(name, np.float64) for name in ("plays", "joined")]
    + [(name, np.bool_) for name in ("has_wallet", "has_two_devices")]
    + SEAT
)


class Population:
    """A fixed number of players: a newcomer takes the place of each who leaves."""

    def __init__(self, size: int, profile: Profile, rng: Generator) -> None:
        self._profile, self._rng = profile, rng
        # A generator of its own, so that gameplay does not change a seed's payments.
        self._social = rng.spawn(1)[0]
        self._joined = 0
        self.players = self._enrol(size, np.array(profile.tier_shares))
        # Those present on any one day are the longer-lived, and are part of the way through.
        self.players["leaves"] *= np.exp(_LIFETIME_SPREAD**2) * rng.random(size)
        # In a steady population, time spent so far is distributed as time left is.
        self.players["joined"] = -self.players["leaves"]
        if profile.gameplay:
            seat(self.players, profile.gameplay, self._social)
        self._settle(np.arange(size))

    def advance(self, day: int) -> Ints:
        """Move on to this day, and give the places of its newcomers."""
        players, rng = self.players, self._rng
        places = np.flatnonzero(players["leaves"] <= day)
        # Small spenders leave sooner, so more of them must join to keep the mix steady.
        new = self._enrol(len(places), np.array(self._profile.tier_shares) / _LOYALTY)
        new["leaves"] += day
        new["joined"] = day
        for name, _ in SEAT:
            new[name] = players[name][places]
        players[places] = new
        self._settle(places)

        np.copyto(players["country"], players["home"], where=players["returns"] <= day)
        away = self._some(_TRIPS_A_DAY)
        players["country"][away] = switched(rng, players["home"][away], len(COUNTRIES), 1)
        players["returns"][away] = day + rng.integers(2, 15, len(away))

        buyers = self._some(_NEW_PHONES_A_DAY)
        players["platform"][buyers] = switched(rng, players["platform"][buyers], len(PLATFORMS), 1)
        return places

    def sessions(self, places: Ints, day: Day, rng: Generator) -> Ledger:
        """For the player at each place, a session's first moment, and its country and device."""
        players, size = self.players.take(places), len(places)
        other_device = players["has_two_devices"] & (rng.random(size) < 0.3)
        platform = (players["platform"] + 2 * other_device) % len(PLATFORMS)
        group, number = players["group"], players["number"]
        hours = rng.normal(players["hour"], np.where(group == GRINDER, 4, 2.5)) % 24
        luck, shared = self._social.random((3, size)), _SHARED + players["site"] * _CAFE_DEVICES
        at_site = np.isin(group, (HOUSEHOLD, CAFE)) & (luck[0] < 0.7)
        desk = (luck[1] * _CAFE_DEVICES).astype(np.int64) * (group == CAFE)
        own_card = 2 * number + (players["has_wallet"] & (luck[2] < 0.3))
        played = players["plays"] * (day.number - players["joined"])
        return Ledger.of(
            player=number,
            time=day.midnight + hours * HOUR,
            amount=np.zeros(size),
            currency=players["currency"],
            wallet=players["currency"],
            country=players["country"],
            platform=platform,
            group=np.where((group == ORDINARY) & (players["tier"] == BIG_SPENDER), WHALE, group),
            level=np.minimum(1 + np.sqrt(played), _TOP_LEVEL).astype(np.int64),
            device=np.where(at_site, shared + desk, number * len(PLATFORMS) + platform),
            card=np.where(group == HOUSEHOLD, shared, own_card),
        )

    def _settle(self, places: Ints) -> None:
        """Those who share a home or a cafe are in one country, and each plays at their own rate."""
        if not (game := self._profile.gameplay):
            return
        players = self.players
        for name in ("home", "country", "currency", "hour"):
            players[name][places] = players[name][players["site"][places]]
        plays = game.sessions_a_day * self._social.gamma(2, 1 / 2, len(places))
        for group, factor in _PLAY_FACTOR.items():
            plays[players["group"][places] == group] = game.sessions_a_day * factor
        players["plays"][places] = plays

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
