"""Reads numbers, as programs and as people write them."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..columns.arrays import Bools, Floats
from ..columns.texts import Texts
from .arrow import cast_to_floats
from .records import Column, as_texts
from .shapes import by_format

_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))
_MONEY = r"[$€£¥￥₩₹₽₺]?"
_ADORNED = re.compile(
    rf"\s*(?P<open>\()?{_MONEY}\s*(?P<sign>[-+\u2212])?{_MONEY}\s*"
    r"(?P<digits>[0.,](?:[0.,'\u2019\s]*[0.,])?)(?P<exponent>[eE][-+]?0+)?"
    rf"(?P<minus>-)?\s*{_MONEY}(?(open)\))\s*"
)
_GROUPED = r"(?:0*|0{1,3}(?:[%(group)s'\u2019\s]000)+|0{1,2}(?:%(group)s00)+%(group)s000)"
_BY_MARK = {
    ".": re.compile(_GROUPED % {"group": ","} + r"(?:\.0*)?"),
    ",": re.compile(_GROUPED % {"group": r"\."} + r"(?:,0*)?"),
}


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell holds no finite number."""
    ambiguous: Bools


class _Format(NamedTuple):
    marks: str
    """The decimal marks under which the shape is a number."""
    negative: bool
    shape: bytes
    span: range


def numbers(column: Column, decimal_mark: str = "auto", localised: bool = False) -> Numbers:
    """Only a cell that can be read both ways needs the decimal mark.

    >>> cells = Texts.of(["4.99", " 4,99 €", "(1,234.50)", "1,234", "true"])
    >>> numbers(cells).values.tolist()
    [4.99, 4.99, -1234.5, nan, nan]
    """
    ambiguous = np.zeros(len(column), np.bool_)
    if isinstance(column, np.ndarray) and column.dtype == np.float64:
        return Numbers(_finite(column.view(np.float64)), ambiguous)
    cells, points_group = as_texts(column), localised and decimal_mark == ","
    values, odd = np.full(len(cells), np.nan), cells.lengths > 0
    if odd.any() and not points_group:
        # Arrow refuses a column for one cell, so it is kept from those that plainly are no number.
        likely = _IS_DIGIT[cells.octets.take(cells.ends - 1, mode="clip")]
        with suppress(ValueError):
            ends = np.where(likely, cells.ends, cells.starts)
            values = cast_to_floats(Texts(cells.buffer, cells.starts, ends)).copy()
            odd &= ~likely
    if odd.any():
        values[odd], ambiguous[odd] = _by_shape(cells.take(odd), decimal_mark, points_group)
    return Numbers(_finite(values), ambiguous)


def _by_shape(cells: Texts, decimal_mark: str, points_group: bool) -> Numbers:
    values, ambiguous = np.full(len(cells), np.nan), np.zeros(len(cells), np.bool_)
    for format, rows, matrix in by_format(cells, _format_of):
        mark = format.marks
        if len(mark) > 1:
            mark = decimal_mark if b"," in format.shape or points_group else "."
        if mark == "auto":
            ambiguous[rows] = True
            continue
        kept = [at for at in format.span if format.shape[at] in b"0eE+-" + mark.encode()]
        ends = np.arange(1, len(rows) + 1) * len(kept)
        plain = Texts(matrix[:, kept].tobytes().replace(b",", b"."), ends - len(kept), ends)
        values[rows] = cast_to_floats(plain) * (-1 if format.negative else 1)
    return Numbers(values, ambiguous)


def marks_shown(cells: Texts) -> Counter[str]:
    """Count the numbers with a point or a comma, by the decimal marks that they could have."""
    shown: Counter[str] = Counter()
    for format, rows, _ in by_format(cells, _format_of):
        if re.search(b"[.,]", format.shape):
            shown[format.marks] += len(rows)
    return shown


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


@lru_cache(maxsize=4096)
def _format_of(shape: bytes) -> _Format | None:
    text = shape.decode(errors="replace")
    match = _ADORNED.fullmatch(text)
    if not match or "0" not in match["digits"]:
        return None
    marks = "".join(mark for mark, form in _BY_MARK.items() if form.fullmatch(match["digits"]))
    start = len(text[: match.start("digits")].encode())
    end = len(text[: max(match.end("digits"), match.end("exponent"))].encode())
    negative = bool(match["open"] or match["minus"] or match["sign"] not in (None, "+"))
    return _Format(marks, negative, shape, range(start, end)) if marks else None
