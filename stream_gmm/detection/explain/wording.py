"""Sums, counts and lengths of time as a reason says them."""

from math import ceil

from ...events.durations import DAY, HOUR, MINUTE


def money(amount: float, currency: str) -> str:
    """
    >>> money(1234.5, "USD"), money(20, ""), money(0.004, "BTC")
    ('1,234.50 USD', '20', '0.004 BTC')
    """
    figure = f"{amount:,.2f}".removesuffix(".00") if 0.1 <= abs(amount) < 1e15 else f"{amount:g}"
    return f"{figure} {currency}".rstrip()


def rounded(amount: float, digits: int = 6) -> float:
    """To significant digits, and to cents unless that would leave too few."""
    figure = float(f"{amount:.{digits}g}")
    return round(figure, 2) if figure >= 0.1 else figure


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (round(count) != 1)}"


def within(seconds: float) -> str:
    """It rounds up, so that the claim holds.

    >>> [within(seconds) for seconds in (0, 95, 601, 9000)]
    ['with one timestamp', 'within 95 seconds', 'within 11 minutes', 'within 3 hours']
    """
    if not seconds:
        return "with one timestamp"
    units = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"))
    length, name = next((each for each in units if seconds >= 2 * each[0]), (1, "second"))
    return f"within {counted(ceil(seconds / length), name)}"
