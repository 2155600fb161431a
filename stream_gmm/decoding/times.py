"""Reads times. Every form goes through whole microseconds, so that equal times are equal floats."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from ..events.durations import HOUR, MINUTE
from .numbers import AMBIGUOUS, Numbers, number, numbers, plain_numbers, symbol_in
from .records import Column
from .spellings import floats_by

_MICROS = 1_000_000
_EARLIEST, _LATEST = -62_135_596_800e6, 253_402_300_799.5e6
"""The years 1 to 9999, which Python's datetime can hold."""
_LONGEST = 80
_LONGEST_IN_FULL_WIDTH = 3 * _LONGEST
"""In bytes. No longer cell is a time."""
_ZERO, _FIVE, _NINE, _COLON, _PLUS, _MINUS, _POINT, _COMMA = b"059:+-.,"

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES = {
    "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cdt": -5, "est": -5, "edt": -4, "z": 0, "utc": 0,
    "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "sgt": 8,
    "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11,
}  # fmt: skip
"""Hours ahead of UTC. CST, IST and BST are left out, as each names several zones."""
_WRITTEN = re.compile(
    r"""(?: (?:mon|tue|wed|thu|fri|sat|sun) [a-z]* ,? \s )?
    (?P<date> (?: \d{4} | \d\d? | [a-z]+ ) (?: [-/.] | \.?\s+ ) (?: \d\d? | [a-z]+\.? )
        (?: [-/.,] | [.,]?\s+ ) (?: \d{4} | \d\d? ) | \d{8} )
    (?: [t\s] 00:00 [0:.]* z? (?=\s\d) )?   # a date that was saved with a time, then joined to one
    (?: (?: t | ,? \s+ | (?<=^\d{8}) (?=\d{4}) ) (?P<hour> [01]\d | 2[0-4] | \d(?!\d) )
        (?: (?P<colon>:?) (?P<minute>[0-5]\d)
            (?: (?P=colon) (?P<second>[0-5]\d|60) (?: [.,] (?P<fraction>\d+) )? )? )?
        \s* (?P<noon>[ap]m)? )?
    \s* (?P<zone>[a-z]{1,4})?
    (?: (?P<sign>[-+]) (?P<zone_hour> [01]\d | 2[0-3] | \d ) (?: :? (?P<zone_minute>[0-5]\d) )?
        (?: \s[a-z]+ | \[ [\w/+-]+ \] )? )?""",
    re.VERBOSE,
)


def times(column: Column, date_order: str = "auto") -> Numbers:
    """Give seconds since the epoch. No zone means UTC.

    >>> cells = Texts.of(["1970-01-02T01:00+01:00", "86400", "2 Jan 1970", "01/02/1970"])
    >>> times(cells).values.tolist()
    [86400.0, 86400.0, 86400.0, nan]
    """
    if not isinstance(column, Texts):
        micros = _typed(column) if column.dtype.kind == "M" else _epochs(numbers(column).values)
        return Numbers.of(_seconds(micros))
    micros, _ = plain_numbers(column)
    # Cells of one hour differ only in their minutes and seconds, so each hour is read once.
    text, spans, codes = _hours_of(column.buffer, column.starts, column.ends, micros)
    if len(text):
        hours = Texts(text.tobytes(), spans[:-1], spans[1:])
        _add_hours(micros, floats_by(partial(_moment, date_order), hours), codes)
    return Numbers.of(_seconds(micros))


def _typed(stamps: Any) -> Any:
    """In floats, since a corrupt count of seconds may overflow as microseconds."""
    unit, counts = np.datetime_data(stamps.dtype)[0], stamps.view(np.int64)
    micros = counts // 1000 if unit == "ns" else counts * {"s": 1e6, "ms": 1e3, "us": 1}[unit]
    return np.where(np.isnat(stamps), np.nan, micros)


def _moment(date_order: str, cell: bytes) -> float:
    """In microseconds. A date that starts with its year is the same in any order."""
    return _read_moment(cell, "auto" if cell[:4].isdigit() else date_order)


@lru_cache(maxsize=1 << 14)
def _read_moment(cell: bytes, date_order: str) -> float:
    text = cell[: _LONGEST + 1].decode(errors="replace").strip().lower()
    match = _WRITTEN.fullmatch(text) if len(cell) <= _LONGEST else None
    micros = _written(match, date_order) if match else math.nan
    if text.replace(".", "", 1).isdecimal():
        micros = micros if _could_be_a_date(float(text)) else math.nan
    if math.isnan(micros) and not symbol_in(cell):
        return _epoch(number(cell, ","))
    return micros


def _written(match: re.Match[str], date_order: str) -> float:
    date, hour, _, minute, second, fraction, noon, _, sign, zone_hour, zone_minute = match.groups(
        "0"
    )
    hours, ahead = int(hour), _ZONES.get(match["zone"] or "utc", math.nan) * HOUR
    if match["noon"]:
        if hours > 12:
            return math.nan
        hours = hours % 12 + 12 * (noon == "pm")
    if match["sign"]:
        if ahead:
            return math.nan  # As in EST-5, where it is not clear which is meant.
        ahead = int(sign + zone_hour) * HOUR + int(sign + zone_minute) * MINUTE
    clock = hours * HOUR + int(minute) * MINUTE + int(second) - ahead
    return (_midnight(date, date_order) + clock) * _MICROS + int(fraction[:6].ljust(6, "0"))


