"""Finds the lines of a block of bytes, and hands them to a library one at a time."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..columns.arrays import Ints
from ..columns.compiled import compiled
from ..columns.texts import Texts

NEWLINE = ord("\n")


def lines_in(block: bytes) -> Texts:
    r"""The lines that end in this block, without their line breaks.

    >>> list(lines_in(b"one\n\nthree\nfo"))
    ['one', '', 'three']
    """
    ends = places_of(block, NEWLINE)
    return Texts(block, np.append(0, ends + 1)[:-1], ends)


def are_consecutive_lines(records: Texts) -> bool:
    """Whether each record is one line, and the next record is the next line."""
    return len(records) > 0 and _are_consecutive(records.buffer, records.starts, records.ends)


def one_by_one(records: Texts) -> Iterator[bytes]:
    """The bytes of each record, perhaps with a line break after them. It is quicker than `raw`."""
    if not are_consecutive_lines(records):
        return iter(records.raw())
    lines = BytesIO(records.buffer)
    lines.seek(records.starts.item(0))
    return islice(lines, len(records))


@compiled
def places_of(data: bytes, byte: int) -> Ints:
    """Where the data has this byte. It takes 64 bytes at a time, to use vector instructions."""
    places, found = np.empty(_count(data, byte, 0, len(data)), np.int64), 0
    whole = len(data) // 64 * 64
    for start in range(0, whole, 64):
        matches = np.uint64(0)
        for bit in range(np.uint64(64)):
            matches |= np.uint64(data[np.uint64(start) + bit] == np.uint8(byte)) << np.uint64(bit)
        while matches:
            places[found] = start + np.int64(trailing_zeros(matches))
            matches &= matches - np.uint64(1)
            found += 1
    for at in range(whole, len(data)):
        if data[at] == byte:
            places[found] = at
            found += 1
    return places


@compiled
def _count(data: bytes, byte: int, start: int, end: int) -> int:
    count = np.uint32(0)
    for at in range(np.uint64(start), np.uint64(end)):
        count = np.uint32(count + np.uint32(data[at] == np.uint8(byte)))
    return int(count)


@compiled
def _are_consecutive(data: bytes, starts: Ints, ends: Ints) -> bool:
    for row in range(len(starts)):
        if ends[row] >= len(data) or data[ends[row]] != NEWLINE:
            return False
        if row and starts[row] != ends[row - 1] + 1:
            return False
    return _count(data, NEWLINE, starts[0], ends[-1]) == len(starts) - 1
