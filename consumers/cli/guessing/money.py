"""Finds the amount and its quantity."""

from itertools import product

import numpy as np

from stream_gmm.decoding.records import as_texts, first_present
from stream_gmm.events.exchange_rates import is_real
from stream_gmm.events.paths import OR

from .currencies import choose_currency, choose_unit, currency_fields, stated_currency
from .draft import Draft
from .features import looks_like_label
from .profiles import ASIDE, PARTIES, FieldProfile, best_first, combinations, named

_OF = "+ order purchase payment event customer line item local currency dollar small"
_SUMS = (
    "price purchase currency",  # RevenueCat has this, and also a plain price in dollars.
    f"paid {_OF} amount total value",
    f"total amount|price|value|cost {_OF} gross",
    f"total {_OF}",
    f"amount {_OF} value",
    f"gross {_OF} amount total value",
    f"bet {_OF} amount total value",
    f"order|purchase|payment value {_OF}",
)
_PRICES = (f"price {_OF} unit", f"cost {_OF} unit")
_LOOSE_NAMES = (f"value {_OF}", f"net {_OF} amount gross total price", "dollar|small + payment")
_COUNTS = ("quantity + order purchase line item created sold count", "item count")
_SURELY_MONEY = {"amount", "gross", "paid", "price", "cost", "bet", "side"}
_MONEY = _SURELY_MONEY | {"total", "value", "net"}
_NOT_MONEY = PARTIES | {"id", "code", "time", "date", "item", "quantity", "type", "partner"}


def choose_amount(draft: Draft, dated: bool) -> None:
    numeric = [it for it in draft.free if len(it.numbers) and it.numbers.any()]
    counts = best_first(numeric, *_COUNTS)
    prices = best_first(numeric, *_PRICES)
    groups = named(numeric, *_SUMS, *_PRICES, *_LOOSE_NAMES)
    if counts and prices and groups and _is_an_order_total(groups[0][0], prices[0], draft.free):
        groups = [prices[:1]]
    likely = [it for group in groups for it in group]
    if len(likely) > 1 and _join_real_and_virtual(draft, likely):
        draft.assign("quantity", next(iter(counts), None))
        return
    rivals = groups[0][1:] if groups else []
    if likely and likely[0].endings[-1] == {"amount"} and not counts:
        rivals = rivals + prices  # Beside a price, "amount" may well mean how many.
    if likely and likely[0] in prices and "purchase" in likely[0].meanings and counts:
        rivals = [it for it in numeric if "price" in it.meanings]  # It may be what the shop paid.
    if likely and all(_agree(likely[0], it) for it in rivals):
        draft.assign("amount", likely[0])
    else:
        _offer_amounts(draft, likely + _could_be_money(numeric, dated), counts if dated else [])
    counts = [it for it in counts if it in draft.free and draft.values["amount"] is not False]
    draft.assign("quantity", next(iter(counts), None))
    if amount := draft.chosen.get("amount"):
        choose_currency(draft, amount)
        choose_unit(draft, amount)
        if counts and amount in prices and _is_for_one(amount, counts[0]):
            draft.put("amount_per_unit", True, "the amount is multiplied by the quantity")
    else:
        draft.assign("currency", next(iter(currency_fields(draft.free)), None))
        if counts and "amount" in draft.open:
            draft.ask("amount_per_unit", "true if the amount is the price of one, or else false")
        if any("small" in it.meanings for it in likely):
            draft.ask("amount_unit", '"whole", "cents", "minor" or "micros", to suit the amount')


def _join_real_and_virtual(draft: Draft, amounts: list[FieldProfile]) -> bool:
    """Some ledgers have one column for real money, and another for the game's own currencies.

    They are read as one amount if only the latter's rows name a currency.
    """
    for virtual, real, currency in product(amounts, amounts, currency_fields(draft.free)):
        code = stated_currency(real)
        apart = not (virtual.present & (np.nan_to_num(real.by_row) != 0)).any()
        if is_real(code) and apart and (currency.present == virtual.present).all():
            column = first_present(as_texts(virtual.column), as_texts(real.column))
            joined = FieldProfile(virtual.path + OR + real.path, column)
            draft.free = [joined, *(it for it in draft.free if it not in (virtual, real))]
            draft.assign("amount", joined)
            draft.assign("currency", currency)
            draft.currency = code
            return True
    return False


def _offer_amounts(draft: Draft, amounts: list[FieldProfile], counts: list[FieldProfile]) -> None:
    """Ask, unless the only candidate is named as money. A quantity may be one of game currency."""
    amounts = list(dict.fromkeys(amounts))
    if (
        len(amounts) == 1
        and amounts[0].meanings & _SURELY_MONEY
        and not amounts[0].meanings & ASIDE
    ):
        draft.assign("amount", amounts[0])
        return
    draft.offer("amount", amounts or counts)
    if len(amounts) > 1 and not (amounts[0].present & amounts[1].present).any():
        draft.remarks["amount"] += f'; "{amounts[0].path}{OR}{amounts[1].path}" reads both'


def _could_be_money(numeric: list[FieldProfile], dated: bool) -> list[FieldProfile]:
    """A table with no times and no word for money is just a table of numbers."""
    by_name = [it for it in numeric if it.meanings & _MONEY and "id" not in it.meanings]
    plain = [it for it in numeric if not it.meanings & (_NOT_MONEY | ASIDE) and not len(it.times)]
    others = [it for it in plain if not looks_like_label(it)] if dated else []
    return sorted(by_name if dated else [], key=lambda it: bool(it.meanings & ASIDE)) + others


def _agree(one: FieldProfile, other: FieldProfile) -> bool:
    """Whether they mostly hold the same sum, perhaps in units of different sizes."""
    both = np.nan_to_num(one.by_row * other.by_row) != 0
    ratios = one.by_row[both] / other.by_row[both]
    agreeing = max(np.isclose(ratios, 100.0**power).sum() for power in range(-3, 4))
    return bool(agreeing > 0.8 * len(ratios))


def _is_an_order_total(
    total: FieldProfile, price: FieldProfile, fields: list[FieldProfile]
) -> bool:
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
