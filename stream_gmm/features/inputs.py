"""What the kernels read of each event, and the keys of its flow, item and habit."""

from dataclasses import dataclass
from enum import IntEnum
from math import log

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Keys, Rows
from ..columns.columnar import Columnar
from ..columns.compiled import compiled
from ..columns.index import NOWHERE, KeyIndex
from ..columns.keys import mix, owned
from ..columns.texts import Texts
from ..events.batch import EventBatch
from ..events.exchange_rates import UNITS_PER_DOLLAR
from ..events.roles import Role
from .table import record

UNNAMED, RATED = 0, 1
"""Two kinds of money. Any other is known by its currency's key.

Real currencies share flows through the built-in rates. The user's rates play no part, so changing
them leaves the detector as it was.
"""

_FARTHEST = 60.0
"""No log amount is further from zero, which keeps sums finite in single precision."""
_FREE = log(0.001)
"""The log price of an item that cost nothing."""


class Stratum(IntEnum):
    """Each is calibrated apart, so that a flood of gold does not set the bar for payments."""

    REAL_MONEY = 0
    GAME_MONEY = 1
    TRANSFERS = 2


EVENT = record(
    time=np.float64,
    amount=np.float64,  # without its sign; in dollars if its money is `RATED`
    log_amount=np.float64,  # NaN for none, and for zero
    log_price=np.float64,  # of one unit; NaN with neither an item nor a quantity
    units=np.float64,  # of its own currency, in one of `amount`
    player=np.uint64,
    money=np.uint64,
    item=np.uint16,  # a short key; 0 for none
    stratum=np.int8,
    comes_in=np.bool_,
    goes_out=np.bool_,
    goes_back=np.bool_,  # to the player, from the game
    passive=np.bool_,  # it may happen while the player sleeps
    negative=np.bool_,
    may_alert=np.bool_,
    may_learn=np.bool_,
)


@dataclass(frozen=True, eq=False)
class Inputs(Columnar):
    events: Rows
    flow: Keys
    item: Keys
    """Every event has one, which is the flow's own where no item is named."""
    habit: Keys


class InputReader:
    def __init__(self, default_currency: str) -> None:
        self._default = Texts.of([default_currency]).keys[0]
        self._rated = KeyIndex(len(UNITS_PER_DOLLAR))
        self._rated.add(Texts.of(list(UNITS_PER_DOLLAR)).keys)
        self._units = np.array(list(UNITS_PER_DOLLAR.values()), np.float64)

    def read(self, batch: EventBatch, times: Floats, muted: Bools, unlearned: Bools) -> Inputs:
        currency = batch.currency.keys
        if self._default:
            currency = np.where(currency, currency, self._default)
        events, keys = np.empty(len(batch), EVENT), np.empty((3, len(batch)), np.uint64)
        events["time"], events["may_alert"], events["may_learn"] = times, ~muted, ~unlearned
        texts = batch.player.keys, batch.type.keys, currency, batch.item.keys
        rated, traded = self._rated.find(currency), batch.counterparty.keys
        _read_money(events, batch.amount, batch.quantity, texts, rated, self._units, keys)
        _read_roles(events, batch.role, traded)
        return Inputs(events, *keys)


@compiled
def flow_key(type_key: np.uint64, money: np.uint64, negative: bool) -> np.uint64:
    return mix(mix(type_key, money), np.uint64(1 + negative))


@compiled
def _read_money(
    events: Rows,
    amounts: Floats,
    quantities: Floats,
    texts: tuple[Keys, Keys, Keys, Keys],
    rated: Ints,
    units: Floats,
    keys: Keys,
) -> None:
    players, types, currencies, items = texts
    for i, event in enumerate(events):
        event.player, event.negative = players[i], amounts[i] < 0
        event.money = currencies[i] if rated[i] == NOWHERE else np.uint64(RATED)
        event.units = 1.0 if rated[i] == NOWHERE else units[rated[i]]
        amount, quantity = abs(amounts[i]) / event.units, abs(quantities[i])
        event.amount = min(amount, 1e26) if amount > 0 else 0.0
        event.log_amount = min(max(log(amount), -_FARTHEST), _FARTHEST) if amount > 0 else np.nan
        counted = 0 < quantity < np.inf
        event.item, event.log_price = np.uint16(items[i]) | (items[i] != 0), np.nan
        if amount == amount and (items[i] or counted):
            each = min(max(log(quantity), -_FARTHEST), _FARTHEST) if counted else 0.0
            event.log_price = event.log_amount - each if amount else _FREE
        flow = keys[0, i] = flow_key(types[i], event.money, event.negative)
        keys[1, i], keys[2, i] = mix(mix(flow, currencies[i]), items[i]), owned(players[i], flow)


@compiled
def _read_roles(events: Rows, roles: Ints, counterparties: Keys) -> None:
    for i, event in enumerate(events):
        role, real = roles[i], event.money <= RATED
        doubtful_refund = role == Role.UNSURE and real and event.negative
        event.goes_back = role == Role.REVERSAL or role == Role.PAYOUT or doubtful_refund
        event.goes_out = event.goes_back or role == Role.SENT
        pays = role == Role.PAYMENT or (role == Role.UNSURE and not doubtful_refund)
        event.comes_in, event.passive = pays or role == Role.RECEIVED, role == Role.RECEIVED
        if counterparties[i] or role == Role.SENT or role == Role.RECEIVED:
            event.stratum = Stratum.TRANSFERS
        else:
            event.stratum = Stratum.REAL_MONEY if real else Stratum.GAME_MONEY
