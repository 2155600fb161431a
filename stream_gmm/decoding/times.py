"""Reads times. Every form goes through whole microseconds, so that equal times are equal floats."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from ..columns.arrays import Floats, Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from ..events.durations import HOUR, MINUTE
from .numbers import AMBIGUOUS, Numbers, number, numbers, plain_numbers, symbol_in
from .records import Column
from .spellings import FEW, floats_by

_MICROS = 1_000_000
_EARLIEST, _LATEST = -62_135_596_800e6, 253_402_300_799.5e6
"""The years 1 to 9999, which Python's datetime can hold."""
_LONGEST = 80
_ZERO, _FIVE, _NINE, _COLON, _PLUS, _MINUS, _POINT, _COMMA = b"059:+-.,"

# An epoch's unit is the one that puts it before the year 5138.
_UNIT_BOUNDS = np.array([1e11, 1e14, 1e17])
_MICROS_IN_UNIT = np.array([1e6, 1e3, 1, 1e-3])
# Digits alone, such as 20260301 or 202603011904, are an epoch unless they are a date of our era.
_DATE_BOUNDS = np.outer([1, 1e4, 1e6], [19700101, 21030101]).ravel()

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

    def rule(cell: bytes) -> float:
        return _moment(cell, date_order)

    if not isinstance(column, Texts):
        micros = _typed(column) if column.dtype.kind == "M" else _epochs(numbers(column).values)
    elif len(column) <= FEW:
        micros = floats_by(rule, column)
    else:
        micros = _epochs(plain := plain_numbers(column))
        written = np.isnan(plain) | (_DATE_BOUNDS.searchsorted(plain, "right") % 2 == 1)
        cells = column.take(written).packed()
        octets = cells.octets.copy()
        past_the_hour = _take_minutes(octets, cells.starts, cells.ends)
        hours = Texts(octets.tobytes(), cells.starts, cells.ends)
        micros[written] = floats_by(rule, hours) + past_the_hour
    return Numbers.of(_seconds(micros))


def _typed(stamps: Any) -> Any:
    """In floats, since a corrupt count of seconds may overflow as microseconds."""
    unit, counts = np.datetime_data(stamps.dtype)[0], stamps.view(np.int64)
    micros = counts // 1000 if unit == "ns" else counts * {"s": 1e6, "ms": 1e3, "us": 1}[unit]
    return np.where(np.isnat(stamps), np.nan, micros)


def _epochs(counts: Any) -> Any:
    return np.rint(counts * _MICROS_IN_UNIT[_UNIT_BOUNDS.searchsorted(abs(counts), "right")])


def _moment(cell: bytes, date_order: str) -> float:
    """In microseconds."""
    text = cell[: _LONGEST + 1].decode(errors="replace").strip().lower()
    match = _WRITTEN.fullmatch(text) if len(cell) <= _LONGEST else None
    micros = _written(match, date_order) if match else math.nan
    if text.replace(".", "", 1).isdecimal():
        micros = micros if _DATE_BOUNDS.searchsorted(float(text), "right") % 2 else math.nan
    if math.isnan(micros) and not symbol_in(cell):
        return float(_epochs(number(cell, ",")))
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
def _seconds(micros: Floats) -> Floats:
    held = ((micros >= _EARLIEST) & (micros <= _LATEST)) | (micros == AMBIGUOUS)
    return np.where(held, micros / _MICROS, np.nan)


@compiled
def _take_minutes(data: Octets, starts: Ints, ends: Ints) -> Ints:
    """A shortcut: take out of each cell how far it is past the hour, so that few cells differ."""
    micros = np.zeros(len(starts), np.int64)
    for cell in range(len(starts)):
        at, end, unit = starts[cell] + 3, ends[cell], MINUTE * _MICROS
        while at < end and data[at] != _COLON:
            at += 1
        if at >= end or data[at - 2] in (_PLUS, _MINUS) or data[at - 3] in (_PLUS, _MINUS):
            continue  # If there is a colon, it is the zone's.
        while unit >= _MICROS and at + 2 < end and data[at] == _COLON:
            if not (_ZERO <= data[at + 1] <= _FIVE and _ZERO <= data[at + 2] <= _NINE):
                break
            micros[cell] += (10 * (data[at + 1] & 15) + (data[at + 2] & 15)) * unit
            data[at + 1] = data[at + 2] = _ZERO
            at, unit = at + 3, unit // MINUTE
        if unit < _MICROS and at < end and data[at] in (_POINT, _COMMA):
            unit = _MICROS // 10
            while (at := at + 1) < end and _ZERO <= data[at] <= _NINE:
                micros[cell] += (data[at] & 15) * unit
                data[at], unit = _ZERO, unit // 10
    return micros
