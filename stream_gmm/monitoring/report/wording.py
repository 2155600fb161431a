"""Formats numbers, money and times for people. The templates use these functions as filters."""

from datetime import UTC, date, datetime, timedelta, tzinfo

from ...events.durations import DAY, HOUR, MINUTE, WEEK
from ...incidents.incident import Incident

_LONGEST_CURRENCY = 16
"""A sum is kept on one line, so a name of any length would push a table off the page."""
_MAGNITUDES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_SPANS = ((WEEK, "week"), (DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second"))


def count(number: float) -> str:
    return f"{number:,.0f}"


def plural(number: float, noun: str) -> str:
    """
    >>> plural(1, "alert"), plural(1800, "alert")
    ('1 alert', '1,800 alerts')
    """
    return f"{count(number)} {noun}{'' if round(number) == 1 else 's'}"


def words(name: str) -> str:
    """
    >>> words("bad_amount")
    'Bad amount'
    """
    return f"{name[:1].upper()}{name[1:]}".replace("_", " ")


def brief(number: float) -> str:
    """A number with three significant digits at most.

    >>> [brief(number) for number in (0.25, 40, -1500, 999_999, 1e308)]
    ['0.25', '40', '-1.5k', '1M', '1e+308']
    """
    rounded = float(f"{number:.3g}")
    for size, letter in _MAGNITUDES:
        if size <= abs(rounded) < 1000 * size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:g}"


def percent(share: float) -> str:
    """A percentage with two significant digits, which is never rounded to 0% or to 100%.

    >>> [percent(share) for share in (0, 0.00004, 0.00123, 0.256, 0.9993, 1)]
    ['0%', '0.004%', '0.12%', '26%', '>99%', '100%']
    """
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share < 1e-5:
        return "<0.001%"
    return f"{float(f'{share * 100:.2g}'):g}%"


def money(amount: float, currency: str | None) -> str:
    """
    >>> money(4.99, "USD"), money(-12345.6, "JPY"), money(1e308, None)
    ('4.99 USD', '-12,346 JPY', '1e+308')
    """
    size = abs(amount)
    figure = brief(amount) if size >= 1e7 else count(amount) if size >= 1000 else f"{amount:.2f}"
    return f"{figure.removesuffix('.00')} {(currency or '')[:_LONGEST_CURRENCY]}".strip()


def span(seconds: float) -> str:
    """
    >>> span(86400), span(6 * 3600)
    ('day', '6 hours')
    """
    size, name = next(each for each in _SPANS if seconds % each[0] == 0)
    return name if seconds == size else f"{seconds / size:,.0f} {name}s"


def duration(seconds: float) -> str:
    """A rough length of time, in the largest unit that fits into it twice.

    >>> duration(1), duration(100), duration(7000), duration(40 * 86400)
    ('1 second', '100 seconds', '117 minutes', '40 days')
    """
    size, name = next((each for each in _SPANS[1:] if seconds >= 2 * each[0]), _SPANS[-1])
    return plural(max(seconds, 0) / size, name)


def moment(seconds: float) -> datetime:
    """Seconds since the epoch as a time in UTC, clamped to the range of `datetime`."""
    first, last = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)
    held = min(max(seconds, first.timestamp()), last.timestamp())
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=held)


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def when(time: datetime | float, zone: tzinfo = UTC, *, seconds: bool = False) -> str:
    """
    >>> when(0), when(61, seconds=True)
    ('1 Jan 1970, 00:00 UTC', '1 Jan 1970, 00:01:01 UTC')
    """
    local = moment(time.timestamp() if isinstance(time, datetime) else time).astimezone(zone)
    return f"{day(local)}, {local:%H:%M{':%S' * seconds} %Z}"


def odds(p_value: float) -> str:
    """
    >>> odds(0.00081), odds(3e-7), odds(0)
    ('1 in 1,200', '1 in 3.3 million', 'under 1 in a billion')
    """
    if p_value <= 1e-9:
        return "under 1 in a billion"
    events = float(f"{1 / p_value:.2g}")
    return f"1 in {count(events)}" if events < 1e6 else f"1 in {events / 1e6:,g} million"


def stake(incident: Incident) -> str:
    """An incident's largest sum in its own currency, or in dollars if it mixes currencies."""
    has_one_currency = len(incident.money) == 1 and incident.money[0].currency
    if incident.at_stake and not has_one_currency:
        return money(incident.at_stake, "USD")
    sums = [
        (max(m.money_in, m.money_out, m.traded, m.shortfall), m.currency or "")
        for m in incident.money
    ]
    return money(*max(sums)) if sums else ""


FILTERS = {
    each.__name__: each
    for each in (brief, count, day, duration, money, odds, percent, plural, stake, when, words)
}
