"""Reads times. Every form goes through whole microseconds, so that equal times are equal floats.

A written time is slow to read, and every cell of a log has another. So the time of day is taken
out of each cell as a number, and what is left, its *stem*, is read once for all cells that have it.
The stem of 2026-03-01T19:04:11Z is 2026-03-01T00:00:00Z.
"""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..columns.arrays import Bools, Floats, Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from ..events.durations import HOUR, MINUTE
from .dates import MICROS, micros_of
from .numbers import AMBIGUOUS, Numbers, number, numbers, plain_numbers, symbol_in
from .records import Column

_EARLIEST, _LATEST = -62_135_596_800e6, 253_402_300_799.5e6
"""The years 1 to 9999, which Python's datetime can hold."""
_LONGEST = 80
_KEPT_BYTES = 3 * _LONGEST + 1
"""Enough to show that a cell is too long, even if its digits are full-width."""
_ZERO, _NINE, _COLON, _PLUS, _MINUS, _POINT, _COMMA, _SPACE, _T, _M = b"09:+-., TM"
_NO_STEM = -1


def times(column: Column, date_order: str = "auto") -> Numbers:
    """Give seconds since the epoch. No zone means UTC.

    >>> cells = Texts.of(["1970-01-02T01:00+01:00", "86400", "2 Jan 1970", "01/02/1970"])
    >>> times(cells).values.tolist()
    [86400.0, 86400.0, 86400.0, nan]
    """
    if isinstance(column, Texts):
        values, _ = plain_numbers(column)
        text, starts, ends, codes = _split(column.buffer, column.starts, column.ends, values)
        stems = Texts(text.tobytes(), starts, ends).map(partial(_stem, date_order), np.float64)
    else:
        values = _typed(column) if column.dtype.kind == "M" else _epochs(numbers(column).values)
        stems, codes = np.empty(0), np.full(len(values), _NO_STEM)
    return Numbers(values, _to_seconds(values, stems, codes))


def _typed(stamps: Any) -> Any:
    """In floats, since a corrupt count of seconds may overflow as microseconds."""
    unit, counts = np.datetime_data(stamps.dtype)[0], stamps.view(np.int64)
    micros = counts // 1000 if unit == "ns" else counts * {"s": 1e6, "ms": 1e3, "us": 1}[unit]
    return np.where(np.isnat(stamps), np.nan, micros)


def _stem(date_order: str, cell: bytes) -> float:
    """A date that starts with its year is the same in any order, so it is remembered once."""
    return _micros_in(cell, "auto" if cell[:4].isdigit() else date_order)


@lru_cache(maxsize=1 << 14)
def _micros_in(cell: bytes, date_order: str) -> float:
    text = cell[: _LONGEST + 1].decode(errors="replace").strip().lower()
    is_epoch = text.replace(".", "", 1).isdecimal() and not _could_be_a_date(float(text))
    micros = math.nan if is_epoch or len(cell) > _LONGEST else micros_of(text, date_order)
    if math.isnan(micros) and not symbol_in(cell):
        return _epoch(number(cell, ","))
    return micros


@compiled
def _could_be_a_date(digits: float) -> bool:
    """Digits alone, such as 20260301 or 202603011904, are an epoch unless they are of our era."""
    scale = 1.0 if digits < 1e10 else 1e4 if digits < 1e13 else 1e6
    return 19700101 * scale <= digits < 21030101 * scale


@compiled
def _epoch(count: float) -> float:
    """In microseconds. An epoch's unit is the one that puts it before the year 5138."""
    size = abs(count)
    unit = 1e6 if size < 1e11 else 1e3 if size < 1e14 else 1.0 if size < 1e17 else 1e-3
    return float(np.rint(count * unit))


@compiled
def _epochs(counts: Floats) -> Floats:
    for row in range(len(counts)):
        counts[row] = _epoch(counts[row])
    return counts


