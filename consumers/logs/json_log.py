"""A log of JSON events, bare or each inside a Kafka record."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from stream_gmm.decoding import Records
from stream_gmm.decoding.fields import Fields, paths_in
from stream_gmm.decoding.json_records import JsonRecords, tabulate
from stream_gmm.decoding.reasons import RejectReason
from stream_gmm.decoding.records import Table
from stream_gmm.events.paths import KEY, TIMESTAMP

from .envelopes import Unwrapped, as_records, from_console, from_envelope, is_envelope
from .frames import Chunk, cut_lines, cut_values, frames

_SAMPLED = 1000
_NO_ENVELOPE = RejectReason.MALFORMED, "the record is not a whole Kafka record"

_SPREAD = re.compile(
    rb"""(?: \xef\xbb\xbf )? \s* (?:
        \[ \s* (?: [{\]] | null | $ )   # a list
        | \{ \s* \n                     # a brace alone on its line
        | \{ [^\n]* , \s* \n \s+ "      # an object that goes on in an indented line
    )""",
    re.VERBOSE,
)
_CONSOLE = re.compile(
    rb"""\W* (?: CreateTime: | LogAppendTime: | Partition: | Offset: | NO_[A-Z]+\t )
    | .* [^\s:,\[\xbf] \t \{ \s* "      # a key, then an object""",
    re.VERBOSE,
)
# The first line may be torn, as `tail -c` leaves it.
_OBJECT = re.compile(rb'(?m)\A\W*\{|^\{\s*".*\}\s*$')


def looks_like_json(head: bytes) -> bool:
    return bool(_SPREAD.match(head) or _CONSOLE.match(head) or _OBJECT.search(head))


class JsonLog:
    has_header = False

    def __init__(self, name: str, head: bytes, blocks: Iterator[bytes], row: int) -> None:
        spread = _SPREAD.match(head)
        found = frames(name, blocks, cut_values if spread else cut_lines, row)
        self._first = list(islice(found, 1))
        self._frames = chain(self._first, found)
        self._unwrap: Callable[[bytes, int], Unwrapped | None] | None = None
        if not spread and _CONSOLE.match(head):
            self._unwrap = from_console
        elif any(map(is_envelope, self._sample(5))):
            self._unwrap = from_envelope

    def names(self) -> list[str]:
        """The paths of the values in the first events."""
        return paths_in(self._sample(_SAMPLED)) + ([KEY, TIMESTAMP] if self._unwrap else [])

    def tables(self, fields: Fields) -> Iterator[Table]:
        for frame in self._frames:
            if self._unwrap:
                records, broken = self._records(frame)
                table = tabulate(records, fields)
                faults = table.faults | dict.fromkeys(broken, _NO_ENVELOPE)
                yield replace(table, faults=faults, row=frame.row, places=frame.places)
            else:
                events = JsonRecords(frame.records, fields.outer)
                yield frame.table(fields.read(events), events.faults())

    def _records(self, frame: Chunk) -> tuple[Records, list[int]]:
        """The Kafka records in a frame, and which of them could not be unwrapped."""
        assert self._unwrap
        raws, rows = frame.records.raw(), frame.row.tolist()
        found = list(map(self._unwrap, raws, rows))
        whole = [
            it or (raw, None, -1, 0, row) for it, raw, row in zip(found, raws, rows, strict=True)
        ]
        return as_records(whole), [i for i, it in enumerate(found) if it is None]

    def _sample(self, size: int) -> Iterator[dict[str, Any]]:
        for frame in self._first:
            unwrapped = self._unwrap and self._records(frame)[0].values[:size]
            for record in unwrapped or frame.records.take(slice(size)).raw():
                with suppress(ValueError, RecursionError):
                    if isinstance(event := json.loads(record or b""), dict):
                        yield event
