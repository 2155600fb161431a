"""Reads one date, with its time and zone if it has them, as programs and people write them."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from ..events.durations import HOUR, MINUTE
from .numbers import AMBIGUOUS

MICROS = 1_000_000
"""In a second."""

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


def micros_of(text: str, date_order: str) -> float:
    """Microseconds since the epoch, of a text in lower case. It is NaN if the text is no date.

    >>> micros_of("1 jan 1970 1:00 am cet", "auto"), micros_of("01/02/1970", "auto") == AMBIGUOUS
    (0.0, True)
    """
    if not (match := _WRITTEN.fullmatch(text)):
        return math.nan
    parts = match.groups("0")
    date, hour, _, minute, second, fraction, noon, _, sign, zone_hour, zone_minute = parts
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
    return (_midnight(date, date_order) + clock) * MICROS + int(fraction[:6].ljust(6, "0"))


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
