"""JSON records. msgspec checks each one, and hands over the wanted values as they are written.

Arrow, Polars and DuckDB are no faster, cost a hundred times as much a call, and either change
numbers or refuse a whole batch for one record.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

import msgspec
import numpy as np

from ..columns.arrays import Ints
from ..columns.compiled import compiled
from ..columns.texts import Texts
from .deserializer import collect
from .fields import Fields, paths_in
from .json_levels import level_for
from .lines import one_by_one, places_of
from .reasons import MAX_RECORD_BYTES, RejectReason
from .records import EMPTY, LIST, OBJECT, TOO_LARGE, Cells, Fault, first_present

Values: TypeAlias = Sequence[bytes] | Texts

_AT_A_TIME = 128
"""The objects that msgspec makes for so many records stay in the processor's cache."""
_TOO_DEEP = RejectReason.TOO_LARGE, "the record nests too deep"
_BOM = b"\xef\xbb\xbf"
_QUOTE, _BACKSLASH, _N, _BRACE, _BRACKET = b'"\\n{['

_join = b"\0".join
"""No valid JSON has a zero byte, so it can separate the values of a batch in one buffer."""
_python = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
_dumps = json.JSONEncoder().encode
_string = msgspec.json.Decoder(str).decode
_any_object = msgspec.json.Decoder(msgspec.defstruct("Object", [])).decode
_list = msgspec.json.Decoder(list[msgspec.Raw]).decode


class JsonDeserializer:
    def deserialize(self, values: Values, fields: Fields) -> Cells:
        return fields.read(JsonRecords(values, fields.outer))

    def paths(self, values: Sequence[bytes]) -> list[str]:
        texts = (value.decode("utf-8-sig", "replace") for value in values)
        events = collect(map(_python, texts), lambda index, error: None)
        return paths_in(event for event in events if isinstance(event, dict))


JSON = JsonDeserializer()


class JsonRecords:
    """One level of some records. An object or a list inside them is read when it is asked for."""

    def __init__(self, values: Values, paths: tuple[str, ...]) -> None:
        self._values, self._level, self._size = values, level_for(paths), len(values)
        self._inner: dict[str, JsonRecords] = {}
        self.faults: dict[int, Fault] = {}
        buffer = self._wanted_values()
        spans = np.empty((2 * len(self._level.keys), self._size), np.int64)
        filled, absent = _locate(buffer, spans).tolist(), Texts.absent(self._size)
        self._written = {
            key: Texts(buffer, spans[2 * at], spans[2 * at + 1]) if filled[at] else absent
            for at, key in enumerate(self._level.keys)
        }
        self._backslashes = places_of(buffer, _BACKSLASH) if _BACKSLASH in buffer else None

    def __len__(self) -> int:
        return self._size

    def column(self, path: str) -> Texts:
        cells = self._written[path]
        if self._backslashes is not None and cells.buffer:
            cells = _unescaped(cells, self._backslashes)
        for key, rest in self._level.splits[path]:
            if self._written[key].buffer:
                cells = first_present(cells, self._objects(key).column(rest))
        return cells

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["JsonRecords", Ints]:
        texts = _nested(self.column(path), LIST, b"[]")
        lists = collect(map(_list, texts), lambda index, _: _by_python(texts[index], list) or [])
        parents = np.repeat(np.arange(len(self)), list(map(len, lists)))
        return JsonRecords(list(chain.from_iterable(lists)), wanted), parents

    def take(self, rows: Ints) -> "JsonRecords":
        some = copy(self)  # It shares the buffer, so nothing is decoded again.
        some._written = {key: cells.take(rows) for key, cells in self._written.items()}
        some._size, some._inner = len(rows), {}
        return some

    def _objects(self, key: str) -> "JsonRecords":
        if key not in self._inner:
            objects = _nested(self._written[key], OBJECT, b"{}")
            self._inner[key] = JsonRecords(objects, self._level.inside[key])
        return self._inner[key]

    def _wanted_values(self) -> bytes:
        """Each record's value at each key, as it is written, with a zero byte on either side."""
        values, pieces, found = _small_enough(self._values), [b""], list[bytes]()
        for start in range(0, self._size, _AT_A_TIME):
            rows = self._level.rows(islice(values, _AT_A_TIME))
            collect(map(found.extend, rows), partial(self._recover, found, start))
            pieces.append(_join(found))
            found.clear()
        return _join([*pieces, b""])

    def _recover(self, found: list[bytes], start: int, place: int, error: Exception) -> None:
        """Add to `found` the values of a record that msgspec refused, or note its fault."""
        values, index = self._values, start + place
        value = values.raw_at(index) if isinstance(values, Texts) else bytes(values[index])
        members = None
        if len(value) > MAX_RECORD_BYTES:
            self.faults[index] = TOO_LARGE
        elif isinstance(error, RecursionError):
            self.faults[index] = _TOO_DEEP
        elif (members := _by_python(value, dict)) is None:
            self.faults[index] = _malformed(value) if value.removeprefix(_BOM).strip() else EMPTY
        found += [members.get(key, b"") if members else b"" for key in self._level.keys]


