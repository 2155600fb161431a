"""JSON records. msgspec checks each one, and hands over the wanted values as they are written.

Arrow, Polars and DuckDB are no faster, cost a hundred times as much a call, and either change
numbers or refuse a whole batch for one record.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ..columns.arrays import Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from .deserializer import each
from .fields import Fields, paths_in
from .reasons import MAX_RECORD_BYTES, RejectReason
from .records import EMPTY, LIST, OBJECT, TOO_LARGE, Cells, Fault, first_present

_MALFORMED = RejectReason.MALFORMED, "the record is not one whole JSON object"
_TOO_DEEP = RejectReason.TOO_LARGE, "the record nests too deep"
_BOM = b"\xef\xbb\xbf"
_QUOTE, _BACKSLASH, _N, _BRACE, _BRACKET = b'"\\n{['

_join = b"\0".join
"""No valid JSON has a zero byte, so it can part the values of a batch in one buffer."""
_python = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
_dumps = json.JSONEncoder().encode
_string = msgspec.json.Decoder(str).decode
_list = msgspec.json.Decoder(list[msgspec.Raw]).decode


class JsonDeserializer:
    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        return fields.read(JsonRecords(values, fields.outer))

    def paths(self, values: Sequence[bytes]) -> list[str]:
        texts = (value.decode("utf-8-sig", "replace") for value in values)
        events = each(map(_python, texts), lambda index, error: None)
        return paths_in(event for event in events if isinstance(event, dict))


JSON = JsonDeserializer()


class JsonRecords:
    """One level of some records. An object or a list inside them is read when it is asked for."""

    def __init__(self, values: Sequence[bytes], paths: tuple[str, ...]) -> None:
        self._values, self._level = values, _level(paths)
        self._inner: dict[str, JsonRecords] = {}
        self.faults: dict[int, Fault] = {}
        if max(map(len, values), default=0) > MAX_RECORD_BYTES:
            values = [value if len(value) <= MAX_RECORD_BYTES else b"" for value in values]
        self._buffer = _join([b"", *each(self._level.rows(values), self._recover), b""])
        self._octets = np.frombuffer(self._buffer, np.uint8)
        self._spans = np.empty((len(self._level.places), 2, len(values)), np.int64)
        self._filled = _locate(self._octets, (self._octets == 0).nonzero()[0], self._spans).tolist()
        self._escapes = _BACKSLASH in self._buffer
        self._absent = Texts.absent(len(values))

    def __len__(self) -> int:
        return len(self._values)

    def column(self, path: str) -> Texts:
        cells = self._written(path)
        if self._escapes and cells.buffer:
            cells = self._unescaped(cells)
        for key, rest in self._level.splits[path]:
            if self._filled[self._level.places[key]]:
                cells = first_present(cells, self._objects(key).column(rest))
        return cells

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["JsonRecords", Ints]:
        texts = _nested(self.column(path), LIST, b"[]")
        lists = each(map(_list, texts), lambda index, _: _by_python(texts[index], list) or [])
        parents = np.repeat(np.arange(len(self)), list(map(len, lists)))
        return JsonRecords(list(chain.from_iterable(lists)), wanted), parents

    def _written(self, key: str) -> Texts:
        if not self._filled[place := self._level.places[key]]:
            return self._absent
        return Texts(self._buffer, self._spans[place, 0], self._spans[place, 1])

    def _objects(self, key: str) -> "JsonRecords":
        if key not in self._inner:
            objects = _nested(self._written(key), OBJECT, b"{}")
            self._inner[key] = JsonRecords(objects, self._level.inside[key])
        return self._inner[key]

    @cached_property
    def _backslashes(self) -> Ints:
        return np.flatnonzero(self._octets == _BACKSLASH)

    def _unescaped(self, cells: Texts) -> Texts:
        before, by_end = self._backslashes.searchsorted([cells.starts, cells.ends])
        (rows,) = ((before < by_end) & (self._octets[cells.starts] != 0)).nonzero()  # Not nested.
        if not len(rows):
            return cells
        quoted, codes = Texts(cells.buffer, cells.starts[rows] - 1, cells.ends[rows] + 1).distinct()
        # What stands for no text is made not to be UTF-8, which the rules for values refuse.
        meanings = map(str.encode, map(_string, raw := quoted.raw()))
        texts = each(meanings, lambda index, _: raw[index][1:-1] + b"\xff")
        return cells.packed().put(rows, Texts.of_bytes(texts).take(codes))

    def _recover(self, index: int, error: Exception) -> bytes:
        value = bytes(self._values[index])
        if len(value) > MAX_RECORD_BYTES:
            self.faults[index] = TOO_LARGE
        elif isinstance(error, RecursionError):
            self.faults[index] = _TOO_DEEP
        elif (members := _by_python(value, dict)) is not None:
            return _join([members.get(key, b"") for key in self._level.places])
        else:
            self.faults[index] = _MALFORMED if value.removeprefix(_BOM).strip() else EMPTY
        return b"\0" * (len(self._level.places) - 1)


class _Level:
    """The keys to look for in one object. A key may have dots, so `a.b` may be one key or two."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        self.splits = {
            path: [(path[:at], path[at + 1 :]) for at, char in enumerate(path) if char == "."]
            for path in paths
        }
        self.inside: dict[str, tuple[str, ...]] = {}
        for key, rest in chain.from_iterable(self.splits.values()):
            self.inside[key] = (*self.inside.get(key, ()), rest)
        keys = dict.fromkeys([*paths, *self.inside] or [""])
        self.places = {key: place for place, key in enumerate(keys)}
        self.rows = _row_reader(list(keys))


_level = lru_cache(maxsize=256)(_Level)


def _row_reader(keys: list[str]) -> Callable[[Sequence[bytes]], Iterator[bytes]]:
    """Each record's values at these keys, joined while they are still in the cache."""
    if any(json.dumps(key, ensure_ascii=False) != f'"{key}"' for key in keys):
        # A struct's field cannot have a name that needs escapes.
        members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

        def row(value: bytes) -> bytes:
            found = members(value)
            return _join([found.get(key, b"") for key in keys])

        return partial(map, row)
    names = {f"field{place}": key for place, key in enumerate(keys)}
    wanted = [(name, msgspec.Raw, b"") for name in names]
    decode = msgspec.json.Decoder(msgspec.defstruct("Row", wanted, rename=names, gc=False)).decode
    return lambda values: map(_join, map(msgspec.structs.astuple, map(decode, values)))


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
    buffer, spans = cells.buffer, zip(cells.starts.tolist(), cells.ends.tolist(), strict=True)
    return [
        buffer[start + 1 : end] if start < end and buffer[start : start + 2] == mark else otherwise
        for start, end in spans
    ]


@compiled
def _locate(data: Octets, zeros: Ints, spans: Ints) -> Ints:
    """Fill in where each value is, less its quotes. Count, for each key, the values there are."""
    keys, _, records = spans.shape
    filled = np.zeros(keys, np.int64)
    for record in range(records):
        for key in range(keys):
            start, end = zeros[record * keys + key] + 1, zeros[record * keys + key + 1]
            if data[start] == _QUOTE:
                start, end = start + 1, end - 1
            elif data[start] == _N:
                end = start
            elif data[start] == _BRACE or data[start] == _BRACKET:
                start -= 1  # The zero before it is the mark of a nested value.
            spans[key, 0, record], spans[key, 1, record] = start, end
            filled[key] += start < end
    return filled
