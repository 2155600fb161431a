"""Numbers and times as a reader would say them."""

from datetime import UTC, datetime, timedelta

_MAGNITUDES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_SPANS = ((604800, "week"), (86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


def count(number: float) -> str:
    return f"{number:,.0f}"


def brief(number: float) -> str:
    """Three digits at most.

    >>> [brief(number) for number in (0.25, 40, -1500, 999_999, 1e308)]
    ['0.25', '40', '-1.5k', '1M', '1e+308']
    """
    rounded = float(f"{number:.3g}")
    for size, letter in _MAGNITUDES:
        if size <= abs(rounded) < 1000 * size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:g}"


def percent(share: float) -> str:
    """Two digits, but never all or nothing unless it is so.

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
    return f"{figure.removesuffix('.00')} {currency or ''}".strip()


def span(seconds: float) -> str:
    """
    >>> span(86400), span(6 * 3600)
    ('day', '6 hours')
    """
    size, name = next(each for each in _SPANS if seconds % each[0] == 0)
    return name if seconds == size else f"{seconds / size:,.0f} {name}s"


def moment(seconds: float) -> datetime:
    """The nearest time that Python can hold."""
    first, last = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)
    held = min(max(seconds, first.timestamp()), last.timestamp())
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=held)


def day(when: datetime) -> str:
    return f"{when.day} {when:%b %Y}"
