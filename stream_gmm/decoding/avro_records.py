"""Avro records. pyruhvro decodes a batch into Arrow, and fastavro reads the schemas that it cannot.

pyruhvro knows only the plainer types, so it is given a schema that has the same bytes in those.
"""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import fastavro
import msgspec
import pyarrow as pa
import pyruhvro

from .arrow import to_numpy
from .arrow_records import UNSCALED
from .binary import read_batch, unfitting
from .deserializer import collect
from .fields import Fields
from .json_records import JSON
from .records import Cells, Fault
from .schemas import Schema, SchemaUnavailable

_END, _END_BYTES = 2**30, b"\x80\x80\x80\x80\x08"
"""It is put after each record and read back, which shows whether all its bytes were used."""
_WRONG_LENGTH = "it is too long or too short"
_MOST_TYPES = 10_000
_TIMES = {"date", "timestamp-millis", "timestamp-micros"}


class AvroDeserializer:
    def __init__(self, schema: Schema) -> None:
        named: dict[str, Any] = {}
        try:
            for text in dict.fromkeys(text for _, text in schema.references):
                fastavro.parse_schema(_without_defaults(text), named)
            self._parsed = fastavro.parse_schema(_ended(_without_defaults(schema.text)), named)
        except Exception as error:
            raise SchemaUnavailable(f"cannot use an Avro schema: {error!r}") from None
        self.is_batched = False
        with suppress(ValueError, RecursionError):
            plain = _Plain(named).of(self._parsed["fields"][0]["type"])  # type: ignore[index,call-overload]
            self._one = json.dumps(_ended(plain))
            self._many = json.dumps(_ended({"type": "array", "items": plain}))
            self.is_batched = bool(pyruhvro.avro_to_arrow_schema(self._one))

    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        if self.is_batched:
            return read_batch(lambda some: _decode(some, self._one), self._event, values, fields)
        faults: dict[int, Fault] = {}

        def recover(index: int, error: Exception) -> bytes:
            if values[index]:
                faults[index] = unfitting(error)
            return b""

        cells = JSON.deserialize(collect(map(self._as_json, values), recover), fields)
        for index, fault in faults.items():
            row = index if cells.parents is None else int(cells.parents.searchsorted(index))
            cells.faults[row] = fault
        return cells

    def paths(self, values: Sequence[bytes]) -> list[str]:
        return JSON.paths(collect(map(self._as_json, values), lambda index, error: b""))

    def decode_blocks(self, blocks: Sequence[tuple[int, bytes]]) -> pa.Array:
        """Decode a container's blocks, each with its count of records, as Avro arrays."""
        arrays = []
        for size, data in blocks:
            fastavro.schemaless_writer(start := io.BytesIO(), "long", size)
            arrays.append(start.getvalue() + data + b"\0" * bool(size))
        return _decode(arrays, self._many).flatten()

    def _as_json(self, value: bytes) -> bytes:
        return msgspec.json.encode(self._event(value))

    def _event(self, value: bytes) -> Any:
        try:
            found: Any = fastavro.schemaless_reader(io.BytesIO(value + _END_BYTES), self._parsed)
        except Exception as error:  # Bad bytes raise errors of many kinds.
            raise ValueError(repr(error)) from None
        if found["end"] != _END:
            raise ValueError(_WRONG_LENGTH)
        return found["event"]


class _Plain:
    """Writes out a schema in the types that pyruhvro has, or raises ValueError."""

    def __init__(self, named: dict[str, Any]) -> None:
        self._named, self._numbers = named, count()

    def of(self, schema: Any) -> Any:
        if (number := next(self._numbers)) > _MOST_TYPES:
            raise ValueError("too many types")
        if isinstance(schema, str):
            return self.of(self._named[schema]) if schema in self._named else _primitive(schema)
        if isinstance(schema, list):
            if len(schema) != 2 or "null" not in schema:
                raise ValueError("Arrow cannot take the fields of every union")
            return [it if it == "null" else self.of(it) for it in schema]
        kind, name = schema["type"], f"Type{number}"
        logical = schema.get("logicalType", "").removeprefix("local-")
        if fields := [it for it in schema.get("fields", ()) if it["type"] != "null"]:
            return _record(name, {it["name"]: self.of(it["type"]) for it in fields})
        if kind == "enum":
            return {"type": kind, "name": name, "symbols": schema["symbols"]}
        if inner := {"array": "items", "map": "values"}.get(kind):
            return {"type": kind, inner: self.of(schema[inner])}
        if (kind, logical) == ("bytes", "decimal"):
            return _record(name, {f"{UNSCALED}{schema.get('scale', 0)}": "string"})
        if kind in ("record", "fixed", "error") or logical.startswith("time-"):
            raise ValueError(f"no {kind}")
        return {"type": kind, "logicalType": logical} if logical in _TIMES else _primitive(kind)


def _primitive(name: str) -> str:
    """pyruhvro passes on a string's bytes unchecked."""
    if name == "null":
        raise ValueError("pyruhvro has null only in a union")
    return "string" if name == "bytes" else name


def _record(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    listed = [{"name": field, "type": schema} for field, schema in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def _ended(schema: Any) -> dict[str, Any]:
    return _record("StreamGMMRecord", {"event": schema, "end": "long"})


def _without_defaults(text: str) -> Any:
    """A writer's defaults are never used, and registries let wrong ones through."""
    return json.loads(text, object_hook=lambda it: {k: v for k, v in it.items() if k != "default"})


def _decode(values: list[bytes], schema: str) -> pa.Array:
    batch = pyruhvro.deserialize_array([value + _END_BYTES for value in values], schema)
    if (to_numpy(batch.column(1), "i8", 0) != _END).any():
        raise ValueError(_WRONG_LENGTH)
    return batch.column(0)