def _small_enough(values: Values) -> Iterator[bytes]:
    """Each record, with an empty one in place of any that is too large."""
    if isinstance(values, Texts):
        if values.lengths.max(initial=0) <= MAX_RECORD_BYTES:
            return one_by_one(values)
        values = values.raw()
    if values and max(map(len, values)) > MAX_RECORD_BYTES:
        return (value if len(value) <= MAX_RECORD_BYTES else b"" for value in values)
    return iter(values)


def _unescaped(cells: Texts, backslashes: Ints) -> Texts:
    before, by_end = backslashes.searchsorted([cells.starts, cells.ends])
    (rows,) = ((before < by_end) & (cells.octets[cells.starts] != 0)).nonzero()  # Not nested.
    if not len(rows):
        return cells
    quoted, codes = Texts(cells.buffer, cells.starts[rows] - 1, cells.ends[rows] + 1).distinct()
    # A string that cannot be decoded gets a byte that is not UTF-8, so that it is refused later.
    meanings = map(str.encode, map(_string, raw := quoted.raw()))
    texts = collect(meanings, lambda index, _: raw[index][1:-1] + b"\xff")
    return cells.packed().put(rows, Texts.of_bytes(texts).take(codes))


def _malformed(value: bytes) -> Fault:
    """Ask again for the cause, since a line break after the record would have changed it."""
    cause = ""
    try:
        _any_object(value)
    except (ValueError, RecursionError) as error:
        cause = ": " + str(error).removeprefix("JSON is malformed: ").lower()
    return RejectReason.MALFORMED, f"the record is not one whole JSON object{cause}"


def _by_python(text: bytes, kind: type) -> Any:
    """The JSON of each member of a dict or list, or None.

    Python writes and reads more than the standard has: NaN, half a surrogate pair, a BOM.
    """
    if any(map(text.__contains__, (b"NaN", b"Infinity", b"\\u", _BOM))):
        with suppress(ValueError, RecursionError):
            found = _python(text.decode("utf-8-sig", "surrogateescape"))
            if isinstance(found, dict) and kind is dict:
                return {key: _dumps(found[key]).encode() for key in found}
            if isinstance(found, list) and kind is list:
                return [_dumps(value).encode() for value in found]
    return None


def _nested(cells: Texts, mark: bytes, otherwise: bytes) -> list[bytes]:
    """The JSON of the cells that have this mark."""
    buffer = cells.buffer
    spans = zip(*_marked(buffer, cells.starts, cells.ends, mark).tolist(), strict=True)
    return [buffer[start:end] or otherwise for start, end in spans]


@compiled
def _marked(data: bytes, starts: Ints, ends: Ints, mark: bytes) -> Ints:
    """The starts and ends of the JSON in the cells that have this mark, and zeros for others."""
    spans = np.zeros((2, len(starts)), np.int64)
    for row, start in enumerate(starts):
        if start + 1 < ends[row] and data[start] == mark[0] and data[start + 1] == mark[1]:
            spans[0, row], spans[1, row] = start + 1, ends[row]
    return spans


@compiled
def _locate(data: bytes, spans: Ints) -> Ints:
    """Fill in where each value is, less its quotes. Count, for each key, the values there are.

    `spans` has a column for each record, and two rows for each key: its starts and its ends.
    """
    keys, records = len(spans) // 2, spans.shape[1]
    zeros, filled = places_of(data, 0), np.zeros(keys, np.int64)
    for record in range(records):
        for key in range(keys):
            start, end = zeros[record * keys + key] + 1, zeros[record * keys + key + 1]
            if data[start] == _QUOTE:
                start, end = start + 1, end - 1
            elif data[start] == _N:
                end = start
            elif data[start] == _BRACE or data[start] == _BRACKET:
                start -= 1  # The zero before it is the mark of a nested value.
            spans[2 * key, record], spans[2 * key + 1, record] = start, end
            filled[key] += start < end
    return filled
