"""Turns records into events. What a record becomes never depends on its neighbours."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from ..errors import SettingsError
from ..events.batch import Decoded, EventBatch
from ..events.paths import alternatives, folded
from ..settings import Settings
from .deserializer import Deserializer, tabulate
from .fields import Fields
from .framing import Framed
from .json_records import JSON
from .money import MoneyReader, unknown
from .reasons import RejectReason
from .records import Records, Table
from .rejections import Rejections
from .times import times
from .words import among, as_written, categories, ids, labels, links


class Decoder:
    """
    >>> event = {"player_id": 42, "timestamp": "2026-03-01", "amount": "4.99"}
    >>> decoded = Decoder(Settings()).decode_objects([event, {**event, "amount": True}])
    >>> decoded.events.amount, decoded.rejects[0].detail
    (array([4.99]), "amount is 'true', which is not a number")
    """

    def __init__(
        self, settings: Settings, label: str | None = None, deserializer: Deserializer | None = None
    ) -> None:
        """The deserializer is for Kafka records. Without one they are JSON."""
        self._deserializer = deserializer or Framed()
        self._events = events = settings.events
        self._money, self._label = MoneyReader(settings), label
        modelled = {folded(each) for path in events.modelled for each in alternatives(path)}
        if label and folded(label) in modelled:
            raise SettingsError(
                f"The label {label!r} is also a field under [events], so the model would see it. "
                "Take it out of the settings."
            )
        paths = [*(path for _, path in events.named()), *filter(None, [label])]
        self.fields = Fields(paths, events.each or None)
        self._objects_seen = 0

    def decode(self, records: Records) -> Decoded:
        return self.decode_table(tabulate(records, self.fields, self._deserializer))

    def decode_objects(self, objects: Iterable[Mapping[str, Any]]) -> Decoded:
        """Decode events that are already in Python. Rows count on from call to call."""
        values = list(map(_encode, objects))
        row = np.arange(self._objects_seen, self._objects_seen + len(values))
        self._objects_seen += len(values)
        cells, partition = JSON.deserialize(values, self.fields), np.zeros(len(row), np.int64)
        table = Table.of(cells, row, partition, row, lambda at: [values[i] for i in at.tolist()])
        return self.decode_table(table)

    def decode_table(self, table: Table) -> Decoded:
        named, rejections, column = self._events, Rejections(table), table.column
        for path, wanted in named.only.items():
            rejections.skip(~among(column(path), wanted))
        for path, unwanted in named.exclude.items():
            rejections.skip(among(column(path), unwanted))
        player, time = self._players(table, rejections), self._times(table, rejections)
        money, absent = self._money.read(table, rejections), Texts.absent(len(table))
        events = EventBatch(
            row=table.row,
            partition=table.partition,
            offset=table.offset,
            event_id=ids(column(named.id)) if named.id else absent,
            player=player,
            time=time,
            type=categories(column(named.type)) if named.type else absent,
            currency=money.currency,
            amount=money.amount,
            dollars=money.amount,
            numeric=self._numerics(table, rejections),
            categorical=tuple(map(categories, map(column, named.categorical))),
            item=ids(column(named.item)) if named.item else absent,
            quantity=money.quantity,
            counterparty=links(column(named.counterparty)) if named.counterparty else absent,
            links=tuple(map(links, map(column, named.links))),
            carry=tuple(map(as_written, map(column, named.carry))),
            record_time=unknown(table) if table.timestamps is None else _seconds(table.timestamps),
            role=np.zeros(len(table), np.int64),
        )
        rejects, kept = rejections.rejects(), rejections.kept
        if rejects or rejections.skipped:
            events = events.take(np.flatnonzero(kept))
        known = labels(column(self._label))[kept] if self._label else None
        return Decoded(events, rejects, rejections.skipped, known)

    def _players(self, table: Table, rejections: Rejections) -> Texts:
        if not (path := self._events.player):
            return Texts.absent(len(table))
        players = ids(table.column(path))
        rejections.reject(
            players.starts == players.ends, path, RejectReason.BAD_PLAYER, "which is not an id"
        )
        return players

    def _times(self, table: Table, rejections: Rejections) -> Floats:
        if not (path := self._events.time):
            return unknown(table)
        seconds, ambiguous = times(table.column(path), self._events.date_order)
        complaint = "whose day and month could be swapped: set events.date_order"
        rejections.reject(ambiguous, path, RejectReason.AMBIGUOUS, complaint)
        rejections.reject(np.isnan(seconds), path, RejectReason.BAD_TIME, "which is not a time")
        return seconds

    def _numerics(self, table: Table, rejections: Rejections) -> Floats:
        paths = self._events.numeric
        values = np.empty((len(table), len(paths)))
        for place, path in enumerate(paths):
            values[:, place] = rejections.numbers(path, self._events.decimal_mark)
        if paths and not self._events.required:
            complaint = "and no other field has a number either"
            nothing = np.isfinite(values).sum(axis=1) == 0
            rejections.reject(nothing, paths[0], RejectReason.MISSING_FIELD, complaint)
        return values


def _seconds(timestamps: Ints) -> Floats:
    return np.where(timestamps < 0, np.nan, timestamps / 1000)


def _plain(value: Any) -> Any:
    """What JSON has no form for: NumPy's scalars, pandas' times, other mappings."""
    if isinstance(value, Mapping):
        return dict(value)
    return str(value)


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
