"""Simulated events as a consumer meets them: named, numbered and in order of arrival."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.texts import Texts
from ..events.batch import Decoded, EventBatch
from .abuse import KINDS
from .ledger import TYPES, Ledger
from .shop import COUNTRIES, CURRENCIES, PLATFORMS


class _Event(msgspec.Struct, gc=False):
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


@dataclass(frozen=True, eq=False)
class Delivery:
    """Consecutive events of the stream."""

    ledger: Ledger
    arrival: Floats
    """When each reaches the stream, a little after it happened."""
    row: Ints
    salt: int
    """Makes one economy's ids differ from another's."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, part: slice) -> "Delivery":
        return Delivery(self.ledger.take(part), self.arrival[part], self.row[part], self.salt)

    def players(self) -> Texts:
        return _ids("p", self.ledger.player, 11, self.salt)

    def decoded(self) -> Decoded:
        """What the default settings make of `json_lines`, with no decoding to pay for."""
        ledger = self.ledger
        types, currencies, countries, platforms = (
            Texts.of(names).take(codes) for names, codes in self._categories(str.lower)
        )
        events = EventBatch(
            row=self.row,
            partition=np.zeros_like(self.row),
            offset=self.row,
            event_id=self._event_ids(),
            player=self.players(),
            time=ledger.time,
            type=types,
            currency=currencies,
            amount=ledger.amount,
            dollars=ledger.amount,
            numeric=np.empty((len(self), 0)),
            categorical=(countries, platforms),
            item=(absent := Texts.absent(len(self))),
            quantity=(unknown := np.full(len(self), np.nan)),
            counterparty=absent,
            links=(absent, absent),
            carry=(),
            record_time=unknown,
            role=np.zeros_like(self.row),
        )
        return Decoded(events, labels=ledger.kind > 0)

    def json_lines(self) -> bytes:
        ledger = self.ledger
        types, currencies, countries, platforms = (_named(*each) for each in self._categories(str))
        moments = np.rint(ledger.time * 1000).astype("datetime64[ms]")
        events = map(
            _Event,
            self._event_ids(),
            self.players(),
            np.datetime_as_string(moments, timezone="UTC").tolist(),
            types,
            ledger.amount.tolist(),
            currencies,
            countries,
            platforms,
            np.sign(ledger.kind).tolist(),
            _named((None, *KINDS[1:]), ledger.kind),
        )
        return msgspec.json.Encoder().encode_lines(events)

    def _event_ids(self) -> Texts:
        return _ids("e", self.row, 15, self.salt)

    def _categories(self, recase: Callable[[str], str]) -> list[tuple[Sequence[str], Ints]]:
        return [
            (TYPES, self.ledger.type),
            ([currency.code for currency in CURRENCIES], self.ledger.currency),
            ([recase(country.code) for country in COUNTRIES], self.ledger.country),
            (list(PLATFORMS), self.ledger.platform),
        ]


def _named(names: Sequence[str | None], codes: Ints) -> list[str]:
    named: list[str] = np.array(names, object)[codes].tolist()
    return named


def _ids(prefix: str, numbers: Ints, digits: int, salt: int) -> Texts:
    """A letter and hexadecimal digits: distinct for distinct numbers, and in no visible order."""
    mixed, mask = numbers.astype(np.uint64) + np.uint64(salt), np.uint64(16**digits - 1)
    for _ in range(2):
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15) & mask
        mixed ^= mixed >> np.uint64(2 * digits)
    text = bytearray(mixed.astype(">u8").tobytes().hex(), "ascii")
    text[15 - digits :: 16] = prefix.encode() * len(numbers)
    ends = np.arange(1, len(numbers) + 1) * 16
    return Texts(bytes(text), ends - digits - 1, ends)
