"""A log in CSV or TSV. Arrow parses it; this keeps a bad row from taking others with it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_arrow, to_numpy, to_texts
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES, RejectReason
from stream_gmm.decoding.records import TOO_LARGE, Fault, Table
from stream_gmm.events.paths import is_path

from .frames import Pick, chunks, without_blanks
from .header import TableHeader, find_column

MAX_ROW_LINES = 100

_TOTAL = re.compile(
    r"\W*(grand )?(totals?|totale|totaal|sum|suma|summe|gesamt(summe)?|итого|合計|合计)"
    r"((?!\d[-/:]\d|\.\d\d\.)[\W\d])*+",  # then numbers, of which none is a date
    re.IGNORECASE,
)


@dataclass
class _Rows:
    columns: dict[str, Texts]
    faults: dict[int, Fault]
    size: int

    def __len__(self) -> int:
        return self.size

    def column(self, path: str) -> Texts:
        return self.columns.get(path, Texts.absent(self.size))

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["_Rows", Ints]:
        return _Rows({}, {}, 0), np.zeros(0, np.int64)


class CsvLog:
    has_header, is_dump = True, False

    def __init__(self, name: str, header: TableHeader, blocks: Iterator[bytes], row: int) -> None:
        self._names, self._mark = header.names, header.delimiter
        top = next(blocks).split(b"\n", header.lines)
        self._heading = top[header.lines - 1]
        body = chain(top[header.lines :], blocks)
        self._chunks = chunks(name, body, self._cut, row, header.lines + 1)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

    def names(self) -> list[str]:
        return [name for name in self._names if is_path(name)]

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]:
        found = {path: find_column(self._names, path) for path in fields.outer}
        places = {path: str(place) for path, place in found.items() if place is not None}
        # Arrow would let an open quote swallow the next rows, so it is given whole rows only.
        cell = f'(?:"(?:[^"]|"")*")?(?:[^"{self._mark}\\n][^{self._mark}\\n]*)?'
        whole_row = "^" + f"[{self._mark}]".join([cell] * len(self._names)) + "$"
        problem = f"the row does not have {len(self._names)} cells with {self._mark!r} between them"
        for chunk in (chunk.picked(pick) for chunk in self._chunks):
            if not chunk.records:
                continue
            rows = Texts.of_bytes(chunk.records)
            small = rows.lengths <= MAX_RECORD_BYTES
            whole = small & _matching(rows, whole_row)
            records, faults = list(chunk.records), {}
            for at in np.flatnonzero(~whole).tolist():
                records[at] = b'""' + self._mark.encode() * (len(self._names) - 1)
                faults[at] = (RejectReason.MALFORMED, problem) if small[at] else TOO_LARGE
            parsed = self._parse(b"\n".join(records), set(places.values()) or {"0"})
            columns = {path: to_texts(parsed[place].chunk(0)) for path, place in places.items()}
            yield chunk.table(fields.read(_Rows(columns, faults, len(rows))), self._mark)

    def _parse(self, rows: bytes, read: set[str]) -> pa.Table:
        names = list(map(str, range(len(self._names))))
        types = dict.fromkeys(read, pa.large_binary())
        return arrow_csv.read_csv(
            pa.py_buffer(rows + b"\n"),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(rows) + 2, column_names=names),
            arrow_csv.ParseOptions(delimiter=self._mark),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(read)),
        )

    def _cut(self, data: bytes, final: bool) -> tuple[list[bytes], Ints, bytes]:
        *lines, rest = data.split(b"\n")
        ready = self._join_quoted(lines, final) if b'"' in data else len(lines)
        if self._heading in lines:  # Files that were joined end to end have the header again.
            lines[:ready] = (b"" if line == self._heading else line for line in lines[:ready])
        rows, numbers = without_blanks(lines[:ready], f' \t"{self._mark}'.encode())
        if rows and _TOTAL.fullmatch(rows[-1].decode(errors="replace")):
            # It is a record only if others follow it.
            rows, numbers, ready = rows[:-1], numbers[:-1], numbers[-2]
        return rows, numbers, b"\n".join([*lines[ready:], rest])

    def _join_quoted(self, lines: list[bytes], final: bool) -> int:
        """A line that leaves a quote open takes in those after it, if they make a whole row.

        Those lines are left blank. Give the number of lines that need not wait for more.
        """
        open_quote = _matching(Texts.of_bytes(lines), f'(?:^|[{self._mark}])"(?:[^"]|"")*$')
        for first in compress(range(len(lines)), open_quote.tolist()):
            if not lines[first]:
                continue
            reach = lines[first : first + MAX_ROW_LINES]
            texts = (line.decode("latin-1") for line in reach)
            reader = csv.reader(texts, delimiter=self._mark, strict=True)
            with suppress(csv.Error):
                if len(next(reader)) == len(self._names):
                    size = reader.line_num
                    lines[first : first + size] = b"\n".join(reach[:size]), *[b""] * (size - 1)
                continue
            unfinished = not final and first + reader.line_num == len(lines)
            if unfinished and sum(map(len, reach)) < MAX_RECORD_BYTES:
                return first
        return len(lines)


def _matching(rows: Texts, pattern: str) -> Bools:
    matches = pc.match_substring_regex(to_arrow(rows), pattern)
    return to_numpy(matches.cast(pa.uint8()), "?", False)
