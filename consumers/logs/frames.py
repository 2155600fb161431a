"""Cuts a stream of blocks into records, and remembers the line on which each begins."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, repeat
from typing import TypeAlias

import numpy as np

from stream_gmm.columns.arrays import Ints
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES
from stream_gmm.decoding.records import Cells, Table

MOST_RECORDS = 1 << 15
"""In one batch. It bounds the memory that a block of very short records takes."""

Cut: TypeAlias = Callable[[bytes, bool], tuple[list[bytes], Ints, bytes]]
"""Given some bytes, and whether the log ends with them: the whole records, the line on which each
begins, and the bytes left over, with the line on which those begin as one more number."""

Pick: TypeAlias = Callable[[int], slice]
"""Which of the next so many records to read. `slice` itself picks them all."""


@dataclass(frozen=True, eq=False)
class Chunk:
    log: str
    records: list[bytes]
    row: Ints
    line: Ints

    def picked(self, pick: Pick) -> "Chunk":
        some = pick(len(self.records))
        return Chunk(self.log, self.records[some], self.row[some], self.line[some])

    def places(self, at: Ints) -> list[str]:
        return [f"{self.log} line {line}" for line in self.line[at].tolist()]

    def raws(self, at: Ints) -> list[bytes]:
        return [self.records[i] for i in at.tolist()]

    def table(self, cells: Cells, delimiter: str = "") -> Table:
        origins = self.row, np.zeros_like(self.row), self.row
        return Table.of(cells, *origins, self.raws, places=self.places, delimiter=delimiter)


def chunks(log: str, blocks: Iterable[bytes], cut: Cut, row: int, line: int = 1) -> Iterator[Chunk]:
    rest = b""
    for block in chain(blocks, [None]):
        records, lines, rest = cut(rest + (b"\n" if block is None else block), block is None)
        for start in range(0, len(records), MOST_RECORDS):
            some = records[start : start + MOST_RECORDS]
            yield Chunk(log, some, row + np.arange(len(some)), line + lines[start:][: len(some)])
            row += len(some)
        line += int(lines[-1])
        rest = rest[: 2 * MAX_RECORD_BYTES]  # Enough of an endless line to show that it is one.


def cut_lines(data: bytes, final: bool) -> tuple[list[bytes], Ints, bytes]:
    """Each line that is not blank is a record."""
    *lines, rest = data.split(b"\n")
    return *without_blanks(lines, b" \t\r\xef\xbb\xbf"), rest


def without_blanks(lines: list[bytes], blanks: bytes) -> tuple[list[bytes], Ints]:
    """The lines that have more than these bytes; and their numbers, then the count of all lines."""
    filled = list(map(bytes.lstrip, lines, repeat(blanks)))
    if all(filled):
        return lines, np.arange(len(lines) + 1)
    return list(compress(lines, filled)), np.flatnonzero([*map(bool, filled), True])
