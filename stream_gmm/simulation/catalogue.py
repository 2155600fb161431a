"""What can be bought, earned and traded in the game, and at which prices."""

import numpy as np
from numpy.random import Generator

from ..columns.arrays import Floats, Ints, Rows
from .draws import log_uniform
from .ledger import ABSENT, PURCHASE, REWARD, SPEND, TRADE_SENT, Ledger
from .profile import Gameplay
from .shop import DOLLAR_PRICES, HARD, RUNGS, SOFT

BUNDLE = RUNGS
"""The items before it are the packs that are sold for real money, cheapest first."""
DAILY_CHEST = BUNDLE + 1

_LAUNCHES = 200
_NOVELTY, _NOVELTY_DAYS = 40, 3
"""A new item is at first this many times as popular as it will be, which wears off in days."""
_SALE_DEMAND = 3

_ITEM = np.dtype(
    [("name", "U24"), ("discounted", np.bool_)]
    + [(name, np.int64) for name in ("type", "currency", "stack")]
    + [(name, np.float64) for name in ("price", "spread", "growth", "popularity", "launch_day")]
)


class Catalogue:
    """An item's amount is `price * level ** growth`, times a log-normal factor of `spread`."""

    def __init__(self, game: Gameplay, pack_prices: Floats, rng: Generator) -> None:
        self._game, self.pack_prices, self._rng = game, pack_prices, rng
        packs = self._shelf("pack", RUNGS + 1, PURCHASE, 0, (1, 1), 0)
        packs["name"] = [*(f"pack_{dollars}" for dollars in DOLLAR_PRICES), "sale_bundle"]
        chest = self._shelf("", 1, REWARD, SOFT, (80, 160), 0, spread=0.25)
        chest["name"] = "daily_chest"
        growth, goods = game.level_growth, game.goods
        shelves = [
            self._shelf("quest", goods // 6 + 2, REWARD, SOFT, (20, 300), 35, 0.3, growth),
            self._shelf("loot", goods // 15 + 1, REWARD, SOFT, (5, 60), 20, 1.0, growth),
            self._shelf("advert", 1, REWARD, HARD, (2, 10), 6),
            self._shelf("trophy", goods // 15 + 1, REWARD, HARD, (5, 100), 2, 0.5),
            self._shelf("supply", goods // 3 + 1, SPEND, SOFT, (10, 500), 18, stack=20),
            self._shelf("upgrade", goods // 6 + 1, SPEND, SOFT, (100, 2000), 9, 0, growth),
            self._shelf("boost", goods // 6 + 1, SPEND, HARD, (5, 100), 6, stack=5),
            self._shelf("skin", goods // 3 + 1, SPEND, HARD, (100, 3000), 2),
            self._shelf("ware", goods // 2 + 1, TRADE_SENT, SOFT, (30, 20_000), 1, 0.3, stack=10),
        ]
        launched = [
            self._shelf("season_quest", _LAUNCHES, REWARD, SOFT, (50, 2000), 0, 0.3, growth),
            self._shelf("season_skin", _LAUNCHES, SPEND, HARD, (200, 5000), 0),
        ]
        for shelf in launched:
            shelf["launch_day"] = game.launch_day + game.launch_every * np.arange(_LAUNCHES)
            shelf["popularity"] = 0.2
        self.items = np.concatenate([packs, chest, *shelves, *launched])

    def popularity(self, types: tuple[int, ...], day: int, on_sale: bool = False) -> Floats:
        """The odds of each item, among those of these types."""
        items = self.items
        age = day - items["launch_day"]
        novelty = 1 + _NOVELTY * np.exp(-np.abs(age) / _NOVELTY_DAYS)
        demand = np.where(items["discounted"] & on_sale, _SALE_DEMAND, 1)
        offered = np.isin(items["type"], types) & (age >= 0)
        odds: Floats = items["popularity"] * novelty * demand * offered
        return odds

    def priced(self, events: Ledger, item: Ints, rng: Generator, on_sale: bool = False) -> Ledger:
        """The events as transactions in these items, with the amounts due at their levels."""
        size, items = len(events), self.items
        unit = items["price"][item] * events.level ** items["growth"][item]
        unit *= np.exp(items["spread"][item] * rng.standard_normal(size))
        if on_sale:
            sold = np.where(items["discounted"], 1 - self._game.sale_discount, 1)
            unit *= np.where(items["type"] == REWARD, self._game.sale_bonus, sold)[item]
        stack = items["stack"][item]
        quantity = np.where(rng.random(size) < 0.5, 1, rng.integers(1, stack + 1))
        return events.having(
            type=items["type"][item],
            currency=items["currency"][item],
            item=item,
            quantity=np.where(items["type"][item] == REWARD, ABSENT, quantity),
            amount=np.maximum(np.rint(unit), 1) * quantity,
        )

    def move_market(self) -> None:
        """The prices that players ask of each other wander from day to day."""
        wares = self.items["type"] == TRADE_SENT
        self.items["price"][wares] *= self._rng.lognormal(0, 0.02, wares.sum())

    def _shelf(
        self,
        name: str,
        size: int,
        kind: int,
        currency: int,
        prices: tuple[float, float],
        popularity: float,
        spread: float = 0,
        growth: float = 0,
        stack: int = 1,
    ) -> Rows:
        """Items of one sort. They share `popularity` by Zipf's law."""
        rng, shelf = self._rng, np.zeros(size, _ITEM)
        shelf["name"] = [f"{name}_{number + 1}" for number in range(size)]
        shelf["type"], shelf["currency"], shelf["stack"] = kind, currency, stack
        scale = self._game.coin_scale if currency == SOFT else 1
        shelf["price"] = [float(f"{x:.2g}") for x in scale * log_uniform(rng, *prices, size)]
        shelf["spread"], shelf["growth"] = spread * rng.uniform(0.3, 1.3, size), growth
        ranks = 1 / np.arange(1, size + 1)
        shelf["popularity"] = popularity * rng.uniform(0.6, 1.6) * ranks / ranks.sum()
        shelf["launch_day"] = -np.inf
        shelf["discounted"] = (kind == SPEND) & (rng.random(size) < 0.3)
        return shelf
