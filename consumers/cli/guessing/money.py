"""Finds the amount, with its quantity, currency and unit."""

import numpy as np

from stream_gmm.columns.arrays import Floats
from stream_gmm.events.exchange_rates import MINOR_UNITS, UNITS_PER_DOLLAR, is_real

from .draft import Draft
from .features import looks_like_label
from .names import KNOWN_MEANINGS
from .profiles import ASIDE, FieldProfile, best_first, combinations, named
from .vocabulary import MONEY_CODES

_OF = "+ order purchase payment event customer line item local currency dollar small"
_SUMS = (
    "price purchase currency",  # RevenueCat's, beside a plain price in dollars
    f"paid {_OF} amount total value",
    f"total amount|price|value|cost {_OF} gross",
    f"total {_OF}",
    f"amount {_OF}",
    f"gross {_OF} amount total value",
    f"bet {_OF} amount total value",
    f"order|purchase|payment value {_OF}",
)
_PRICES = (f"price {_OF} unit", f"cost {_OF} unit")
_VAGUE = (f"value {_OF}", f"net {_OF} amount gross total price", "dollar|small + payment")
_MONEY = {"amount", "total", "gross", "paid", "price", "cost", "value", "bet", "side", "net"}
_NOT_MONEY = {"id", "code", "time", "date", "customer", "player", "quantity", "type", "place"}


def choose_amount(draft: Draft, dated: bool) -> None:
    numeric = [it for it in draft.free if len(it.numbers) and it.numbers.any()]
    counts = best_first(numeric, "quantity + order purchase line item created sold")
    prices = best_first(numeric, *_PRICES)
    groups = named(numeric, *_SUMS, *_PRICES, *_VAGUE)
    if counts and prices and groups and _is_the_orders(groups[0][0], prices[0], draft.free):
        groups = [prices[:1]]
    likely = [it for group in groups for it in group]
    rivals = groups[0][1:] if groups else []
    if likely and likely[0].endings[-1] == {"amount"} and not counts:
        rivals = rivals + prices  # Beside a price, "amount" may well mean how many.
    if likely and likely[0] in prices and "purchase" in likely[0].meanings and counts:
        rivals = [it for it in numeric if "price" in it.meanings]  # It may be what the shop paid.
    if likely and all(_agree(likely[0], it) for it in rivals):
        draft.assign("amount", likely[0])
    else:
        draft.offer("amount", likely + _could_be_money(numeric, dated))
    draft.assign("quantity", counts[0] if counts and draft.values["amount"] is not False else None)
    if amount := draft.chosen.get("amount"):
        _choose_currency(draft, amount)
        _choose_unit(draft, amount)
        if counts and amount in prices and _is_for_one(amount, counts[0]):
            draft.put("amount_per_unit", True, "the amount is multiplied by the quantity")
    else:
        draft.assign("currency", next(iter(_currencies(draft.free)), None))
        if counts and "amount" in draft.open:
            draft.ask("amount_per_unit", "true if the amount is the price of one, or else false")
        if any("small" in it.meanings for it in likely):
            draft.ask("amount_unit", '"whole", "cents", "minor" or "micros", to suit the amount')


def _could_be_money(numeric: list[FieldProfile], dated: bool) -> list[FieldProfile]:
    """A table with no times and no word for money is just a table of numbers."""
    spoken = [it for it in numeric if it.meanings & _MONEY and "id" not in it.meanings]
    plain = [it for it in numeric if not it.meanings & (_NOT_MONEY | ASIDE) and not len(it.times)]
    others = [it for it in plain if not looks_like_label(it)] if dated else []
    return sorted(spoken if dated else [], key=lambda it: bool(it.meanings & ASIDE)) + others


def _agree(one: FieldProfile, other: FieldProfile) -> bool:
    """Whether they mostly hold the same sum, perhaps in units of different sizes."""
    both = np.nan_to_num(one.by_row * other.by_row) != 0
    ratios = one.by_row[both] / other.by_row[both]
    agreeing = max(np.isclose(ratios, 100.0**power).sum() for power in range(-3, 4))
    return bool(agreeing > 0.8 * len(ratios))


def _is_the_orders(total: FieldProfile, price: FieldProfile, fields: list[FieldProfile]) -> bool:
    """Whether each line of an order repeats its total, which would then count several times."""
    return bool(total.present.all()) and any(
        combinations(order) == combinations(order, total) < combinations(order, price)
        for order in best_first(fields, "order|purchase id")[:1]
    )


def _is_for_one(price: FieldProfile, quantity: FieldProfile) -> bool:
    """A price is for one, unless it plainly grows in step with the quantity."""
    both = np.nan_to_num(price.by_row * quantity.by_row) != 0
    x, y = (np.log(abs(it.by_row[both])) for it in (quantity, price))
    if "unit" in price.meanings or len(x) < 5 or not np.ptp(x):
        return True
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    return bool(slope < 0.5 or slope < 3 * np.sqrt(covariance[0, 0]))


def _currencies(fields: list[FieldProfile]) -> list[FieldProfile]:
    texts = [it for it in fields if it.values and not len(it.numbers) and len(it.values) < 200]
    coded = [it for it in texts if all(is_real(value.upper()) for value in it.values)]
    spoken = [it for it in texts if "currency" in it.meanings and not it.meanings & ASIDE]
    return spoken or [it for it in coded if not it.meanings & {"item", "place"}]


def _choose_currency(draft: Draft, amount: FieldProfile) -> None:
    """Of several, the one whose name is most like the amount's."""
    words = set(amount.name.split())
    if stated := words.intersection(MONEY_CODES.split()):
        draft.currency = min(stated).upper()
        draft.assign("currency", None, f"the amount is in {draft.currency}")
        return

    def unlikeness(it: FieldProfile) -> tuple[bool, int, int, int]:
        own, unknown = set(it.name.split()), it.meanings - KNOWN_MEANINGS
        return (
            not it.present[amount.present].any(),
            -len(own & words),
            len(own - words),
            len(unknown),
        )

    draft.assign("currency", min(_currencies(draft.free), key=unlikeness, default=None))


def _choose_unit(draft: Draft, amount: FieldProfile) -> None:
    """Where one unit is near a dollar, few prices are 499 units, or 4,990,000."""
    if not amount.is_whole or not amount.example.lstrip("-").isdigit():
        return
    currency, words = draft.chosen.get("currency"), set(amount.name.split())
    names = [name.upper() for name in currency.texts] if currency else ["USD"] * len(amount.by_row)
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
