"""What a sample shows of one field: the words of its name, and the kind of values it has."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_gmm.columns.arrays import Bools, Floats
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.numbers import numbers
from stream_gmm.decoding.records import Column, as_texts, take
from stream_gmm.decoding.times import times
from stream_gmm.decoding.words import categories

_MOSTLY = 0.8
_OUR_ERA = 315_532_800, 4_102_444_800
"""1980 to 2100."""


@dataclass(frozen=True, eq=False)
class FieldProfile:
    path: str
    column: Column

    @cached_property
    def words(self) -> list[str]:
        """
        >>> Profile("params[key=unitPriceUSD].value.int_value", Texts.of([])).words
        ['params', 'unit', 'price', 'usd']
        """
        name = re.sub(r"\[\w+=(.*)\].*", r".\1", self.path)
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
        return re.findall(r"[^\W_]+", spaced.lower())

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @cached_property
    def texts(self) -> Texts:
        return categories(self.column)

    @cached_property
    def present(self) -> Bools:
        return self.texts.lengths > 0

    @cached_property
    def values(self) -> list[str]:
        """The different ones."""
        return list(self.texts.take(self.present).distinct()[0])

    @cached_property
    def numbers(self) -> Floats:
        """Empty unless it mostly has numbers."""
        return self._if_mostly(numbers(self.column, ".").values)

    @cached_property
    def times(self) -> Floats:
        """Empty unless it mostly has recent times."""
        readings = (times(self.column, order).values for order in ("day-first", "month-first"))
        seconds = np.fmin(*readings)
        recent = (_OUR_ERA[0] < seconds) & (seconds < _OUR_ERA[1])
        return self._if_mostly(np.where(recent, seconds, np.nan))

    @property
    def example(self) -> str:
        cell = as_texts(take(self.column, np.flatnonzero(self.present)[:1])).raw()
        return b"".join(cell).decode(errors="replace")[:40]

    @property
    def is_whole(self) -> bool:
        return bool((self.numbers % 1 == 0).all())

    @property
    def variety(self) -> float:
        """Near 1 if every value is another."""
        return len(self.values) / max(1, int(self.present.sum()))

    def _if_mostly(self, values: Floats) -> Floats:
        values = values[~np.isnan(values)]
        return values if len(values) > _MOSTLY * self.present.sum() else values[:0]
