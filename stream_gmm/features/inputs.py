"""What the kernels read of each event, and the keys of its flow, item and habit."""

from enum import IntEnum
from math import log
from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, Record, Rows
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
    pays=np.bool_,  # the player, to the game
    comes_in=np.bool_,
    goes_out=np.bool_,
    goes_back=np.bool_,  # to the player, from the game
    passive=np.bool_,  # it may happen while the player sleeps
    negative=np.bool_,
    has_partner=np.bool_,
    may_alert=np.bool_,
    may_learn=np.bool_,
)


class Inputs(NamedTuple):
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

    def read(self, batch: EventBatch, times: Floats) -> Inputs:
        """Every event may alert and be learned from, until the caller says otherwise."""
        currency, size = batch.currency.keys, len(times)
        if self._default:
            currency = np.where(currency, currency, self._default)
        inputs = Inputs(np.empty(size, EVENT), *[np.empty(size, np.uint64) for _ in range(3)])
        texts = batch.player.keys, batch.type.keys, currency, batch.item.keys
        numbers, rated = (times, batch.amount, batch.quantity), self._rated.find(currency)
        _read(numbers, texts, batch.counterparty.keys, batch.role, rated, self._units, inputs)
        return inputs


@compiled
def flow_key(type_key: np.uint64, money: np.uint64, negative: bool) -> np.uint64:
    return mix(mix(type_key, money), np.uint64(1 + negative))


@compiled
def _read(
    numbers: tuple[Floats, Floats, Floats],
    texts: tuple[Keys, Keys, Keys, Keys],
    partners: Keys,
    roles: Ints,
    rated: Ints,
    units: Floats,
    inputs: Inputs,
) -> None:
    (times, amounts, quantities), (players, types, currencies, items) = numbers, texts
    for i, event in enumerate(inputs.events):
        event.time, event.player, event.has_partner = times[i], players[i], partners[i] != 0
        event.may_alert = event.may_learn = True
        event.money = currencies[i] if rated[i] == NOWHERE else np.uint64(RATED)
        event.units = 1.0 if rated[i] == NOWHERE else units[rated[i]]
        _read_amount(event, amounts[i], abs(quantities[i]), items[i])
        _read_role(event, roles[i])
        flow = inputs.flow[i] = flow_key(types[i], event.money, event.negative)
        inputs.item[i] = mix(mix(flow, currencies[i]), items[i])
        inputs.habit[i] = owned(players[i], flow)


@compiled
def _read_amount(event: Record, signed: float, quantity: float, item: np.uint64) -> None:
    amount, event.negative = abs(signed) / event.units, signed < 0
    event.amount = min(amount, 1e26) if amount > 0 else 0.0
    event.log_amount = min(max(log(amount), -_FARTHEST), _FARTHEST) if amount > 0 else np.nan
    counted = 0 < quantity < np.inf
    event.item, event.log_price = np.uint16(item) | (item != 0), np.nan
    if amount == amount and (item or counted):
        each = min(max(log(quantity), -_FARTHEST), _FARTHEST) if counted else 0.0
        event.log_price = event.log_amount - each if amount else _FREE


@compiled
def _read_role(event: Record, role: int) -> None:
    real = event.money <= RATED
    doubtful_refund = role == Role.UNSURE and real and event.negative
    event.goes_back = role == Role.REVERSAL or role == Role.PAYOUT or doubtful_refund
    event.goes_out = event.goes_back or role == Role.SENT
    pays = role == Role.PAYMENT or (role == Role.UNSURE and not doubtful_refund)
    event.comes_in, event.passive = pays or role == Role.RECEIVED, role == Role.RECEIVED
    event.pays = pays or role == Role.SINK
    if event.has_partner or role == Role.SENT or role == Role.RECEIVED:
        event.stratum = Stratum.TRANSFERS
    else:
        event.stratum = Stratum.REAL_MONEY if real else Stratum.GAME_MONEY
