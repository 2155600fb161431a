"""Reads ids, categories and labels."""

import numpy as np

from ..columns.arrays import Bools, Ints
from ..columns.texts import Texts
from .reasons import MAX_TEXT_BYTES
from .records import NESTED, Column, as_texts

# What programs write for nothing. NA is not among them: it is Namibia, and North America.
_NOTHING = {"null", "NULL", "None", "nan", "NaN", "N/A", "n/a", "#N/A", "\\N", "<NA>", "undefined"}
_NO_ID = {"true", "false"}
HONEST = {"", "0", "false", "f", "no", "n", "none", "normal", "honest", "benign", "legitimate"}

_SPECIAL = [*(word.encode() for word in _NOTHING | _NO_ID)]
_DOUBTFUL_ENDS = np.zeros((256, 256), np.bool_)
"""By first and last byte: whether a cell may be special, or have spaces around it."""
_DOUBTFUL_ENDS[[word[0] for word in _SPECIAL], [word[-1] for word in _SPECIAL]] = True
_DOUBTFUL_ENDS[: ord("!")] = _DOUBTFUL_ENDS[:, : ord("!")] = True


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
    """Ids are too many to tidy one by one, so only those that it could change are."""
    cells = as_texts(column).packed()
    if not (cells.buffer and len(doubtful := _doubtful(cells))):
        return cells
    texts = map(tidy, cells.take(doubtful).raw())
    return cells.put(doubtful, Texts.of([it if it and it not in _NO_ID else "" for it in texts]))


def categories(column: Column) -> Texts:
    """In lower case. A name in another encoding still tells its category from the others."""
    spellings, codes = as_texts(column).distinct()
    return Texts.of([(tidy(it, "replace") or "").lower() for it in spellings.raw()]).take(codes)


def currencies(column: Column) -> tuple[Texts, Bools]:
    """In upper case, and where a cell has something that is no text."""
    spellings, codes = as_texts(column).distinct()
    names = list(map(tidy, spellings.raw()))
    unusable = np.array([name is None for name in names], np.bool_)
    return Texts.of([(name or "").upper() for name in names]).take(codes), unusable[codes]


def among(column: Column, wanted: set[str]) -> Bools:
    """Which cells are one of these categories."""
    names, codes = categories(column).distinct()
    return np.array([name in wanted for name in names], np.bool_)[codes]


def labels(column: Column) -> Bools:
    """Which cells mark abuse: by 1, by true, or by the name of a kind."""
    return ~among(column, HONEST)


def _doubtful(cells: Texts) -> Ints:
    octets, lengths = cells.octets, cells.lengths
    first, last = octets.take(cells.starts, mode="clip"), octets.take(cells.ends - 1, mode="clip")
    doubtful = _DOUBTFUL_ENDS.take(first.astype(np.intp) << 8 | last) | (lengths > MAX_TEXT_BYTES)
    doubtful |= octets.take(cells.ends - 2, mode="clip") == ord(".")
    if not cells.buffer.isascii():
        doubtful[cells.ends.searchsorted(np.flatnonzero(octets > 127), side="right")] = True
    return (doubtful & (lengths > 0)).nonzero()[0]
