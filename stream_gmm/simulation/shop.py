"""Where the game is sold, on what, and at which prices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..columns.arrays import Floats, Ints


class Currency(NamedTuple):
    code: str
    per_dollar: float
    step: float
    ending: float
    """A price is a multiple of `step`, less this."""
    decimals: int


class Country(NamedTuple):
    code: str
    currency: str
    utc_offset: int
    weight: float


CURRENCIES = (
    Currency("USD", 1.0, 1, 0.01, 2),
    Currency("EUR", 1.1, 1, 0.01, 2),
    Currency("GBP", 0.9, 0.5, 0.01, 2),
    Currency("CAD", 1.4, 0.5, 0.01, 2),
    Currency("BRL", 5.0, 1, 0.1, 2),
    Currency("INR", 80.0, 10, 1, 2),
    Currency("JPY", 150.0, 20, 0, 0),
    Currency("KRW", 1400.0, 100, 0, 0),
)
COUNTRIES = (
    Country("US", "USD", -6, 38),
    Country("JP", "JPY", 9, 12),
    Country("DE", "EUR", 1, 10),
    Country("GB", "GBP", 0, 9),
    Country("KR", "KRW", 9, 7),
    Country("FR", "EUR", 1, 6),
    Country("BR", "BRL", -3, 5),
    Country("CA", "CAD", -5, 4),
    Country("IN", "INR", 5, 3),
    Country("ES", "EUR", 1, 3),
    Country("MX", "USD", -6, 2),
    Country("TR", "USD", 3, 1),
)
PLATFORMS = {"ios": 40, "android": 42, "pc": 13, "console": 5}
DOLLAR_PRICES = (1, 2, 3, 5, 10, 20, 50, 100)
RUNGS = len(DOLLAR_PRICES)
"""The packs form a price ladder, and a rung is a pack's place on it."""
SOFT, HARD = len(CURRENCIES), len(CURRENCIES) + 1
"""The game's own currencies: one that is earned by playing, and one that is mostly bought."""

_CODES = [currency.code for currency in CURRENCIES]
CURRENCY_OF_COUNTRY: Ints = np.array([_CODES.index(country.currency) for country in COUNTRIES])


def local_prices(dollars: ArrayLike) -> Floats:
    """Shape (currencies, prices): each price as the store would show it in each currency.

    >>> local_prices([5])[:, 0].tolist()
    [4.99, 5.99, 4.49, 6.99, 24.9, 399.0, 760.0, 7000.0]
    """
    prices = []
    for currency in CURRENCIES:
        steps = np.rint(np.multiply(dollars, currency.per_dollar) / currency.step)
        prices.append(np.round(np.maximum(steps, 1) * currency.step - currency.ending, 2))
    return np.array(prices)


def payable(amount: Floats, currency: Ints) -> Floats:
    """Rounded to the currency's smallest coin, and no less than one of those."""
    coins = np.array([*(10.0**each.decimals for each in CURRENCIES), 1, 1])[currency]
    rounded: Floats = np.maximum(np.rint(amount * coins), 1) / coins
    return rounded
