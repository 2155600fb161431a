"""Which of the totals of release 0.1.0 are spend.

That release added every event to its player's total, in dollars: a game's own currency at a cent,
and a reward, a bet or a failed purchase like a payment. It kept no total by currency or type, so
a player's cannot be taken apart. Its model does say which currencies and types the stream had. If
those all count today as they did then, the totals are spend. Otherwise they are set aside.
"""

import logging
import re

import numpy as np

from ..columns.arrays import State
from ..columns.texts import Texts
from ..events.rates import Rank, Rates
from ..events.roles import Role, Roles
from ..segments.hazard import without_spend
from ..segments.spend import ANY
from ..settings import Settings
from .format1_detector import type_shares

_log = logging.getLogger(__name__)

_CENT = 0.01
"""What it took a currency with no rate to be worth, in dollars."""
_RATED_SINCE = {"CNH", "CUC", "KPW", "RMB", "SLL", "SVC", "SYP", "VED", "USDC", "USDT"}
_SUBTRACTED = re.compile(
    r"(?!.*(uncancel|reversed)).*"
    r"(refund|withdraw|charge.?back|cash.?out|pay.?out|reversal|cancel|return(?!ing))"
)
"""The types that it took off a total, whatever their sign."""
_NEGLIGIBLE = 0.01
"""Totals are kept if there were too few miscounted events to touch this share of the players."""


def choose_currency(model: State, settings: Settings) -> tuple[str, float]:
    """Set the basis of spend. Give the currency to keep totals in, and the rate that it had."""
    given, uses = settings.currencies, model["currencies"]["uses"]
    rates, used = Rates(**given.model_dump()), [name for name in uses if uses[name]]
    name = max(used, key=lambda each: (rates.rank(each), uses[each]), default=given.default)
    rank, [key] = rates.rank(name), Texts.of([name]).keys.tolist()
    built_in = rates.dollars(name) if rank == Rank.REAL and name not in _RATED_SINCE else _CENT
    rate = given.rates.get(name, built_in)
    if used:
        scale = rate if rank in (Rank.VIRTUAL, Rank.UNRATED) else 1.0
        model["segments"]["spend"] = {"rank": rank, "kind": ANY, "currency": key, "scale": scale}
    return name, rate


def set_aside_mixed_totals(state: State, settings: Settings, currency: str, rate: float) -> None:
    """If the totals hold more than spend, keep them apart, and let spend begin at zero."""
    columns, rates = state["players"]["columns"], Rates(**settings.currencies.model_dump())
    rfm, is_real = columns["rfm"], rates.rank(currency) >= Rank.UNRATED
    currencies = _miscounted_currencies(state["model"], settings, rates, currency)
    types = _miscounted_types(state, Roles(settings.events.roles), is_real)
    if not (len(rfm) and (currencies or types)):
        return
    events = sum([*currencies.values(), *types.values()]) * rfm["transactions"].sum()
    details = {
        "currencies": list(currencies)[:5],
        "types": [name for name, _ in types][:5],
        "remedy": "for exact totals, start from a replay of your history",
    }
    if events <= _NEGLIGIBLE * len(rfm):
        _log.warning(
            "release 0.1.0 counted a few events wrongly as spend, and they stay in their totals",
            extra=details | {"events": int(np.ceil(events))},
        )
        return
    _log.warning(
        "release 0.1.0 counted more than spend, so spend begins again at zero, "
        "and its totals are exported as unverified_spend",
        extra=details,
    )
    columns["unverified"] = (rfm["paid"] - rfm["returned"]) * rate
    for records in (rfm, state["learning"]["segments"]["cohort"]["records"]):
        records["paid"] = records["returned"] = records["buckets"] = 0
    segments = state["model"]["segments"]
    segments["hazard"] = without_spend(segments["hazard"])


def _miscounted_currencies(
    model: State, settings: Settings, rates: Rates, main: str
) -> dict[str, float]:
    """The share of events in each currency that does not add to the main one as it did."""

    def had_its_rate(name: str) -> bool:
        is_rated = rates.rank(name) in (Rank.REAL, Rank.PRICED)
        return is_rated and (name not in _RATED_SINCE or name in settings.currencies.rates)

    def adds(name: str) -> bool:
        return rates.rank(name) == rates.rank(main) and had_its_rate(name) and had_its_rate(main)

    uses = {name: count for name, count in model["currencies"]["uses"].items() if count}
    # An event with no currency was taken to be in the most used one.
    taken = {name: name or max(uses, key=uses.__getitem__) for name in uses}
    return {
        name: count / sum(uses.values())
        for name, count in uses.items()
        if taken[name] != main and not adds(taken[name])
    }


def _miscounted_types(state: State, roles: Roles, is_real: bool) -> dict[tuple[str, bool], float]:
    """The share of events of each type and sign that does not count today as it did."""
    shares = type_shares(state)
    has_payments = any(roles.of(name) == Role.PAYMENT for name, _ in shares)

    def is_right(name: str, negative: bool) -> bool:
        role, was = roles.of(name), -1 if negative or _SUBTRACTED.match(name) else 1
        signs = {
            Role.UNSURE: was,  # Nothing says that it was wrong.
            Role.PAYMENT: -1 if negative and (is_real or not name) else 1,
            Role.SINK: 0 if is_real and has_payments else 1,
            Role.REVERSAL: -1,
            Role.PAYOUT: -1,
        }
        return signs.get(role, 0) == was

    return {each: share for each, share in shares.items() if not is_right(*each)}
