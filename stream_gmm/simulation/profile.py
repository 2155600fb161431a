"""The character of an economy: how its honest players behave."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from .draws import between
from .shop import COUNTRIES


@dataclass(frozen=True)
class Gameplay:
    """The part of a ledger that is not real money: rewards, spending, trades and gifts."""

    sessions_a_day: float = 0.5
    """Sessions of play of the average player."""
    actions_a_session: float = 4
    currencies: tuple[str, str] = ("GOLD", "GEMS")
    """The soft currency, which is earned by playing, and the hard one."""
    coin_scale: float = 1.0
    """Multiplies every amount in the soft currency."""
    goods: int = 60
    """About how many things the shop sells."""
    level_growth: float = 0.7
    """Rewards and upgrades grow as the player's level to this power."""
    trade_chance: float = 0.15
    gift_chance: float = 0.08
    """Both for each session."""
    guild_size: int = 40
    household_share: float = 0.08
    cafe_share: float = 0.03
    grinder_share: float = 0.004
    merchant_share: float = 0.004
    """Each of all players."""
    sale_discount: float = 0.4
    """In a sale, this share is taken off the price of three items in ten."""
    sale_bonus: float = 1.0
    """In a sale, rewards are multiplied by this."""
    launch_day: int = 11
    launch_every: int = 28
    """A new quest and a new skin come out on that day, and at this interval of days."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        spread = partial(between, rng)
        names = (("GOLD", "GEMS"), ("COINS", "CRYSTALS"), ("CREDITS", "TOKENS"))
        return cls(
            sessions_a_day=spread(0.2, 1.5),
            actions_a_session=spread(2, 10),
            currencies=names[rng.integers(len(names))],
            coin_scale=spread(0.3, 300),
            goods=round(spread(15, 1500)),
            level_growth=rng.uniform(0.2, 1.3),
            trade_chance=spread(0.03, 0.6),
            gift_chance=spread(0.02, 0.3),
            guild_size=round(spread(15, 150)),
            household_share=spread(0.02, 0.25),
            cafe_share=spread(0.005, 0.12),
            grinder_share=spread(0.001, 0.015),
            merchant_share=spread(0.001, 0.01),
            sale_discount=rng.uniform(0.15, 0.6),
            sale_bonus=float(rng.choice([1, 1, 1.5, 2])),
            launch_day=int(rng.integers(5, 26)),
            launch_every=int(rng.integers(14, 45)),
        )


@dataclass(frozen=True)
class Profile:
    """The defaults describe a mid-sized mobile game with a wallet that some players use."""

    sessions_a_day: float = 0.3
    """Paying sessions of the average player."""
    purchases_a_session: float = 1.4
    tier_shares: tuple[float, ...] = (0.72, 0.24, 0.04)
    """Of small, middling and big spenders."""
    lifetime_days: float = 60
    """How long the median small spender stays. Bigger spenders stay longer."""
    price_level: float = 1.0
    """The cheapest item, in dollars. The most expensive costs a hundred times as much."""
    country_weights: tuple[float, ...] = tuple(country.weight for country in COUNTRIES)
    local_currencies: bool = True
    """Otherwise everyone pays in dollars."""
    wallet_share: float = 0.15
    """Of players who deposit and withdraw."""
    refund_rate: float = 0.01
    signed_amounts: bool = False
    """Whether refunds and withdrawals are negative."""
    oddity: float = 1.0
    """Scales how often honest players travel, change phones and go on sprees."""
    late_share: float = 0.02
    """Of events that arrive minutes late. The others take about a second."""
    sale_day: int = 18
    """A three-day sale starts on this day, from 0, and every 30 days after."""
    sale_price: float = 14.0
    """Of a bundle that is sold only then, as a multiple of `price_level`."""
    gameplay: Gameplay | None = None
    """With it the stream is the game's whole ledger, and without it only the payments."""

    @classmethod
    def draw(cls, seed: int, gameplay: bool = False) -> Self:
        """Another game altogether, so that a benchmark is not about one economy."""
        rng = np.random.default_rng(seed)
        usual, spread = cls(), partial(between, rng)
        return cls(
            sessions_a_day=spread(0.1, 1.0),
            purchases_a_session=spread(1.1, 2.2),
            tier_shares=tuple(share * spread(0.4, 2.5) for share in usual.tier_shares),
            lifetime_days=spread(15, 200),
            price_level=spread(0.7, 4),
            country_weights=tuple(weight * spread(0.1, 10) for weight in usual.country_weights),
            local_currencies=rng.random() < 0.7,
            wallet_share=spread(0.04, 0.6),
            refund_rate=spread(0.003, 0.03),
            signed_amounts=rng.random() < 0.5,
            oddity=spread(0.5, 2),
            late_share=spread(0.005, 0.08),
            sale_day=int(rng.integers(5, 26)),
            sale_price=float(rng.choice([7, 14, 32, 70])),
            gameplay=Gameplay.draw(rng) if gameplay else None,
        )
