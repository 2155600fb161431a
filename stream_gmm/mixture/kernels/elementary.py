"""The logarithm and the exponential of lanes. The C library would take them one at a time."""

import math

from ...columns.compiled import compiled
from .lanes import Lanes, exponent, larger, mantissa

_ROOT_2, _LOG_2 = math.sqrt(2), math.log(2)
_ATANH_SERIES = tuple(2 / n for n in range(21, 0, -2))
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))


@compiled
def log(x: Lanes) -> Lanes:
    """For positive x, from log(m / √2) = 2 atanh((m - √2) / (m + √2))."""
    ratio = (mantissa(x) - _ROOT_2) / (mantissa(x) + _ROOT_2)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return ratio * series + (exponent(x) + 0.5) * _LOG_2


@compiled
def exp(x: Lanes) -> Lanes:
    """For x up to 0, as exp(x / 256) ** 256. It has 13 digits, and is exactly 0 below -50."""
    small = larger(x, -50.0) * (1 / 256)
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * small + coefficient
    for _ in range(8):
        series *= series
    return larger(series - 2e-22, 0.0)
