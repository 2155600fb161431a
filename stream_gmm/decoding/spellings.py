"""Rewrites a column of text by a rule, which is asked once for each spelling in the column."""

from collections.abc import Callable
from functools import lru_cache

from ..columns.texts import Texts
from .reasons import MAX_TEXT_BYTES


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
