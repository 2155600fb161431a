"""Cuts a stream of blocks into records, and remembers the line on which each begins."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from stream_gmm.columns.arrays import Ints
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.json_scan import BLANKS
from stream_gmm.decoding.json_split import split_values
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES
from stream_gmm.decoding.records import TOO_LARGE, Column, Fault, Table
from stream_gmm.decoding.search import line_breaks
from stream_gmm.errors import StreamGMMError

_MOST_RECORDS = 1 << 15
"""In one frame. It bounds the memory that a block of very short records takes."""

Cut: TypeAlias = Callable[[Texts, bool], tuple[Texts, int]]
"""Given some lines, and whether the log ends with them: the records, and how many bytes are used.

The last line is unfinished, and empty at the end of the log.
"""


@dataclass(frozen=True, eq=False)
class Chunk:
    log: str
    records: Texts
    row: Ints
    first_line: int
    line_starts: Ints

    def places(self, at: Ints) -> list[str]:
        lines = self.line_starts.searchsorted(self.records.starts[at], side="right") - 1
        return [f"{self.log} line {line}" for line in (self.first_line + lines).tolist()]

    def raws(self, at: Ints) -> list[bytes]:
        return self.records.take(at).raw()

    def table(self, columns: dict[str, Column], faults: dict[int, Fault]) -> Table:
        partition = np.zeros_like(self.row)
        return Table(columns, faults, self.row, partition, self.row, self.raws, places=self.places)


def frames(log: str, blocks: Iterable[bytes], cut: Cut, row: int) -> Iterator[Chunk]:
    rest, line = b"", 1
    for block in chain(blocks, [None]):
        lines = split_lines(rest + (b"\n" if block is None else block))
        records, used = cut(lines, block is None)
        for start in range(0, len(records), _MOST_RECORDS):
            some = records.take(slice(start, start + _MOST_RECORDS))
            yield Chunk(log, some, row + np.arange(len(some)), line, lines.starts)
            row += len(some)
        line += int(lines.starts.searchsorted(used, side="right")) - 1
        # Of an endless line, keep only enough to show that it is too long.
        rest = lines.buffer[used : used + 2 * MAX_RECORD_BYTES]


def split_lines(data: bytes) -> Texts:
    breaks = line_breaks(np.frombuffer(data, np.uint8))
    return Texts(data, np.append(0, breaks + 1), np.append(breaks, len(data)))


def without_blanks(lines: Texts, blanks: bytes) -> Texts:
    """Leave out the lines that have only these bytes."""
    is_blank = np.zeros(256, np.bool_)
    is_blank[[*blanks, ord("\n")]] = True
    octets = lines.octets
    doubtful = np.flatnonzero(is_blank[octets[lines.starts]])
    for step in (1, 2):
        ahead = np.minimum(lines.starts[doubtful] + step, lines.ends[doubtful])
        doubtful = doubtful[is_blank[octets[ahead]]]
    empty = doubtful[[not line.strip(blanks) for line in lines.take(doubtful).raw()]]
    return lines.take(np.delete(np.arange(len(lines)), empty)) if len(empty) else lines


def cut_lines(lines: Texts, final: bool) -> tuple[Texts, int]:
    """Each line that is not blank is a record."""
    return without_blanks(lines.take(slice(-1)), BLANKS), int(lines.starts[-1])


def cut_values(lines: Texts, final: bool) -> tuple[Texts, int]:
    """Each JSON value is a record, in a list or not, however many lines it takes."""
    values, _ = split_values(Texts.of_bytes([lines.buffer]))
    if final or not len(values) or values.ends[-1] < len(lines.buffer):
        return values, len(lines.buffer)
    if values.lengths[-1] > MAX_RECORD_BYTES:
        raise StreamGMMError(f"{TOO_LARGE[1]}, or never ends. Write each event on its own line.")
    return values.take(slice(-1)), int(values.starts[-1])
