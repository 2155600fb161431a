"""A log of JSON events, bare or each inside a Kafka record."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from stream_gmm.decoding.deserializer import tabulate
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.json_records import JSON
from stream_gmm.decoding.reasons import RejectReason
from stream_gmm.decoding.records import Table
from stream_gmm.events.paths import KEY, TIMESTAMP
from stream_gmm.settings.schemas import SchemaSettings

from ..schemas import registry_for, topic_deserializer
from ..schemas.recorded import RecordedSchemas
from .chunks import Chunk, Pick, chunks, cut_lines
from .envelopes import Unwrapped, from_console, from_envelopes, is_envelope
from .spread_json import cut_values

_NO_ENVELOPE = RejectReason.MALFORMED, "the record is not a whole Kafka record"

_SPREAD = re.compile(
    rb"""\s* (?:
        \[ \s* (?: [{\]] | null | $ )   # a list
        | \{ \s* \n                     # a brace alone on its line
        | \{ [^\n]* , \s* \n \s+ "      # an object that goes on in an indented line
    )""",
    re.VERBOSE,
)
_CONSOLE = re.compile(
    rb"""\W* (?: CreateTime: | LogAppendTime: | Partition: | Offset: | NO_[A-Z]+\t )
    | .* [^\s:,\[] \t \{ \s* "      # a key, then an object""",
    re.VERBOSE,
)
# The first line may be torn, as `tail -c` leaves it.
_OBJECT = re.compile(rb'(?m)\A\W*\{|^\{\s*".*\}\s*$')


def looks_like_json(head: bytes) -> bool:
    return bool(_SPREAD.match(head) or _CONSOLE.match(head) or _OBJECT.search(head))


class JsonLog:
    has_header = False

    def __init__(
        self,
        name: str,
        head: bytes,
        blocks: Iterator[bytes],
        row: int,
        schemas: SchemaSettings | None = None,
    ) -> None:
        spread = _SPREAD.match(head)
        found = chunks(name, blocks, cut_values if spread else cut_lines, row)
        self._first = list(islice(found, 1))
        self._chunks = chain(self._first, found)
        self.is_dump = bool(not spread and _CONSOLE.match(head))
        self._unwrap = from_console if self.is_dump else from_envelopes
        self.is_dump = self.is_dump or any(map(is_envelope, self._first_objects()))
        if self.is_dump:
            schemas = schemas or SchemaSettings()
            self._recorded = RecordedSchemas(registry_for(schemas))
            self._deserializer = topic_deserializer(schemas, self._recorded)

    def names(self) -> list[str]:
        """The paths of the values in the first events."""
        if not self.is_dump:
            return JSON.paths(self._first_records())
        values = [
            it or b"" for chunk in self._first for it in self._unwrapped(chunk).records.values
        ]
        return [*self._deserializer.paths(values), KEY, TIMESTAMP]

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]:
        for chunk in (chunk.picked(pick) for chunk in self._chunks):
            if self.is_dump:
                records, broken, _ = self._unwrapped(chunk)
                table = tabulate(
                    records, fields, self._deserializer, row=chunk.row, places=chunk.places
                )
                rows = table.row.searchsorted(chunk.row[broken]).tolist()
                yield replace(table, faults=table.faults | dict.fromkeys(rows, _NO_ENVELOPE))
            else:
                yield chunk.table(JSON.deserialize(chunk.records, fields))

    def _unwrapped(self, chunk: Chunk) -> Unwrapped:
        unwrapped = self._unwrap(chunk)
        self._recorded.kept.update(unwrapped.schemas)
        return unwrapped

    def _first_records(self, most: int | None = None) -> list[bytes]:
        return [it for chunk in self._first for it in chunk.records.take(slice(most)).raw()]

    def _first_objects(self) -> Iterator[dict[str, Any]]:
        for record in self._first_records(5):
            with suppress(ValueError, RecursionError):
                if isinstance(event := json.loads(record.decode(errors="replace")), dict):
                    yield event
