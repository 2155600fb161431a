"""Chooses the fields that say who, when, how much, and so on: by name first, then by values."""

import re
from collections.abc import Callable

import numpy as np

from stream_gmm.decoding.numbers import numbers
from stream_gmm.events.exchange_rates import MINOR_UNITS, UNITS_PER_DOLLAR

from .profiles import FieldProfile

_WHO = "(player|user|customer|account|acct|entity|member|client|buyer|payer|gamer|cust|distinct)"
_WHAT = "(transaction|txn|tx|trans|order|purchase|payment|invoice|receipt|message|insert|request)"
_ID = "(id|uuid|guid|key|no|number)"
_MONEY = "(amount|amt|price|total|revenue|spend|spent|paid|cost|value|gross|sum|usd|cents|micros)"

# Patterns for the end of a name with its words joined by spaces, the likeliest first.
_NAMES = {
    "amount": [
        "price in purchased currency",
        "(amount|amt)( in)?( cents| micros| minor| local)?",
        "(order )?total",
        f"{_MONEY}( cents| micros| minor)",
        "price",
        _MONEY,
        f"{_MONEY} .*",
    ],
    "player": [
        "player ?id",
        f"{_WHO} ?{_ID}",
        f"{_WHO}|uid|pid",
        f"{_WHO}( \\w+)? ?(id|name)|nickname|email",
        "kafka key",
    ],
    "time": [
        "^(event )?(timestamp|time|ts)",
        f"({_WHAT}|purchased|occurred|client) ?(at|time|timestamp|ts|date)( ms| utc)?",
        "(?<!kafka )(timestamp|time|ts|datetime|at)( ms| utc| micros)?",
        "date|day|when",
        "kafka timestamp",
    ],
    "id": [f"{_WHAT} ?{_ID}", f"event ?{_ID}", "^((meta|metadata|header) )?(id|uuid|guid)", _WHAT],
    "currency": ["(currency|ccy|cur|curr)( code| type| id)?", "currency .*"],
    "type": [
        f"^((event|{_WHAT}) ?)?(type|kind|action|operation)",
        f"{_WHAT} ?(type|kind)",
        "event ?(name|type)|^event",
    ],
}


def choose_amount(profiles: list[FieldProfile]) -> FieldProfile | None:
    numeric = [it for it in profiles if len(it.numbers) and not is_named_id(it)]
    if named := _by_name("amount", numeric):
        return named
    # Among dated events, a field with no more than two decimals is likely to be money.
    priced = (it for it in numeric if np.allclose(it.numbers, it.numbers.round(2), 0, 1e-9))
    dated = choose_time(profiles)
    return next((it for it in priced if not it.is_whole), None) if dated else None


def choose_time(profiles: list[FieldProfile]) -> FieldProfile | None:
    dated = [it for it in profiles if len(it.times) and it.present.mean() > 0.5]
    spelled = (it for it in dated if not len(it.numbers))
    return _by_name("time", dated) or max(spelled, key=lambda it: it.variety, default=None)


def choose_player(profiles: list[FieldProfile], dated: bool) -> FieldProfile | None:
    ids = [it for it in profiles if it.is_whole and it.present.mean() > 0.5]
    repeating = (it for it in ids if 0.01 < it.variety < 0.9 and len(it.values) > 20)
    likeliest = max(repeating, key=lambda it: it.variety, default=None) if dated else None
    return _by_name("player", ids) or likeliest


def choose_id(profiles: list[FieldProfile], others: list[FieldProfile]) -> FieldProfile | None:
    """An id that different events share, as an order's lines do, would drop them as repeats."""

    def tells_events_apart(candidate: FieldProfile) -> bool:
        keys = np.array([it.texts.keys[candidate.present] for it in (candidate, *others)])
        return candidate.variety > 0.5 and np.unique(keys, axis=1).shape[1] == len(candidate.values)

    event_first = sorted(profiles, key=lambda it: "event" not in it.words[-2:])
    return _by_name("id", event_first, tells_events_apart)


def choose_currency(profiles: list[FieldProfile], amount: FieldProfile) -> FieldProfile | None:
    if "usd" in amount.words:
        return None
    texts = [it for it in profiles if it.values and not len(it.numbers) and len(it.values) < 200]
    coded = (it for it in texts if all(name.upper() in UNITS_PER_DOLLAR for name in it.values))
    return next(coded, None) or _by_name("currency", texts)


def choose_type(profiles: list[FieldProfile]) -> FieldProfile | None:
    return _by_name("type", profiles, lambda it: 0 < len(it.values) <= 50)


def amount_unit(amount: FieldProfile, currency: FieldProfile | None) -> str:
    """Where one unit is near a dollar, few prices are 499 units, or 4,990,000."""
    if not amount.is_whole:
        return "whole"
    values = numbers(amount.column, ".").values
    names = [name.upper() for name in currency.texts] if currency else ["USD"] * len(values)
    dollars = abs(values[[UNITS_PER_DOLLAR.get(name, np.inf) < 3 for name in names]])
    yen = values[[MINOR_UNITS.get(name) == 1 for name in names]]
    if "micros" in amount.words or (dollars.any() and (dollars % 10_000 == 0).all()):
        return "micros"
    if not ({"cents", "minor"} & set(amount.words) or 2 * sum(dollars % 100 == 99) > len(dollars)):
        return "whole"
    hundredfold = len(yen) and (yen % 100 == 0).all() and np.median(abs(yen)) >= 10_000
    return "cents" if hundredfold or not currency else "minor"


def is_named_id(profile: FieldProfile) -> bool:
    return bool(re.search(rf"\b({_ID}|{_WHAT}|{_WHO}|{_WHO}id|uid|hash|ip)$", profile.name))


def is_named_money(profile: FieldProfile) -> bool:
    return bool(re.search(rf"\b{_MONEY}\b", profile.name))


def _by_name(
    role: str, profiles: list[FieldProfile], fits: Callable[[FieldProfile], bool] = lambda _: True
) -> FieldProfile | None:
    named = (
        it
        for pattern in _NAMES[role]
        for it in sorted(profiles, key=lambda it: len(it.words))
        if re.search(rf"\b({pattern})$", it.name) and fits(it)
    )
    return next(named, None)
