"""Protobuf messages, which ptars decodes into Arrow a batch at a time."""

import base64
import importlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import ptars
import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from ..errors import SettingsError
from .arrow_records import ArrowRecords
from .binary import read_batch, sound_structs
from .fields import Fields
from .groups import by_header, faulty, merged
from .reasons import RejectReason
from .records import Cells
from .schemas import Schema, SchemaUnavailable

_CONFIG = ptars.PtarsConfig(enum_repr="string", timestamp_unit="us")
_NO_MESSAGE = RejectReason.MALFORMED, "the record names no message of its schema"
_GOOGLE_FILE = re.compile(r"(google/(?:protobuf|type)/\w+)\.proto")
_DECIMAL_FILE = re.compile(r"confluent/types?/decimal\.proto")
_DECIMAL = """syntax: "proto3" package: "confluent.type" message_type { name: "Decimal"
    field { name: "value" number: 1 type: TYPE_BYTES }
    field { name: "precision" number: 2 type: TYPE_UINT32 }
    field { name: "scale" number: 3 type: TYPE_INT32 } }"""


class ProtobufDeserializer:
    """For messages of one type."""

    def __init__(self, message: Any) -> None:
        self._handler = ptars.HandlerPool([message.file], _CONFIG).get_for_message(message)
        self._screen = message_factory.GetMessageClass(message).FromString

    @classmethod
    def from_descriptor_set(cls, data: bytes, name: str) -> "ProtobufDeserializer":
        try:
            pool = _pool_of(descriptor_pb2.FileDescriptorSet.FromString(data).file)
        except (DecodeError, TypeError):
            advice = "Make one with `protoc --include_imports --descriptor_set_out=FILE`."
            raise SettingsError(f"schemas.protobuf_file is no descriptor set. {advice}") from None
        try:
            return cls(pool.FindMessageTypeByName(name))
        except KeyError:
            advice = "Give its package too, as in game.Purchase."
            raise SettingsError(
                f"schemas.protobuf_file has no message {name!r}. {advice}"
            ) from None

    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        return read_batch(self._decode, self._screen, values, fields)

    def paths(self, values: Sequence[bytes]) -> list[str]:
        structs, *_ = sound_structs(self._decode, self._screen, values)
        return [] if structs is None else ArrowRecords(structs).paths()

    def _decode(self, values: list[bytes]) -> pa.Array:
        structs = self._handler.list_to_record_batch(values).to_struct_array()
        return structs if len(structs) == len(values) else pa.nulls(len(values))


class IndexedMessages:
    """For a registry's records, each of which begins with the place of its type in the schema."""

    def __init__(self, schema: Schema) -> None:
        try:
            files = [_file(*it) for it in (*schema.references, ("stream-gmm.proto", schema.text))]
            self._pool, self._file = _pool_of(files), files[-1]
        except (ValueError, TypeError, DecodeError) as error:
            cause = f"cannot use a Protobuf schema: {error}"
            raise SchemaUnavailable(
                f"{cause}. The registry must serve format=serialized."
            ) from None
        self._for_indexes = lru_cache(maxsize=256)(self._deserializer)

    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        parts = []
        for header, (places, payloads) in by_header(values, _indexes_of).items():
            if message := self._for_indexes(header):
                parts.append((places, message.deserialize(payloads, fields)))
            else:
                parts.append((places, faulty([_NO_MESSAGE] * len(places), fields)))
        return merged(parts)

    def paths(self, values: Sequence[bytes]) -> list[str]:
        groups = by_header(values, _indexes_of).items()
        found = ((self._for_indexes(header), group.payloads) for header, group in groups)
        return [path for message, some in found if message for path in message.paths(some)]

    def _deserializer(self, header: bytes) -> ProtobufDeserializer | None:
        types, names = self._file.message_type, [self._file.package]
        for index in list(_varints(header))[1:] or [0]:
            if not (header and 0 <= index < len(types)):
                return None
            types, names = types[index].nested_type, [*names, types[index].name]
        return ProtobufDeserializer(self._pool.FindMessageTypeByName(".".join(names).lstrip(".")))


def _indexes_of(value: bytes) -> bytes:
    """A count and that many indexes. A count of zero stands for the first message."""
    found = value and value[0] % 2 == 0 and _so_many_varints(value[0] // 2).match(value, 1)
    return value[: found.end()] if found else b""


@lru_cache
def _so_many_varints(count: int) -> re.Pattern[bytes]:
    return re.compile(rb"(?:[\x80-\xff]?[\0-\x7f]){%d}" % count)


def _varints(data: bytes) -> Iterator[int]:
    """Zigzag numbers of one or two bytes."""
    for low, high in re.findall(rb"([\x80-\xff]?)([\0-\x7f])", data):
        number = (low[0] & 127 | high[0] << 7) if low else high[0]
        yield (number >> 1) ^ -(number & 1)


def _file(name: str, text: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(text, validate=True))
    file.name = name
    return file


def _pool_of(files: Iterable[Any]) -> Any:
    """Serializers do not register the files that every installation is expected to have."""
    given, added, pool = (
        {file.name: file for file in files},
        set(),
        descriptor_pool.DescriptorPool(),
    )

    def add(name: str) -> None:
        if name not in added:
            added.add(name)
            file = given.get(name) or _well_known(name)
            for dependency in file.dependency:
                add(dependency)
            pool.Add(file)

    for name in given:
        add(name)
    return pool


def _well_known(name: str) -> Any:
    """Any other file is left empty, which does for those that only declare options."""
    file = descriptor_pb2.FileDescriptorProto(name=name)
    if google := _GOOGLE_FILE.fullmatch(name):
        with suppress(ImportError):
            importlib.import_module(google[1].replace("/", ".") + "_pb2").DESCRIPTOR.CopyToProto(
                file
            )
    elif _DECIMAL_FILE.fullmatch(name):
        text_format.Merge(_DECIMAL, file)
    return file
