"""Turns records into events. What a record becomes never depends on its neighbours."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from ..errors import SettingsError
from ..events.batch import Decoded, EventBatch
from ..events.exchange_rates import MINOR_UNITS
from ..events.paths import folded
from ..settings import Settings
from .deserializer import tabulate
from .fields import Fields
from .json_records import JSON
from .numbers import numbers
from .reasons import MAX_AMOUNT, RejectReason
from .records import Records, Table
from .rejections import Rejections
from .times import times
from .words import UNREADABLE, among, categories, currencies, ids, labels

_DIVISORS = {"whole": 1, "cents": 100, "micros": 1_000_000}


class Decoder:
    """
    >>> event = {"player_id": 42, "timestamp": "2026-03-01", "amount": "4.99"}
    >>> decoded = Decoder(Settings()).decode_objects([event, {**event, "amount": True}])
    >>> decoded.events.amount, decoded.rejects[0].detail
    (array([4.99]), "amount is 'true', which is not a number")
    """

    def __init__(self, settings: Settings, label: str | None = None) -> None:
        self._events = events = settings.events
        self._default_currency = settings.currencies.default
        self._label = label
        if label and folded(label) in map(folded, events.modelled):
            raise SettingsError(
                f"The label {label!r} is also a field under [events], so the model would see it. "
                "Take it out of the settings."
            )
        self._only = {path: {v.strip().lower() for v in vs} for path, vs in events.only.items()}
        self.fields = Fields([*(path for _, path in events.named()), *filter(None, [label])])
        self._objects_seen = 0

    def decode(self, records: Records) -> Decoded:
        return self.decode_table(tabulate(records, self.fields, JSON))

    def decode_objects(self, objects: Iterable[Mapping[str, Any]]) -> Decoded:
        """Decode events that are already in Python. Rows count on from call to call."""
        values = list(map(msgspec.json.Encoder(enc_hook=_plain).encode, objects))
        row = self._objects_seen + np.arange(len(values))
        self._objects_seen += len(values)
        no_time, partition = np.full(len(row), -1), np.zeros_like(row)
        return self.decode(Records(values, [None] * len(row), no_time, partition, row))

    def decode_table(self, table: Table) -> Decoded:
        settings, rejections = self._events, Rejections(table)
        for path, wanted in self._only.items():
            rejections.skip(~among(table.columns[path], wanted))
        player = self._players(table, rejections)
        time = self._times(table, rejections)
        currency = self._currencies(table, rejections)
        amount = self._amounts(table, rejections) / self._divisors(currency)
        absent, unknown = Texts.absent(len(table)), np.full(len(table), np.nan)
        quantity = unknown
        if settings.quantity:
            quantity = self._numbers(table, rejections, settings.quantity)
        events = EventBatch(
            row=table.row,
            partition=table.partition,
            offset=table.offset,
            event_id=ids(table.columns[settings.id]) if settings.id else absent,
            player=player,
            time=time,
            type=categories(table.columns[settings.type]) if settings.type else absent,
            currency=currency,
            amount=amount,
            dollars=amount,
            numeric=self._numerics(table, rejections),
            categorical=tuple(categories(table.columns[p]) for p in settings.categorical),
            item=ids(table.columns[settings.item]) if settings.item else absent,
            quantity=quantity,
            counterparty=ids(table.columns[settings.counterparty])
            if settings.counterparty
            else absent,
            links=tuple(ids(table.columns[path]) for path in settings.links),
            carry=tuple(ids(table.columns[path]) for path in settings.carry),
            record_time=unknown,
            role=np.zeros(len(table), np.int64),
        )
        kept = rejections.kept
        return Decoded(
            events if kept.all() else events.take(np.flatnonzero(kept)),
            rejections.rejects(),
            rejections.skipped,
            labels(table.columns[self._label])[kept] if self._label else None,
        )

    def _players(self, table: Table, rejections: Rejections) -> Texts:
        if not (path := self._events.player):
            return Texts.absent(len(table))
        players = ids(table.columns[path])
        rejections.reject(players.lengths == 0, path, RejectReason.BAD_PLAYER, "which is not an id")
        return players

    def _times(self, table: Table, rejections: Rejections) -> Floats:
        if not (path := self._events.time):
            return np.full(len(table), np.nan)
        seconds, ambiguous = times(table.columns[path], self._events.date_order)
        complaint = "whose day and month could be swapped: set events.date_order"
        rejections.reject(ambiguous, path, RejectReason.AMBIGUOUS, complaint)
        rejections.reject(np.isnan(seconds), path, RejectReason.BAD_TIME, "which is not a time")
        return seconds

    def _currencies(self, table: Table, rejections: Rejections) -> Texts:
        if not (path := self._events.currency):
            return Texts.absent(len(table))
        names = currencies(table.columns[path])
        if UNREADABLE.encode() in names.buffer:
            unusable = among(names, {UNREADABLE})
            rejections.reject(unusable, path, RejectReason.BAD_CURRENCY, "which is not a currency")
        return names

    def _amounts(self, table: Table, rejections: Rejections) -> Floats:
        if not (path := self._events.amount):
            return np.full(len(table), np.nan)
        amounts = self._numbers(table, rejections, path)
        rejections.reject(np.isnan(amounts), path, RejectReason.BAD_AMOUNT, "which is not a number")
        rejections.reject(
            abs(amounts) > MAX_AMOUNT, path, RejectReason.BAD_AMOUNT, "which is too large"
        )
        return amounts

    def _divisors(self, currency: Texts) -> int | Ints:
        if self._events.amount_unit != "minor":
            return _DIVISORS[self._events.amount_unit]
        names, codes = currency.distinct()
        units = [MINOR_UNITS.get(name or self._default_currency, 100) for name in names]
        return np.array(units, np.int64)[codes]

    def _numerics(self, table: Table, rejections: Rejections) -> Floats:
        paths = self._events.numeric
        values = np.empty((len(table), len(paths)))
        for column, path in zip(values.T, paths, strict=True):
            column[:] = self._numbers(table, rejections, path)
        if paths and not self._events.required:
            complaint = "and no other field has a number either"
            nothing = np.isfinite(values).sum(axis=1) == 0
            rejections.reject(nothing, paths[0], RejectReason.MISSING_FIELD, complaint)
        return values

    def _numbers(self, table: Table, rejections: Rejections, path: str) -> Floats:
        mark = self._events.decimal_mark
        values, ambiguous = numbers(table.columns[path], mark, localised=bool(table.delimiter))
        complaint = "whose comma could mark decimals or thousands: set events.decimal_mark"
        rejections.reject(ambiguous, path, RejectReason.AMBIGUOUS, complaint)
        return values


def _plain(value: Any) -> Any:
    """What JSON has no form for: NumPy's scalars, pandas' times, other mappings."""
    if isinstance(value, Mapping):
        return dict(value)
    return str(value)
