"""Reads ids, categories and labels."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from ..columns.arrays import Bools, Ints
from ..columns.compiled import compiled
from ..columns.texts import Texts
from .reasons import MAX_TEXT_BYTES
from .records import NESTED, Column, as_texts
from .spellings import texts_by

# What programs write for nothing. NA is not among them: it is Namibia, and North America.
_NOTHING = {"null", "NULL", "None", "nan", "NaN", "N/A", "n/a", "#N/A", "\\N", "<NA>", "undefined"}
_NO_ID = {"true", "false"}
_NO_LINK = {"0", "-1", "unknown", "UNKNOWN", "Unknown", "00000000-0000-0000-0000-000000000000"}
"""Placeholders, which would otherwise link all the accounts that have one."""
HONEST = {"", "0", "false", "f", "no", "n", "none", "normal", "honest", "benign", "legitimate"}

_SPECIAL = [word.encode() for word in _NOTHING | _NO_ID | _NO_LINK]
_DOUBTFUL_ENDS = np.zeros((256, 256), np.bool_)
"""By first and last byte: whether a cell may be special, or have spaces around it."""
_DOUBTFUL_ENDS[[word[0] for word in _SPECIAL], [word[-1] for word in _SPECIAL]] = True
_DOUBTFUL_ENDS[: ord("!")] = _DOUBTFUL_ENDS[:, : ord("!")] = True
_POINT = ord(".")
_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+$")

UNREADABLE = "\0"
"""Stands for the currency of a cell that has something other than text."""


def tidy(cell: bytes, errors: str = "strict") -> str | None:
    """The text in a cell, or None if it has something else.

    >>> [tidy(cell) for cell in (b" 007 ", b"42.0", b"NULL", b"caf\\xe9")]
    ['007', '42', '', None]
    """
    if len(cell) > MAX_TEXT_BYTES or cell[:2] in NESTED:
        return None
    try:
        text = cell.decode(errors=errors).strip()
    except UnicodeDecodeError:
        return None
    # A data frame turns whole numbers into floats as soon as one of them is missing.
    if text.endswith(".0") and text[:-2].removeprefix("-").isdigit():
        return text[:-2]
    return "" if text in _NOTHING else text


def ids(column: Column) -> Texts:
    return _where_doubtful(_id, as_texts(column))


def links(column: Column) -> Texts:
    """The ids of other players, and of things that players share."""
    return _where_doubtful(_link, as_texts(column))


def as_written(column: Column) -> Texts:
    """Changed only as far as is needed to be short UTF-8. An object or a list is its JSON."""
    return _where_doubtful(_as_written, as_texts(column))


def categories(column: Column) -> Texts:
    """In lower case. A name in another encoding still tells its category from the others."""
    return texts_by(_category, as_texts(column))


def currencies(column: Column) -> Texts:
    """In upper case."""
    return texts_by(_currency, as_texts(column))


def among(column: Column, wanted: Iterable[str]) -> Bools:
    """Which cells are one of these words, in any case. 0.00 is 0."""
    names, codes = categories(column).distinct()
    wanted = {_ZERO_DECIMALS.sub("", name.strip().lower()) for name in wanted}
    return np.array([_ZERO_DECIMALS.sub("", name) in wanted for name in names], np.bool_)[codes]


def labels(column: Column) -> Bools:
    """Which cells mark abuse: by 1, by true, or by the name of a kind."""
    return ~among(column, HONEST)


def _id(cell: bytes) -> str:
    return text if (text := tidy(cell)) and text not in _NO_ID else ""


def _link(cell: bytes) -> str:
    return "" if (text := _id(cell)) in _NO_LINK else text


def _as_written(cell: bytes) -> str:
    text = cell[cell[:2] in NESTED : MAX_TEXT_BYTES].decode(errors="replace")
    return text + "..." * (len(cell) > MAX_TEXT_BYTES)


def _category(cell: bytes) -> str:
    return (tidy(cell, "replace") or "").lower()


def _currency(cell: bytes) -> str:
    return UNREADABLE if (text := tidy(cell)) is None else text.upper()


def _where_doubtful(rule: Callable[[bytes], str], cells: Texts) -> Texts:
    """Apply the rule only to the cells that it could change, since most ids are clean."""
    if not (cells.buffer and len(rows := _doubtful(cells.buffer, cells.starts, cells.ends))):
        return cells
    return cells.packed().put(rows, texts_by(rule, cells.take(rows)))


@compiled
def _doubtful(data: bytes, starts: Ints, ends: Ints) -> Ints:
    rows, count = np.empty(len(starts), np.int64), 0
    for row in range(len(starts)):
        start, end, bits = starts[row], ends[row], 0
        if start < end:
            for at in range(np.uint64(start), np.uint64(end)):
                bits |= data[at]
            rows[count] = row
            count += (
                _DOUBTFUL_ENDS[data[start], data[end - 1]]
                | (data[max(start, end - 2)] == _POINT)
                | (bits > 127)
                | (end - start > MAX_TEXT_BYTES)
            )
    return rows[:count]
