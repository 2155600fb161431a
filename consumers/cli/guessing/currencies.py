"""Finds the amount's currency, and whether it counts whole units, cents or millionths."""

import numpy as np

from stream_gmm.columns.arrays import Floats
from stream_gmm.events.exchange_rates import MINOR_UNITS, UNITS_PER_DOLLAR, is_real

from .draft import Draft
from .names import KNOWN_MEANINGS
from .profiles import ASIDE, FieldProfile
from .vocabulary import GAME_CURRENCIES, MONEY_CODES


def stated_currency(amount: FieldProfile) -> str:
    """The currency in a name such as `revenue_usd` or `gold`, or the empty text."""
    if amount.name in GAME_CURRENCIES.split():
        return amount.name.upper()
    return min(set(amount.name.split()).intersection(MONEY_CODES.split()), default="").upper()


def currency_fields(fields: list[FieldProfile]) -> list[FieldProfile]:
    texts = [it for it in fields if it.values and not len(it.numbers) and len(it.values) < 200]
    coded = [it for it in texts if all(is_real(value.upper()) for value in it.values)]
    few = [it for it in texts if len(it.values) <= 12 and it.present.mean() > 0.9]
    coded += [it for it in few if _has_currencies_of_a_game(it)]
    by_name = [it for it in texts if "currency" in it.meanings and not it.meanings & ASIDE]
    return by_name or [it for it in coded if not it.meanings & {"item", "place"}]


def _has_currencies_of_a_game(it: FieldProfile) -> bool:
    """Gold and silver may also be tiers of loyalty, so they count only in a wallet or a sum."""
    known = it.meanings & KNOWN_MEANINGS
    names = MONEY_CODES.split() + GAME_CURRENCIES.split() * bool(known & {"account", "amount"})
    fits = known <= {"account", "amount", "code", "name", "type", "unit", "local"}
    return fits and not set(names).isdisjoint(it.values)


def choose_currency(draft: Draft, amount: FieldProfile) -> None:
    """Of several, the one whose name is most like the amount's."""
    words = set(amount.name.split())
    stated = stated_currency(amount)
    if stated and (is_real(stated) or not currency_fields(draft.free)):
        draft.currency = stated
        draft.assign("currency", None, f"the amount is in {draft.currency}")
        return

    def distance(it: FieldProfile) -> tuple[bool, int, int, int]:
        own, unknown = set(it.name.split()), it.meanings - KNOWN_MEANINGS
        return (
            not it.present[amount.present].any(),
            -len(own & words),
            len(own - words),
            len(unknown),
        )

    draft.assign("currency", min(currency_fields(draft.free), key=distance, default=None))


def choose_unit(draft: Draft, amount: FieldProfile) -> None:
    """In a currency whose unit is near a dollar, a price of 499 is likely to be in cents."""
    if not amount.is_whole or not amount.example.lstrip("-").isdigit():
        return
    currency, words = draft.chosen.get("currency"), set(amount.name.split())
    default = draft.currency or "USD"
    names = [it.upper() for it in currency.texts] if currency else [default] * len(amount.by_row)
    dollars = abs(amount.by_row[[UNITS_PER_DOLLAR.get(name, np.inf) < 3 for name in names]])
    dollars = dollars[dollars > 0]
    yen = amount.by_row[[MINOR_UNITS.get(name) == 1 for name in names]]
    if "micros" in words or (currency and len(dollars) and (dollars % 10_000 == 0).all()):
        draft.put("amount_unit", "micros", "millionths")
    elif "small" in amount.meanings or (currency and 2 * sum(dollars % 100 == 99) > len(dollars)):
        hundredfold = len(yen) and (yen % 100 == 0).all() and np.median(abs(yen)) >= 10_000
        draft.put("amount_unit", "cents" if hundredfold or not currency else "minor", "499 is 4.99")
    elif len(dollars) and _could_be_cents(dollars, stated=bool(currency)):
        question = f'"whole" if {amount.example} is that many dollars or euros; "minor" if cents'
        draft.ask("amount_unit", question)


def _could_be_cents(whole: Floats, stated: bool) -> bool:
    large = stated and whole.min() >= 50 and np.median(whole) >= 500
    return bool(large or (whole % 100 == 99).mean() > 0.5)
