"""The fields of JSON records."""

from functools import lru_cache

import msgspec
import numpy as np

from ..columns.arrays import Ints
from ..columns.texts import Texts
from ..events.paths import KEY, TIMESTAMP
from .fields import Fields
from .json_scan import DONE, ESCAPED, LIST, OBJECT, START, TOO_DEEP, Scanner
from .json_split import split_values
from .reasons import MAX_DEPTH, MAX_RECORD_BYTES, RejectReason
from .records import TOO_LARGE, Fault, Records, Table

_FAULTS = {
    START: (RejectReason.EMPTY, "the record is empty"),
    TOO_DEEP: (RejectReason.TOO_LARGE, f"the record nests more than {MAX_DEPTH} deep"),
}
_MALFORMED = RejectReason.MALFORMED, "the record is not one whole JSON object"

_scanner = lru_cache(maxsize=256)(Scanner)


class JsonRecords:
    def __init__(self, records: Texts, paths: tuple[str, ...]) -> None:
        self._buffer, self._paths = records.buffer, paths
        self._too_large = records.lengths > MAX_RECORD_BYTES
        ends = np.where(self._too_large, records.starts, records.ends)
        self._found = _scanner(paths).scan(Texts(records.buffer, records.starts, ends))
        self._unsound = np.flatnonzero(self._found.states != DONE)
        self._found.ends[:, self._unsound] = self._found.starts[:, self._unsound]
        self._all_plain = self._found.tokens.max(axis=1, initial=0) < OBJECT

    def __len__(self) -> int:
        return len(self._too_large)

    def faults(self) -> dict[int, Fault]:
        at = self._unsound
        causes = zip(self._found.states[at].tolist(), self._too_large[at].tolist(), strict=True)
        faults = (TOO_LARGE if large else _FAULTS.get(state, _MALFORMED) for state, large in causes)
        return dict(zip(at.tolist(), faults, strict=True))

    def column(self, path: str) -> Texts:
        index = self._paths.index(path)
        starts, ends = self._found.starts[index], self._found.ends[index]
        if self._all_plain[index]:
            return Texts(self._buffer, starts, ends)
        tokens = self._found.tokens[index]
        nested = (tokens == OBJECT) | (tokens == LIST)
        cells = Texts(self._buffer, starts, np.where(nested, np.minimum(starts + 1, ends), ends))
        escaped = np.flatnonzero(tokens == ESCAPED)
        spellings, codes = cells.take(escaped).distinct()
        meanings = Texts.of_bytes([_unescape(spelling) for spelling in spellings.raw()])
        return cells.packed().put(escaped, meanings.take(codes))

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["JsonRecords", Ints]:
        index = self._paths.index(path)
        starts, ends = self._found.starts[index], self._found.ends[index]
        ends = np.where(self._found.tokens[index] == LIST, ends, starts)
        elements, parents = split_values(Texts(self._buffer, starts, ends))
        return JsonRecords(elements, wanted), parents


def tabulate(records: Records, fields: Fields) -> Table:
    messages = Texts.of_bytes([value or b"" for value in records.values])
    values = JsonRecords(_without_schema_ids(messages), fields.outer)
    columns = fields.read(values)
    if KEY in columns:
        columns[KEY] = Texts.of_bytes([key or b"" for key in records.keys])
    if TIMESTAMP in columns:
        stamps = records.timestamps
        unknown = np.datetime64("NaT", "ms")
        columns[TIMESTAMP] = np.where(stamps < 0, unknown, stamps.astype("M8[ms]"))
    return Table(
        columns,
        values.faults(),
        row=records.offset,
        partition=records.partition,
        offset=records.offset,
        raws=lambda at: [records.values[i] for i in at.tolist()],
        keys=lambda at: [records.keys[i] for i in at.tolist()],
    )


def _without_schema_ids(messages: Texts) -> Texts:
    """A schema registry's serializer puts a zero and four more bytes before the JSON."""
    if b"\0" not in messages.buffer:
        return messages
    framed = (messages.lengths > 5) & (messages.octets.take(messages.starts, mode="clip") == 0)
    return Texts(messages.buffer, messages.starts + 5 * framed, messages.ends)


def _unescape(spelling: bytes) -> bytes:
    try:
        return msgspec.json.decode(b'"%b"' % spelling, type=str).encode()
    except ValueError:
        return spelling + b"\xff"  # It stands for no text, and the rules refuse what is not UTF-8.
