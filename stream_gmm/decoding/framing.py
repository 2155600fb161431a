"""Records as a schema registry's serializers frame them: the schema's id, and then the payload.

The id is a zero and four bytes, or a one and the sixteen bytes of a GUID. A record with neither,
or with an id that no schema has, is read as JSON.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np

from .deserializer import Deserializer
from .fields import Fields
from .groups import Group, by_header, merged
from .json_records import JSON
from .reasons import RejectReason
from .records import Cells, Fault
from .schemas import Registry, Schema, SchemaId, needing

MAX_SCHEMAS = 1000
"""This many are kept ready. The others are fetched again when they are next needed."""

_HEADER_BYTES = {b"\0": 5, b"\1": 17}


class Framed:
    def __init__(self, registry: Registry | None = None) -> None:
        self._registry = registry

    def deserialize(self, values: Sequence[bytes], fields: Fields) -> Cells:
        if min(values, default=b"{") >= b"\2":
            return JSON.deserialize(values, fields)
        groups = _by_id(values)
        schemas = self._schemas(groups)
        parts = [
            (group.places, deserializer_for(schema).deserialize(group.payloads, fields))
            for schema_id, group in groups.items()
            if (schema := schemas.get(schema_id))
        ]
        # These go in one call, since a flood of corrupt records has another id in each.
        if rest := {it: group for it, group in groups.items() if not schemas.get(it)}:
            places = np.concatenate([group.places for group in rest.values()])
            cells = JSON.deserialize(
                [it for group in rest.values() for it in group.payloads], fields
            )
            ids = [it for it, group in rest.items() for _ in group.payloads]
            for row, (reason, _) in cells.faults.items():
                schema_id = ids[row if cells.parents is None else cells.parents[row]]
                if schema_id is not None and reason != RejectReason.TOO_LARGE:
                    cells.faults[row] = _unknown(schema_id, was_sought=schema_id in schemas)
            parts.append((places, cells))
        return merged(parts)

    def paths(self, values: Sequence[bytes]) -> list[str]:
        groups, found = _by_id(values), []
        schemas = self._schemas(groups)
        for schema_id, group in groups.items():
            schema = schemas.get(schema_id)
            found += (deserializer_for(schema) if schema else JSON).paths(group.payloads)
        return list(dict.fromkeys(found))

    def _schemas(self, ids: Iterable[SchemaId | None]) -> Mapping[Any, Schema | None]:
        return self._registry.find([it for it in ids if it is not None]) if self._registry else {}


@lru_cache(MAX_SCHEMAS)
def deserializer_for(schema: Schema) -> Deserializer:
    """The deserializer for the bytes that follow this schema's id in a record."""
    if schema.type == "AVRO":
        with needing("avro"):
            from .avro_records import AvroDeserializer
        return AvroDeserializer(schema)
    if schema.type == "PROTOBUF":
        with needing("protobuf"):
            from .protobuf_records import IndexedMessages
        return IndexedMessages(schema)
    return JSON


def _unknown(schema_id: SchemaId, was_sought: bool) -> Fault:
    if was_sought:
        return RejectReason.UNKNOWN_SCHEMA, f"no schema has the record's id, {schema_id}"
    advice = f"If it is written in the schema {schema_id}, set schemas.registry_url."
    return RejectReason.MALFORMED, f"the record is not one whole JSON object. {advice}"


def ids_in(values: Iterable[bytes | None]) -> dict[SchemaId, int]:
    """The ids that these records have, from the commonest, and the first record with each."""
    groups = _by_id([value or b"" for value in values]).items()
    return {it: group.places.item(0) for it, group in groups if it is not None}


def _by_id(values: Sequence[bytes]) -> dict[SchemaId | None, Group]:
    groups = sorted(by_header(values, _header_of).items(), key=lambda it: -len(it[1].places))
    return {_id_in(header): group for header, group in groups}


def _header_of(value: bytes) -> bytes:
    size = _HEADER_BYTES.get(value[:1], 0)
    return value[:size] if len(value) >= size else b""


def _id_in(header: bytes) -> SchemaId | None:
    if not header:
        return None
    return str(UUID(bytes=header[1:])) if header[0] else int.from_bytes(header[1:])
