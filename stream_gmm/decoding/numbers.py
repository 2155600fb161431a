"""Reads numbers, as programs and as people write them."""

import math
import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from ..columns.arrays import Bools, Floats, Ints
from ..columns.compiled import compiled
from ..columns.texts import Texts
from .currency_symbols import marks_thousands, meanings
from .records import Column, as_texts

AMBIGUOUS = math.inf
"""What a rule gives for a cell that can be read in two ways. For no number at all, it gives NaN."""

_LONGEST = 80
_WORTH_ARROW = 100
"""For fewer numbers than this, Python is quicker than a call to Arrow."""
_ZERO, _NINE, _MINUS, _POINT = b"09-."
_ZEROES = bytes.maketrans(b"123456789", b"000000000")
_WIDE = 0xBC
"""The second byte of the full-width forms."""
_NARROW = {0xFEE0 + code: code for code in range(ord("!"), ord("_"))}
_COMMA_TO_POINT = bytes.maketrans(b",", b".")
_PARTS = re.compile(
    r"(?P<before>[^0]*?)(?P<digits>(?:(?<![\w/])[.,])?0(?:[0.,'\u2019\s]*0)?[.,]?)"
    r"(?P<exponent>[eE][-+]?0+)?(?P<after>[^0]*)"
)
_SIGNS = re.compile(r"[-+\u2212()#]|(?<![A-Z])[CD]R$")
"""With # for the digits. Ledgers write DR for a debit and CR for a credit."""
_SIGN = dict.fromkeys(["#", "+#", "#CR"], 1) | dict.fromkeys(
    ["-#", "\u2212#", "#-", "(#)", "(-#)", "#DR"], -1
)
_GROUPED = r"(?:0*|0{1,3}(?:[%(group)s'\u2019\s]000)+|0{1,2}(?:%(group)s00)+%(group)s000)"
_BY_MARK = {
    ".": re.compile(_GROUPED % {"group": ","} + r"(?:\.0*)?"),
    ",": re.compile(_GROUPED % {"group": r"\."} + r"(?:,0*)?"),
}
_NO_PART_OF_IT = {mark: bytes(set(range(256)) - {*b"0123456789eE+-", ord(mark)}) for mark in ".,"}


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell holds no finite number."""
    ambiguous: Bools

    @classmethod
    def of(cls, readings: Floats) -> Self:
        if np.count_nonzero(ambiguous := np.isinf(readings)):
            readings[ambiguous] = np.nan
        return cls(readings, ambiguous)


class _Format(NamedTuple):
    """How a number is written, apart from which digits it has."""

    marks: str
    """The decimal marks under which they are numbers."""
    punctuation: str
    """The points and commas that they have."""
    sign: int
    span: slice
    symbol: str
    """The currency, as it is written."""


def numbers(column: Column, decimal_mark: str = "auto", localised: bool = False) -> Numbers:
    """Only a cell that can be read both ways needs the decimal mark.

    >>> cells = Texts.of(["4.99", " 4,99 €", "(1,234.50)", "1,234", "true"])
    >>> numbers(cells).values.tolist()
    [4.99, 4.99, -1234.5, nan, nan]
    """
    if isinstance(column, np.ndarray) and column.dtype == np.float64:
        return Numbers.of(np.where(np.isfinite(column), column.view(np.float64), np.nan))
    cells, points_group = as_texts(column), localised and decimal_mark == ","

    def rule(cell: bytes) -> float:
        return number(cell, decimal_mark, points_group)

    if points_group:
        return Numbers.of(cells.map(rule, np.float64))
    values, others = plain_numbers(cells)
    if not len(others):
        return Numbers(values, np.zeros(len(values), np.bool_))
    values[others] = cells.take(others).map(rule, np.float64)
    return Numbers.of(values)


def number(cell: bytes, decimal_mark: str, points_group: bool = False) -> float:
    if not (format := _format_in(cell := _narrowed(cell))):
        return math.nan
    mark = format.marks
    if len(mark) > 1:
        mark = decimal_mark if "," in format.punctuation or points_group else "."
    if mark == "auto":
        return AMBIGUOUS
    value = format.sign * float(cell[format.span].translate(_COMMA_TO_POINT, _NO_PART_OF_IT[mark]))
    return value if math.isfinite(value) else math.nan


def symbol_in(cell: bytes) -> str:
    """The currency that is written with a number, if any is."""
    found = _format_in(_narrowed(cell))
    return found.symbol if found else ""


def plain_numbers(cells: Texts) -> tuple[Floats, Ints]:
    """Read the cells that have only digits, a minus and a point, as -4.99 has.

    The others are NaN. Also give the rows of those others that are not empty.
    """
    values = np.empty(len(cells.starts))
    others, long = _read_short(cells.buffer, cells.starts, cells.ends, values)
    if long:
        rows = np.isinf(values)
        values[rows] = _read_long(cells.take(rows))
    return values, others


def _read_long(cells: Texts) -> Floats:
    if len(cells) < _WORTH_ARROW:
        return cells.map(float, np.float64)
    from .arrow import cast_to_floats

    return cast_to_floats(cells)


def marks_shown(cells: Texts) -> Counter[str]:
    """Count the numbers with a point or a comma, by the decimal marks that they could have."""
    cells, shown = cells.packed(), Counter[str]()
    shapes, codes = Texts(cells.buffer.translate(_ZEROES), cells.starts, cells.ends).distinct()
    for shape, count in zip(shapes.raw(), np.bincount(codes).tolist(), strict=True):
        if (format := _format_in(shape)) and format.punctuation:
            shown[format.marks] += count
    return shown


def _narrowed(cell: bytes) -> bytes:
    """Japanese and Chinese keyboards type digits and punctuation in full width."""
    return cell.decode(errors="replace").translate(_NARROW).encode() if _WIDE in cell else cell


def _format_in(cell: bytes) -> _Format | None:
    return _format_of(cell.translate(_ZEROES)) if len(cell) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _format_of(shape: bytes) -> _Format | None:
    text = shape.decode(errors="replace")
    if not (match := _PARTS.fullmatch(text)):
        return None
    before, digits, after = match["before"], match["digits"], match["after"]
    around, punctuation = f"{before}#{after}".strip(), re.sub("[^.,]", "", digits)
    sign, symbol = _SIGN.get("".join(_SIGNS.findall(around))), _SIGNS.sub(" ", around).strip()
    marks = "".join(mark for mark, form in _BY_MARK.items() if form.fullmatch(digits))
    is_an_id = before[-1:].isupper() and not punctuation  # Such as R12 or TOP10.
    if not (sign and marks) or is_an_id or (symbol and not meanings(symbol)):
        return None
    if len(marks) > 1 and punctuation and symbol and marks_thousands(punctuation, symbol):
        marks = marks.replace(punctuation, "")
    span = slice(len(before.encode()), len(shape) - len(after.encode()))
    return _Format(marks, punctuation, sign, span, symbol)


@compiled
def _read_short(data: bytes, starts: Ints, ends: Ints, values: Floats) -> tuple[Ints, int]:
    """Fill in the plain numbers whose digits a float holds exactly, so one division rounds right.

    Longer ones are infinite. Give the rows that have something else, and the count of long ones.
    """
    others, count, long = np.empty(len(starts), np.int64), 0, 0
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        negative = start < end and data[start] == _MINUS
        at, whole, scale, digits, point = start + negative, 0.0, 1.0, 0, False
        while at < end and end - start <= _LONGEST:
            byte = data[np.uint64(at)]
            if _ZERO <= byte <= _NINE:
                whole, digits = 10 * whole + (byte - _ZERO), digits + 1
                scale *= 10 if point else 1
            elif byte == _POINT and not point:
                point = True
            else:
                break
            at += 1
        if at < end or not digits:
            values[row], others[count] = np.nan, row
            count += start < end
        elif whole >= 2.0**53 or scale > 1e22:
            values[row] = np.inf
            long += 1
        else:
            values[row] = -whole / scale if negative else whole / scale
    return others[:count], long
