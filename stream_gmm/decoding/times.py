"""Reads times. Every form goes through whole microseconds, so that equal times are equal floats."""

import numpy as np

from ..columns.arrays import Bools, Floats, Ints
from ..columns.texts import Octets, Texts
from .numbers import Numbers, numbers
from .records import Column
from .shapes import by_format
from .time_formats import TimeFormat, format_of

_EARLIEST, _LATEST = -62_135_596_800e6, 253_402_300_799.5e6
"""The years 1 to 9999, which Python's datetime can hold."""
_MONTH_STARTS = np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)

# An epoch's unit is the one that puts it before the year 5138.
_UNIT_BOUNDS = np.array([1e11, 1e14, 1e17])
_MICROSECONDS_IN_UNIT = np.array([1e6, 1e3, 1, 1e-3])


def times(column: Column, date_order: str = "auto") -> Numbers:
    """Give seconds since the epoch. No zone means UTC.

    >>> cells = Texts.of(["1970-01-02T01:00+01:00", "86400", "2 Jan 1970", "01/02/1970"])
    >>> times(cells).values.tolist()
    [86400.0, 86400.0, 86400.0, nan]
    """
    ambiguous = np.zeros(len(column), np.bool_)
    if isinstance(column, Texts):
        micros, dated = np.full(len(column), np.nan), np.zeros(len(column), np.bool_)
        for format, rows, matrix in by_format(column, format_of):
            micros[rows], ambiguous[rows] = _dates(format, matrix, date_order)
            dated[rows] = True
            if matrix[0].tobytes().strip().replace(b".", b"", 1).isdigit():
                # Digits alone, such as 20260301, are an epoch unless they are a date of our era.
                dated[rows] = (micros[rows] > 0) & (micros[rows] < 4.2e15)
        if not dated.all():
            rest = np.flatnonzero(~dated)
            micros[rest] = _epochs(numbers(column.take(rest), ",").values)
    elif column.dtype.kind == "M":
        micros = np.where(np.isnat(column), np.nan, column.astype("M8[us]").astype(np.int64))
    else:
        micros = _epochs(numbers(column).values)
    held = (micros >= _EARLIEST) & (micros <= _LATEST)
    return Numbers(np.where(held, micros / 1e6, np.nan), ambiguous)


def _epochs(counts: Floats) -> Floats:
    micros: Floats = counts * _MICROSECONDS_IN_UNIT[_UNIT_BOUNDS.searchsorted(abs(counts), "right")]
    return np.rint(micros)


def _dates(format: TimeFormat, matrix: Octets, date_order: str) -> tuple[Floats, Bools]:
    parts = (format.weights @ (matrix & 15).astype(np.float32).T).astype(np.int64)
    year, month, day, hour, minute, second, fraction, zone_hour, zone_minute = parts
    ambiguous = np.zeros(len(matrix), np.bool_)
    month += format.named_month
    if format.short_year:
        year += np.where(year < 69, 2000, 1900)
    if format.swappable:
        swap = month > 12 if date_order == "auto" else date_order == "month-first"
        day, month = np.where(swap, month, day), np.where(swap, day, month)
        ambiguous = (date_order == "auto") & (day <= 12) & (day != month) & (day * month > 0)
    if format.noon:
        hour = np.where(hour > 12, 99, hour % 12 + (12 if format.noon == "pm" else 0))
    days, real = _days(year, month, day)
    clock = hour * 3600 + minute * 60 + second
    real &= (clock <= 86400) & (minute < 60) & (second <= 60) & (zone_hour < 24) & ~ambiguous
    seconds = days * 86400 + clock - format.zone_sign * (zone_hour * 3600 + zone_minute * 60)
    return np.where(real, seconds * 1_000_000 + fraction, np.nan), ambiguous


def _days(year: Ints, month: Ints, day: Ints) -> tuple[Ints, Bools]:
    """Days since the epoch, and whether the calendar has such a day."""
    months = year * 12 + month - 1
    days = _MONTH_STARTS.take(months, mode="clip") + day - 1
    in_month = (day > 0) & (days < _MONTH_STARTS.take(months + 1, mode="clip"))
    return days, in_month & (month > 0) & (month <= 12)
