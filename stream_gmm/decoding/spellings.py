"""Applies a rule for one cell to a whole column, once for each spelling that the column has."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..columns.arrays import Floats
from ..columns.texts import Texts
from .reasons import MAX_TEXT_BYTES


def floats_by(rule: Callable[[bytes], float], cells: Texts) -> Floats:
    if len(cells) == 1:
        return np.array([rule(cells.raw_at(0))], np.float64)
    spellings, codes = cells.distinct()
    return np.array(list(map(rule, spellings.raw())), np.float64)[codes]


def texts_by(rule: Callable[[bytes], str], cells: Texts) -> Texts:
    """The rule must leave an empty cell empty."""
    if not cells.buffer:
        return cells
    if len(cells.starts) == 1 and len(cell := cells.raw_at(0)) <= MAX_TEXT_BYTES:
        return _alone(rule, cell)
    spellings, codes = cells.distinct()
    return Texts.of(list(map(rule, spellings.raw()))).take(codes)


@lru_cache(maxsize=1024)
def _alone(rule: Callable[[bytes], str], cell: bytes) -> Texts:
    """Events that come one at a time repeat the same few types and countries."""
    return Texts.of([rule(cell)])
