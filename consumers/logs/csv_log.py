"""A log in CSV or TSV. Arrow parses it; this keeps a bad row from taking others with it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.columns.compiled import compiled
from stream_gmm.columns.texts import Octets, Texts
from stream_gmm.decoding.arrow import to_arrow, to_numpy, to_texts
from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.json_scan import QUOTE
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES, RejectReason
from stream_gmm.decoding.records import TOO_LARGE, Column, Fault, Table
from stream_gmm.events.paths import is_path

from .frames import frames, without_blanks
from .header import TableHeader, find_column

MAX_ROW_LINES = 100

_Cells: TypeAlias = dict[int | None, Texts]
"""By place in the row."""


class CsvLog:
    has_header = True

    def __init__(self, name: str, header: TableHeader, blocks: Iterator[bytes], row: int) -> None:
        self._header = header
        self._lines_above, self._heading = header.line + 1, b""
        self._frames = frames(name, blocks, self._cut, row)
        mark, quoted = f"[{header.delimiter}]", '"(?:[^"]|"")*'
        plain = f'(?:[^"{header.delimiter}\\n][^{header.delimiter}\\n]*)?'
        cell = f'(?:{quoted}")?{plain}'
        self._whole_row = mark.join([cell] * len(header.names))
        self._open_quote = f"(?:{cell}{mark})*{quoted}"
        # Arrow allows text after a closing quote, but across lines that is a sign of a torn row.
        strict = mark.join([f'(?:{quoted}"|{plain})'] * len(header.names))
        self._spread_row = re.compile(f"{strict}(?=\\n)".encode())

    def names(self) -> list[str]:
        return [name for name in self._header.names if is_path(name)]

    def tables(self, fields: Fields) -> Iterator[Table]:
        found = {path: find_column(self._header.names, path) for path in fields.paths}
        read = sorted({place for place in found.values() if place is not None})
        for frame in self._frames:
            cells, faults = self._parse(frame.records, read)
            absent = Texts.absent(len(frame.records))
            columns: dict[str, Column] = {p: cells.get(at, absent) for p, at in found.items()}
            yield replace(frame.table(columns, faults), delimiter=self._header.delimiter)

    def _cut(self, lines: Texts, final: bool) -> tuple[Texts, int]:
        rows, used = lines.take(slice(self._lines_above, -1)), int(lines.starts[-1])
        if 0 < self._lines_above < len(lines):
            self._heading = lines.raw_at(self._lines_above - 1)
        self._lines_above = max(0, self._lines_above - (len(lines) - 1))
        if b'"' in lines.buffer:
            rows, used = self._join_quoted(rows, used, final)
        rows = without_blanks(rows, f' \t"{self._header.delimiter}'.encode())
        # Files that were joined end to end have the header again.
        alike = np.flatnonzero(rows.lengths == len(self._heading))
        again = alike[rows.take(alike).keys == Texts.of_bytes([self._heading]).keys]
        return rows.take(np.delete(np.arange(len(rows)), again)), used

    def _join_quoted(self, lines: Texts, used: int, final: bool) -> tuple[Texts, int]:
        """A line that leaves a quote open takes in those after it, if they make a whole row."""
        ends, kept = lines.ends.copy(), np.ones(len(lines), np.bool_)
        mark = ord(self._header.delimiter)
        doubtful = np.flatnonzero(_may_end_open(lines.octets, lines.starts, lines.ends, mark))
        for first in doubtful[_matching(lines.take(doubtful), self._open_quote)].tolist():
            if not kept[first]:
                continue
            start, reach = lines.starts[first], lines.ends[first : first + MAX_ROW_LINES]
            if row := self._spread_row.match(lines.buffer, start, reach[-1] + 1):
                ends[first] = row.end()
                kept[first + 1 : first + 1 + reach.searchsorted(row.end())] = False
            elif not final and len(reach) < MAX_ROW_LINES and used - start < MAX_RECORD_BYTES:
                kept[first:], used = False, int(start)
        return Texts(lines.buffer, lines.starts[kept], ends[kept]), used

    def _parse(self, rows: Texts, read: list[int]) -> tuple[_Cells, dict[int, Fault]]:
        fit = rows.lengths <= MAX_RECORD_BYTES
        if fit.all() and (cells := self._cells(rows, read)):
            return cells, {}
        sound = fit & self._whole(rows)
        at, absent = np.flatnonzero(sound), Texts.absent(len(rows))
        cells = {k: absent.put(at, each) for k, each in self._cells(rows.take(at), read).items()}
        wrong = (
            RejectReason.MALFORMED,
            f"the row does not have {len(self._header.names)} whole cells",
        )
        return cells, {i: wrong if fit[i] else TOO_LARGE for i in np.flatnonzero(~sound).tolist()}

    def _whole(self, rows: Texts) -> Bools:
        if b'"' in rows.buffer:
            return _matching(rows, self._whole_row)
        marks = np.flatnonzero(rows.octets == ord(self._header.delimiter))
        cells = marks.searchsorted(rows.ends) - marks.searchsorted(rows.starts) + 1
        return np.asarray(cells == len(self._header.names))

    def _cells(self, rows: Texts, read: list[int]) -> _Cells:
        """The columns at these places, or none unless every row is whole."""
        # An open quote shows by swallowing the next row, but the last has none to swallow.
        if not len(rows) or _matching(rows.take(slice(-1, None)), self._open_quote).any():
            return {}
        data = Texts(rows.buffer, rows.starts, rows.ends + 1).packed().buffer
        names = list(map(str, range(len(self._header.names))))
        chosen = [names[place] for place in read or [0]]
        try:
            parsed = csv.read_csv(
                pa.py_buffer(data),
                csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                csv.ParseOptions(delimiter=self._header.delimiter),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(chosen, pa.large_binary()), include_columns=chosen
                ),
            )
        except pa.ArrowInvalid:
            return {}
        if len(parsed) != len(rows):
            return {}
        return {int(name): to_texts(parsed[name].chunk(0)) for name in chosen}


@compiled
def _may_end_open(data: Octets, starts: Ints, ends: Ints, mark: int) -> Bools:
    """Whether a line's last quote that is not one of a pair stands where it could open a cell."""
    doubtful = np.zeros(len(starts), np.bool_)
    for line in range(len(starts)):
        at, unpaired = ends[line] - 1, False
        while at >= starts[line] and (data[at] == QUOTE or not unpaired):
            unpaired ^= data[at] == QUOTE
            at -= 1
        doubtful[line] = unpaired and (at < starts[line] or data[at] == mark)
    return doubtful


def _matching(rows: Texts, pattern: str) -> Bools:
    matches = pc.match_substring_regex(to_arrow(rows), f"^{pattern}$")
    return to_numpy(matches.cast(pa.uint8()), "?", False)
