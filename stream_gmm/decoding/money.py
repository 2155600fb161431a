"""Reads an event's amount, quantity and currency, which depend on each other."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import Bools, Floats
from ..columns.texts import Texts
from ..events.exchange_rates import MINOR_UNITS, is_real
from ..events.paths import alternatives
from ..settings import Settings
from .currency_symbols import currency_of
from .numbers import plain_numbers, symbol_in
from .reasons import MAX_AMOUNT, RejectReason
from .records import Table, as_texts, first_present
from .rejections import Rejections
from .spellings import texts_by
from .words import UNREADABLE, among, currencies

_DIVISORS = {"whole": 1, "cents": 100, "micros": 1_000_000}


class Money(NamedTuple):
    amount: Floats
    """In whole units, and for the whole quantity."""
    quantity: Floats
    currency: Texts


class MoneyReader:
    def __init__(self, settings: Settings) -> None:
        self._events, self._default = settings.events, settings.currencies.default

    def read(self, table: Table, rejections: Rejections) -> Money:
        currency, quantity = (
            self._currencies(table, rejections),
            self._quantities(table, rejections),
        )
        if not (path := self._events.amount):
            return Money(unknown(table), quantity, currency)
        amount = rejections.numbers(path, self._events.decimal_mark)
        rejections.reject(np.isnan(amount), path, RejectReason.BAD_AMOUNT, "which is not a number")
        too_large = abs(amount) > MAX_AMOUNT
        if self._events.amount_per_unit:
            price, count = amount.clip(-MAX_AMOUNT, MAX_AMOUNT), np.nan_to_num(quantity, nan=1)
            # A return may have its minus on the price, on the quantity, or on both.
            amount = abs(price * count) * np.where((price < 0) | (count < 0), -1, 1)
            too_large |= abs(amount) > MAX_AMOUNT
        rejections.reject(too_large, path, RejectReason.BAD_AMOUNT, "which is too large")
        if self._events.amount_unit != "whole":
            amount = amount / self._divisors(table, path, currency)
        return Money(amount, quantity, currency)

    def _currencies(self, table: Table, rejections: Rejections) -> Texts:
        """The currency's own field comes before a symbol in the amount."""
        path, amount = self._events.currency, self._events.amount
        names = currencies(table.column(path)) if path else Texts.absent(len(table))
        if path and UNREADABLE.encode() in names.buffer:
            complaint = "which is not a currency"
            rejections.reject(_unreadable(names), path, RejectReason.BAD_CURRENCY, complaint)
        if not amount or not isinstance(cells := table.column(amount), Texts):
            return names
        if np.count_nonzero(names.keys) == len(names) or not len(rows := plain_numbers(cells)[1]):
            return names
        written = Texts.absent(len(table)).put(rows, texts_by(self._currency_in, cells.take(rows)))
        names = first_present(names, written)
        complaint = "whose symbol several currencies have: set currencies.default"
        rejections.reject(_unreadable(names), amount, RejectReason.AMBIGUOUS, complaint)
        return names

    def _currency_in(self, cell: bytes) -> str:
        return (symbol := symbol_in(cell)) and (currency_of(symbol, self._default) or UNREADABLE)

    def _quantities(self, table: Table, rejections: Rejections) -> Floats:
        if not (path := self._events.quantity):
            return unknown(table)
        quantity = rejections.numbers(path, self._events.decimal_mark)
        unusable = ~(abs(quantity) <= MAX_AMOUNT)
        if self._events.amount_per_unit and unusable.any():
            given = unusable & ~among(table.column(path), {""})
            rejections.reject(given, path, RejectReason.BAD_AMOUNT, "which is not a quantity")
        return np.where(unusable, np.nan, quantity)

    def _divisors(self, table: Table, path: str, currency: Texts) -> Floats | float:
        def divisor(unit: str) -> Floats | float:
            return _DIVISORS.get(unit) or currency.map(self._minor_units, np.float64)

        if isinstance(units := self._events.amount_unit, str):
            return divisor(units)
        paths = alternatives(path)[-len(units) :]
        present = [as_texts(table.columns[each]).lengths > 0 for each in paths]
        return np.select(present, list(map(divisor, units)), 1)

    def _minor_units(self, name: bytes) -> float:
        """How many of its smallest unit make one of a currency. A game's own has no smaller."""
        code = name.decode() or self._default
        return MINOR_UNITS.get(code, 100) if is_real(code) else 1


def unknown(table: Table) -> Floats:
    """NaN for each row."""
    values = np.empty(len(table))
    values.fill(np.nan)  # For one event, np.full takes three times as long.
    return values


def _unreadable(names: Texts) -> Bools:
    return among(names, {UNREADABLE})