@compiled
def _to_seconds(values: Floats, stems: Floats, codes: Ints) -> Bools:
    """Add their stems to these microseconds, and make them seconds. Say which are ambiguous."""
    ambiguous = np.empty(len(values), np.bool_)
    for row, code in enumerate(codes):
        micros = values[row] if code == _NO_STEM else values[row] + stems[code]
        values[row] = micros / MICROS if _EARLIEST <= micros <= _LATEST else np.nan
        ambiguous[row] = micros == AMBIGUOUS
    return ambiguous


@compiled
def _split(
    data: bytes, starts: Ints, ends: Ints, values: Floats
) -> tuple[Octets, Ints, Ints, Ints]:
    """Turn the cells' plain numbers into microseconds: an epoch, or else the time past the stem.

    Give the stems' text, starts and ends, with none twice in a row, and each cell's stem by number.
    """
    size = 0
    for row in range(len(starts)):
        size += min(ends[row] - starts[row], _KEPT_BYTES)
    text, bounds = np.empty(size, np.uint8), np.zeros(len(starts) + 1, np.int64)
    codes, stems = np.empty(len(starts), np.int64), 0
    for row in range(len(starts)):
        length = min(ends[row] - starts[row], _KEPT_BYTES)
        if not length or not (math.isnan(values[row]) or _could_be_a_date(values[row])):
            values[row], codes[row] = _epoch(values[row]), _NO_STEM
            continue
        source, new, last = np.uint64(starts[row]), bounds[stems], bounds[max(stems - 1, 0)]
        for at in range(np.uint64(length)):
            text[np.uint64(new) + at] = data[source + at]
        values[row] = _take_time_of_day(text, new, new + length)
        differs = new - last != length
        for at in range(np.uint64(0 if differs else length)):
            differs |= text[np.uint64(new) + at] != text[np.uint64(last) + at]
        if differs:
            stems += 1
            bounds[stems] = new + length
        codes[row] = stems - 1
    return text[: bounds[stems]], bounds[:stems], bounds[1 : stems + 1], codes


@compiled
def _take_time_of_day(text: Octets, start: int, end: int) -> int:
    """Write zeros over the digits of a time that are sure to add, and give their microseconds."""
    colon = start + 3
    while colon < end and text[colon] != _COLON:
        colon += 1
    if colon >= end or text[colon - 2] in (_PLUS, _MINUS) or text[colon - 3] in (_PLUS, _MINUS):
        return 0  # If there is a colon, it is the zone's.
    may_say_noon = False
    for later in range(np.uint64(colon + 1), np.uint64(end)):
        may_say_noon |= text[later] & ~_SPACE == _M
        if not _SPACE < text[later - np.uint64(1)] < 128 and _ZERO <= text[later] <= _NINE:
            return 0  # A second time follows.
    micros, at, unit = 0, colon, MINUTE * MICROS
    while unit >= MICROS and at + 2 < end and text[at] == _COLON and _below(60, text, at + 1):
        micros += _take_two_digits(text, at + 1) * unit
        at, unit = at + 3, unit // MINUTE
    if unit < MICROS and at < end and text[at] in (_POINT, _COMMA):
        unit = MICROS // 10
        while (at := at + 1) < end and _ZERO <= text[at] <= _NINE:
            micros += (text[at] & 15) * unit
            text[at], unit = _ZERO, unit // 10
    if not may_say_noon and text[colon - 3] in (_T, _SPACE) and _below(24, text, colon - 2):
        micros += _take_two_digits(text, colon - 2) * HOUR * MICROS
    return micros


@compiled
def _below(limit: int, text: Octets, at: int) -> bool:
    """Whether there are two digits here, of a number below the limit."""
    tens, ones = np.int64(text[at]) - _ZERO, np.int64(text[at + 1]) - _ZERO
    return bool(0 <= tens <= 9 and 0 <= ones <= 9 and 10 * tens + ones < limit)


@compiled
def _take_two_digits(text: Octets, at: int) -> int:
    value = 10 * (text[at] & 15) + (text[at + 1] & 15)
    text[at] = text[at + 1] = _ZERO
    return int(value)
