"""A log in CSV or TSV. Arrow parses it; this keeps a bad row from taking others with it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.arrow import to_arrow, to_numpy, to_texts
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.lines import are_consecutive_lines, lines_in
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES, RejectReason
from stream_gmm.decoding.records import TOO_LARGE, Fault, Table
from stream_gmm.events.paths import is_path

from .chunks import Cut, Pick, chunks, has_more_than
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

    def take(self, rows: Ints) -> "_Rows":
        return _Rows({path: it.take(rows) for path, it in self.columns.items()}, {}, len(rows))


class CsvLog:
    has_header, is_dump = True, False

    def __init__(self, name: str, header: TableHeader, blocks: Iterator[bytes], row: int) -> None:
        self._names, self._mark = header.names, header.delimiter
        top = next(blocks).split(b"\n", header.lines)
        self._heading = top[header.lines - 1]
        body = chain(top[header.lines :], blocks)
        self._chunks = chunks(name, body, self._cut, row, header.lines + 1)
        mark = self._mark
        cell = f'(?:"(?:[^"]|"")*")?(?:[^"{mark}\\n][^{mark}\\n]*)?'
        self._whole_row = "^" + f"[{mark}]".join([cell] * len(self._names)) + "$"
        self._empty_row = b'""' + mark.encode() * (len(self._names) - 1)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

    def names(self) -> list[str]:
        return [name for name in self._names if is_path(name)]

    def tables(self, fields: Fields, pick: Pick = slice) -> Iterator[Table]:
        found = {path: find_column(self._names, path) for path in fields.outer}
        places = {path: str(place) for path, place in found.items() if place is not None}
        for chunk in (chunk.picked(pick) for chunk in self._chunks):
            if len(chunk.records):
                parsed, faults = self._parse(chunk.records, set(places.values()) or {"0"})
                columns = {path: to_texts(parsed[at].chunk(0)) for path, at in places.items()}
                yield chunk.table(fields.read(_Rows(columns, faults, len(parsed))), self._mark)

    def _parse(self, rows: Texts, read: set[str]) -> tuple[pa.Table, dict[int, Fault]]:
        """A row that is faulty has empty cells."""
        small = rows.lengths <= MAX_RECORD_BYTES
        if small.all() and (parsed := self._parse_if_whole(rows, read)):
            return parsed, {}
        problem = f"the row does not have {len(self._names)} cells with {self._mark!r} between them"
        records, faults = rows.raw(), {}
        for at in np.flatnonzero(~(small & _matching(rows, self._whole_row))).tolist():
            records[at] = self._empty_row
            faults[at] = (RejectReason.MALFORMED, problem) if small[at] else TOO_LARGE
        return self._read_csv(b"\n".join([*records, b""]), read), faults

    def _parse_if_whole(self, rows: Texts, read: set[str]) -> pa.Table | None:
        """Arrow refuses a row of another width, and lets an open quote swallow the next rows.

        So if it gives a row for each line, and the last has no open quote, all were whole.
        """
        last = rows.take(slice(-1, None))
        is_closed = b'"' not in last.raw_at(0) or _matching(last, self._whole_row)
        if is_closed and are_consecutive_lines(rows):
            with suppress(pa.ArrowInvalid):
                text = memoryview(rows.buffer)[rows.starts[0] : rows.ends[-1] + 1]
                if len(parsed := self._read_csv(text, read)) == len(rows):
                    return parsed
        return None

    def _read_csv(self, text: bytes | memoryview, read: set[str]) -> pa.Table:
        names = list(map(str, range(len(self._names))))
        types = dict.fromkeys(read, pa.large_binary())
        return arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=self._mark),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(read)),
        )

    def _cut(self, data: bytes, final: bool) -> Cut:
        lines = lines_in(data)
        ends, ready = self._join_quoted(lines, final) if b'"' in data else (lines.ends, len(lines))
        rows = Texts(data, lines.starts[:ready], ends[:ready])
        is_row = has_more_than(rows, f' \t"{self._mark}'.encode())
        # Files that were joined end to end have the header again.
        is_row[_equal_to(rows, self._heading)] = False
        (numbers,) = is_row.nonzero()
        if len(numbers) and _TOTAL.fullmatch(rows.raw_at(numbers[-1]).decode(errors="replace")):
            # A row of totals is a record only if others follow it.
            numbers, ready = numbers[:-1], numbers.item(-1)
        used = lines.ends.item(ready - 1) + 1 if ready else 0
        return Cut(rows.take(numbers), numbers, used, ready)

    def _join_quoted(self, lines: Texts, final: bool) -> tuple[Ints, int]:
        """A line that leaves a quote open takes in those after it, if they make a whole row.

        Give the lines' ends, with those that were taken in made empty, and the number of lines
        that need not wait for more.
        """
        ends = lines.ends.copy()
        open_quote = _matching(lines, f'(?:^|[{self._mark}])"(?:[^"]|"")*$')
        for first in np.flatnonzero(open_quote).tolist():
            if ends[first] == lines.starts[first]:
                continue
            reach = range(first, min(first + MAX_ROW_LINES, len(lines)))
            texts = (lines.raw_at(line).decode("latin-1") for line in reach)
            reader = csv.reader(texts, delimiter=self._mark, strict=True)
            with suppress(csv.Error):
                if len(next(reader)) == len(self._names):
                    after = first + reader.line_num
                    ends[first:after] = lines.ends[after - 1], *lines.starts[first + 1 : after]
                continue
            unfinished = not final and first + reader.line_num == len(lines)
            if unfinished and lines.ends[-1] - lines.starts[first] < MAX_RECORD_BYTES:
                return ends, first
        return ends, len(lines)


def _matching(rows: Texts, pattern: str) -> Bools:
    import pyarrow.compute as pc

    matches = pc.match_substring_regex(to_arrow(rows), pattern)
    return to_numpy(matches.cast(pa.uint8()), "?", False)


def _equal_to(rows: Texts, text: bytes) -> list[int]:
    alike = (rows.lengths == len(text)) & (rows.octets[rows.starts] == text[0])
    return [at for at in np.flatnonzero(alike).tolist() if rows.raw_at(at) == text]
