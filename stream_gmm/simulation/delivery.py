"""Simulated events as a consumer meets them: named, numbered and in order of arrival."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from ..events.batch import Decoded, EventBatch
from .labels import KINDS
from .ledger import ABSENT, TYPES, Ledger
from .shop import COUNTRIES, PLATFORMS

_COUNTRIES = [country.code for country in COUNTRIES]


class _Event(msgspec.Struct, gc=False, omit_defaults=True):
    event_id: str
    player_id: str
    timestamp: str
    type: str
    amount: float
    currency: str
    country: str
    platform: str
    label: int
    abuse: str | None
    item_id: str = ""
    quantity: int = ABSENT
    counterparty_id: str = ""
    device_id: str = ""
    card_id: str = ""


class Names(NamedTuple):
    """What turns one economy's codes into text."""

    salt: int
    """Makes its ids differ from another's."""
    currencies: Sequence[str]
    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class Delivery:
    """Consecutive events of the stream."""

    ledger: Ledger
    arrival: Floats
    """When each reaches the stream, a little after it happened."""
    row: Ints
    names: Names

    def __len__(self) -> int:
        return len(self.row)

    def take(self, part: slice) -> "Delivery":
        return Delivery(self.ledger.take(part), self.arrival[part], self.row[part], self.names)

    def players(self) -> Texts:
        return self._ids("p", self.ledger.player, 11)

    def decoded(self, quantities: bool = False) -> Decoded:
        """What the default settings make of `json_lines`, with no decoding to pay for.

        With `quantities`, it is what they make of it with `events.quantity = "quantity"`.
        """
        ledger, unknown = self.ledger, np.full(len(self), np.nan)
        counterparty, *links = self._others()
        events = EventBatch(
            row=self.row,
            partition=np.zeros_like(self.row),
            offset=self.row,
            event_id=self._ids("e", self.row, 15),
            player=self.players(),
            time=ledger.time,
            type=Texts.of(TYPES).take(ledger.type),
            currency=Texts.of(self.names.currencies).take(ledger.currency),
            amount=ledger.amount,
            dollars=ledger.amount,
            numeric=np.empty((len(self), 0)),
            categorical=(
                Texts.of([code.lower() for code in _COUNTRIES]).take(ledger.country),
                Texts.of(list(PLATFORMS)).take(ledger.platform),
            ),
            item=Texts.of([*self.names.items, ""]).take(ledger.item),
            quantity=np.where(quantities & (ledger.quantity > 0), ledger.quantity, unknown),
            counterparty=counterparty,
            links=tuple(links),
            carry=(),
            record_time=unknown,
            role=np.zeros_like(self.row),
        )
        return Decoded(events, labels=ledger.kind > 0)

    def json_lines(self) -> bytes:
        ledger = self.ledger
        moments = np.rint(ledger.time * 1000).astype("datetime64[ms]")
        columns: list[Any] = [
            self._ids("e", self.row, 15),
            self.players(),
            np.datetime_as_string(moments, timezone="UTC").tolist(),
            _named(TYPES, ledger.type),
            ledger.amount.tolist(),
            _named(self.names.currencies, ledger.currency),
            _named(_COUNTRIES, ledger.country),
            _named(list(PLATFORMS), ledger.platform),
            np.sign(ledger.kind).tolist(),
            _named((None, *KINDS[1:]), ledger.kind),
        ]
        if self.names.items:
            items = _named([*self.names.items, ""], ledger.item)
            columns += [items, ledger.quantity.tolist(), *self._others()]
        return msgspec.json.Encoder().encode_lines(map(_Event, *columns))

    def _others(self) -> list[Texts]:
        """The ids of each event's counterparty, device and card."""
        ledger = self.ledger
        return [
            self._ids("p", ledger.counterparty, 11),
            self._ids("d", ledger.device, 13),
            self._ids("c", ledger.card, 13),
        ]

    def _ids(self, prefix: str, numbers: Ints, digits: int) -> Texts:
        """A letter and hexadecimal digits: distinct for distinct numbers, in no visible order."""
        if (numbers == ABSENT).all():
            return Texts.absent(len(numbers))
        mixed = numbers.astype(np.uint64) + np.uint64(self.names.salt)
        for _ in range(2):
            mixed = mixed * np.uint64(0x9E3779B97F4A7C15) & np.uint64(16**digits - 1)
            mixed ^= mixed >> np.uint64(2 * digits)
        text = bytearray(mixed.astype(">u8").tobytes().hex(), "ascii")
        text[15 - digits :: 16] = prefix.encode() * len(numbers)
        ends = np.arange(1, len(numbers) + 1) * 16
        return Texts(bytes(text), ends - (digits + 1) * (numbers != ABSENT), ends)


def _named(names: Sequence[str | None], codes: Ints) -> list[str]:
    named: list[str] = np.array(names, object)[codes].tolist()
    return named