@lru_cache(maxsize=1 << 14)
def _midnight(date: str, date_order: str) -> float:
    """Try each order that the parts could be in. The date is ambiguous if two give real days."""
    parts = [date[:4], date[4:6], date[6:]] if date.isdecimal() else re.findall(r"\w+", date)
    names = [part.isalpha() for part in parts]
    if len(parts[0]) == 4 and not names[0]:
        orders = ["ymd"]
    elif any(names) or "." in date:
        orders = ["mdy" if names[0] else "dmy"]
    else:
        orders = {"day-first": ["dmy"], "month-first": ["mdy"]}.get(date_order, ["dmy", "mdy"])
    days = set()
    for order in orders:
        with suppress(ValueError):
            year, month, day = (parts[order.index(part)] for part in "ymd")
            year_number = datetime.strptime(year, "%y").year if len(year) < 4 else int(year)
            month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
            days.add(datetime(year_number, month_number, int(day), tzinfo=UTC).timestamp())
    return AMBIGUOUS if len(days) > 1 else max(days, default=math.nan)


@compiled
def _could_be_a_date(count: float) -> bool:
    """Digits alone, such as 20260301 or 202603011904, are an epoch unless they are of our era."""
    first, last = 19700101.0, 21030101.0
    return (
        first <= count < last
        or first * 1e4 <= count < last * 1e4
        or (first * 1e6 <= count < last * 1e6)
    )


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
def _seconds(micros: Floats) -> Floats:
    for row, count in enumerate(micros):
        is_held = _EARLIEST <= count <= _LATEST or count == AMBIGUOUS
        micros[row] = count / _MICROS if is_held else np.nan
    return micros


@compiled
def _hours_of(data: bytes, starts: Ints, ends: Ints, micros: Floats) -> tuple[Octets, Ints, Ints]:
    """Turn the plain numbers in `micros` into epochs, and split the other cells at their hour.

    For those, `micros` gets the time past the hour. Give the text of the hours, with no hour twice
    in a row; the bounds of each in that text; and each cell's hour, or -1 if it has none.
    """
    size = 0
    for row in range(len(starts)):
        size += min(ends[row] - starts[row], _LONGEST_IN_FULL_WIDTH + 1)
    text, bounds = np.empty(size, np.uint8), np.zeros(len(starts) + 1, np.int64)
    codes, hours = np.empty(len(starts), np.int64), 0
    for row in range(len(starts)):
        length = min(ends[row] - starts[row], _LONGEST_IN_FULL_WIDTH + 1)
        if not length or not (math.isnan(micros[row]) or _could_be_a_date(micros[row])):
            micros[row], codes[row] = _epoch(micros[row]), -1
            continue
        source, new, last = np.uint64(starts[row]), bounds[hours], bounds[max(hours - 1, 0)]
        for at in range(np.uint64(length)):
            text[np.uint64(new) + at] = data[source + at]
        micros[row] = _take_minutes(text, new, new + length)
        differs = new - last != length
        for at in range(np.uint64(0 if differs else length)):
            differs |= text[np.uint64(new) + at] != text[np.uint64(last) + at]
        if differs:
            hours += 1
            bounds[hours] = new + length
        codes[row] = hours - 1
    return text[: bounds[hours]], bounds[: hours + 1], codes


@compiled
def _add_hours(micros: Floats, hours: Floats, codes: Ints) -> None:
    for row, code in enumerate(codes):
        if code >= 0:
            micros[row] += hours[code]


@compiled
def _take_minutes(text: Octets, start: int, end: int) -> int:
    """Give how many microseconds a time is past the hour, and write zeros over those digits."""
    micros, at, unit = 0, start + 3, MINUTE * _MICROS
    while at < end and text[at] != _COLON:
        at += 1
    if at >= end or text[at - 2] in (_PLUS, _MINUS) or text[at - 3] in (_PLUS, _MINUS):
        return 0  # If there is a colon, it is the zone's.
    while unit >= _MICROS and at + 2 < end and text[at] == _COLON:
        if not (_ZERO <= text[at + 1] <= _FIVE and _ZERO <= text[at + 2] <= _NINE):
            break
        micros += (10 * (text[at + 1] & 15) + (text[at + 2] & 15)) * unit
        text[at + 1] = text[at + 2] = _ZERO
        at, unit = at + 3, unit // MINUTE
    if unit < _MICROS and at < end and text[at] in (_POINT, _COMMA):
        unit = _MICROS // 10
        while (at := at + 1) < end and _ZERO <= text[at] <= _NINE:
            micros += (text[at] & 15) * unit
            text[at], unit = _ZERO, unit // 10
    return micros
