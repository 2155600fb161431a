"""Which currency a symbol or a code stands for, by the Unicode CLDR as Babel has it."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache

from ..events.exchange_rates import UNITS_PER_DOLLAR, is_real

_IN_USE_ON = date(2026, 1, 1)
"""A fixed date, so that a replay reads a symbol as production did."""
_INFORMAL = {
    "CAD": "CDN$ C$", "CNY": "元", "COP": "COL$", "INR": "Rs", "JPY": "円",
    "KRW": "원", "MXN": "Mex$", "RON": "lei", "RUB": "\u0440\u0443\u0431",
    "SGD": "S$", "TRY": "TL", "ZAR": "R",
}  # fmt: skip
"""What stores write, and the CLDR does not have."""
_SMALL_UNIT = {",": 50, ".": 300}
"""In units to the dollar. Programs do write 83.125 rupees, so a point needs more."""
_CODE = re.compile("[A-Z]{3,12}")


def currency_of(symbol: str, default: str) -> str | None:
    """None if several currencies have the symbol, none is the usual one, and none the default.

    >>> [currency_of(symbol, "") for symbol in ("$", "R$", "zł", "$ CAD", "GEMS", "kr")]
    ['USD', 'BRL', 'PLN', 'CAD', 'GEMS', None]
    >>> [currency_of(symbol, "CAD") for symbol in ("$", "US$")]
    ['CAD', 'USD']
    """
    codes = meanings(symbol)
    if default and codes != {default} and default in _local().get(_bare(symbol), ()):
        return default
    return min(codes) if len(codes) == 1 else None


@lru_cache(maxsize=1024)
def meanings(symbol: str) -> set[str]:
    """The currency that a symbol stands for in English, or else all that use it locally."""
    symbol = _bare(symbol)
    if usual := _english().get(symbol):
        return {usual}
    if not symbol or is_real(symbol.upper()):
        return {symbol.upper()} - {""}
    if code := _CODE.search(symbol):
        beside = symbol.replace(code[0], "", 1).strip()
        if is_real(code[0]) and meanings(beside):
            return {code[0]}
    # Another word in capitals is the name of a game's own currency.
    return _local().get(symbol, {symbol} if _CODE.fullmatch(symbol) else set())


def marks_thousands(mark: str, symbol: str) -> bool:
    """Whether a unit is worth so little that the mark in 1,200 or 1.200 of it cannot be decimal."""
    return all(UNITS_PER_DOLLAR.get(code, 1) > _SMALL_UNIT[mark] for code in meanings(symbol))


def _bare(symbol: str) -> str:
    return symbol.strip(" \u200e\u200f").removesuffix(".").replace("￥", "¥")


@cache
def _english() -> dict[str, str]:
    from babel import Locale

    informal = {symbol: code for code, symbols in _INFORMAL.items() for symbol in symbols.split()}
    return informal | {symbol: code for code, symbol in Locale("en").currency_symbols.items()}


@cache
def _local() -> dict[str, set[str]]:
    """Each country's own symbol for its currency; and for a dollar, forms such as AU$."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_currency_symbol, get_territory_currencies

    found = defaultdict(set)
    for country in map(str, Locale("en").territories):
        for code in get_territory_currencies(country, _IN_USE_ON)[:1]:
            with suppress(UnknownLocaleError):
                symbol = _bare(get_currency_symbol(code, Locale.parse(f"und_{country}")))
                # A letter alone is more often something else, as in 10K or P1.
                if not re.fullmatch("[A-Z]?", symbol):
                    found[symbol].add(code)
                if symbol == "$":
                    found[f"{code[:2]}$"].add(code)
    return dict(found)
