"""Kafka records in a log: as `record` writes them, and as kcat, rpk and Kafka's console do."""

import re
from collections.abc import Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from stream_gmm.decoding import Records
from stream_gmm.decoding.deserializer import collect

from ..schemas.recorded import Kept
from .chunks import Chunk

_Partition = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
_Long = Annotated[int, msgspec.Meta(ge=-1, le=(1 << 63) - 1)]
_OTHER_KEYS = re.compile(r"topic|tstype|broker|headers|(key|value|payload)_(schema_id|error)")

_CONSOLE_HEAD = re.compile(
    rb"(?:(?:CreateTime|LogAppendTime):(-?\d{1,18})\t|NO_TIMESTAMP\t)?"
    rb"(?:Partition:(\d{1,9})\t)?(?:Offset:(\d{1,18})\t)?"
    rb"(?:([^\t\n]*)\t)*\n"  # the headers, and last the key
)


class Envelope(msgspec.Struct, gc=False):
    """A Kafka record as a line of JSON.

    kcat says `ts` and `payload`, and rpk `timestamp` and `value`. `record` writes as kcat does,
    but has base64 for bytes that are not UTF-8, and each schema with its first record.
    """

    partition: _Partition
    offset: _Long
    ts: _Long = -1
    timestamp: _Long = -1
    key: Any = None
    key_base64: bytes | None = None
    payload: Any = None
    payload_base64: bytes | None = None
    value: Any = None
    payload_schema: Kept | None = None


_ENVELOPE = msgspec.json.Decoder(Envelope)
_json = msgspec.json.encode


class Unwrapped(NamedTuple):
    records: Records
    broken: list[int]
    """The lines that were not whole records."""
    schemas: list[Kept]


def recorded_lines(records: Records, schemas: Mapping[int, Kept] | None = None) -> bytes:
    """The records as lines of a log, from which `replay` gets back every byte."""
    places = records.partition.tolist(), records.offset.tolist(), records.timestamps.tolist()
    lines: list[dict[str, Any]] = [
        {"partition": partition, "offset": offset, "ts": ts}
        | _wrapped("key", key)
        | _wrapped("payload", value)
        for value, key, partition, offset, ts in zip(
            records.values, records.keys, *places, strict=True
        )
    ]
    for index, schema in (schemas or {}).items():
        lines[index]["payload_schema"] = schema
    return msgspec.json.Encoder().encode_lines(lines)


def is_envelope(record: dict[str, Any]) -> bool:
    known = (key in Envelope.__struct_fields__ or _OTHER_KEYS.fullmatch(key) for key in record)
    return {"partition", "offset"} <= record.keys() and all(known)


def from_envelopes(chunk: Chunk) -> Unwrapped:
    # kcat copies bytes above 127 into its strings, UTF-8 or not. Latin-1 gives them back as they
    # were. A line of ASCII may be from a tool that escapes such characters instead.
    lines = chunk.records.raw()
    codecs = ["utf-8" if line.isascii() else "latin-1" for line in lines]
    broken = []

    def stand_in(at: int, error: Exception) -> Envelope:
        broken.append(at)
        return Envelope(0, chunk.row.item(at), payload_base64=lines[at])

    found = collect(map(_ENVELOPE.decode, map(bytes.decode, lines, codecs)), stand_in)
    payloads = [it.value if it.payload is None else it.payload for it in found]
    values = _contents(payloads, [it.payload_base64 for it in found], codecs)
    keys = _contents([it.key for it in found], [it.key_base64 for it in found], codecs)
    ts, timestamp, partition, offset = (
        np.fromiter(map(attrgetter(name), found), np.int64)
        for name in ("ts", "timestamp", "partition", "offset")
    )
    records = Records(values, keys, np.maximum(ts, timestamp), partition, offset)
    return Unwrapped(records, broken, list(filter(None, map(attrgetter("payload_schema"), found))))


def from_console(chunk: Chunk) -> Unwrapped:
    heads, _, values = zip(
        *(it.rstrip(b" \r").rpartition(b"\t") for it in chunk.records.raw()), strict=True
    )
    ts, partition, offset, keys = zip(
        *_CONSOLE_HEAD.findall(b"\t\n".join([*heads, b""])), strict=True
    )
    records = Records(
        [None if value == b"null" else value for value in values],
        [None if key in (b"null", b"") else key for key in keys],
        np.array([int(it or -1) for it in ts]),
        np.array([int(it or 0) for it in partition]),
        np.array([int(it or row) for it, row in zip(offset, chunk.row.tolist(), strict=True)]),
    )
    return Unwrapped(records, [], [])


def _wrapped(name: str, content: bytes | None) -> dict[str, str | bytes | None]:
    with suppress(UnicodeDecodeError):
        return {name: None if content is None else content.decode()}
    return {f"{name}_base64": content}


def _contents(
    fields: list[Any], exact: list[bytes | None], codecs: list[str]
) -> list[bytes | None]:
    """A string holds the bytes; anything else is JSON that the tool has decoded already."""
    texts = [it if it is None or type(it) is str else _json(it).decode() for it in fields]
    return [
        given or (None if text is None else text.encode(codec, "backslashreplace"))
        for text, given, codec in zip(texts, exact, codecs, strict=True)
    ]
