"""Cuts a stream of blocks into records, and remembers the line on which each begins."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from stream_gmm.columns.arrays import Bools, Ints
from stream_gmm.columns.compiled import compiled
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.lines import lines_in
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES
from stream_gmm.decoding.records import Cells, Table

MOST_RECORDS = 1 << 15
"""In one batch. It bounds the memory that a block of very short records takes."""


class Cut(NamedTuple):
    """What a format makes of a block of bytes."""

    records: Texts
    """Those that are whole."""
    lines: Ints
    """The line of the block on which each begins, from 0."""
    used_bytes: int
    used_lines: int
    """The rest of the block waits for the next."""


Cutter: TypeAlias = Callable[[bytes, bool], Cut]
"""It is also told whether the log ends with this block."""

Pick: TypeAlias = Callable[[int], slice]
"""Which of the next so many records to read. `slice` itself picks them all."""


@dataclass(frozen=True, eq=False)
class Chunk:
    log: str
    records: Texts
    row: Ints
    line: Ints

    def picked(self, pick: Pick) -> "Chunk":
        some = np.arange(len(self.row))[pick(len(self.row))]
        return Chunk(self.log, self.records.take(some), self.row[some], self.line[some])

    def places(self, at: Ints) -> list[str]:
        return [f"{self.log} line {line}" for line in self.line[at].tolist()]

    def raws(self, at: Ints) -> list[bytes]:
        return self.records.take(at).raw()

    def table(self, cells: Cells, delimiter: str = "") -> Table:
        origins = self.row, np.zeros_like(self.row), self.row
        return Table.of(cells, *origins, self.raws, places=self.places, delimiter=delimiter)


def chunks(
    log: str, blocks: Iterable[bytes], cutter: Cutter, row: int, line: int = 1
) -> Iterator[Chunk]:
    rest = b""
    for block in chain(blocks, [None]):
        data = rest + (b"\n" if block is None else block)
        cut = cutter(data, block is None)
        for start in range(0, len(cut.records), MOST_RECORDS):
            some = slice(start, start + MOST_RECORDS)
            records = cut.records.take(some)
            yield Chunk(log, records, row + np.arange(len(records)), line + cut.lines[some])
            row += len(records)
        line += cut.used_lines
        # Of an endless line, this keeps enough to show that it is too large.
        rest = data[cut.used_bytes : cut.used_bytes + 2 * MAX_RECORD_BYTES]


def cut_lines(data: bytes, final: bool) -> Cut:
    """Each line that is not blank is a record."""
    lines = lines_in(data)
    (numbers,) = has_more_than(lines, b" \t\r\xef\xbb\xbf").nonzero()
    return Cut(lines.take(numbers), numbers, data.rfind(b"\n") + 1, len(lines))


def has_more_than(lines: Texts, blanks: bytes) -> Bools:
    """Which lines have any byte other than these."""
    is_blank = np.zeros(256, np.bool_)
    is_blank[list(blanks)] = True
    return _has_more_than(lines.buffer, lines.starts, lines.ends, is_blank)


@compiled
def _has_more_than(data: bytes, starts: Ints, ends: Ints, is_blank: Bools) -> Bools:
    filled = np.empty(len(starts), np.bool_)
    for line in range(len(starts)):
        at = starts[line]
        while at < ends[line] and is_blank[data[at]]:
            at += 1
        filled[line] = at < ends[line]
    return filled
