"""What a sample shows of one field: the words of its name, and the kind of values it has."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_gmm.columns.arrays import Bools, Floats
from stream_gmm.columns.columnar import take
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.numbers import numbers
from stream_gmm.decoding.records import Column, as_texts
from stream_gmm.decoding.times import times
from stream_gmm.decoding.words import among, categories

from ...logs.reading import NO_NUMBER
from .names import KNOWN_MEANINGS, meanings_in, words_in

ASIDE = {"other", "place", "refund", "count"}
"""A name with one of these meanings is of something beside the event, such as a fee or a city."""
PARTIES = {"player", "customer", "account", "sender"}
"""A name with one of these meanings may say who made the transaction."""

_MOSTLY = 0.8
_OUR_ERA = 315_532_800, 4_102_444_800
"""1980 to 2100."""
_TYPE_WRAPPER = re.compile(
    r"\.(\$\w+|[SN]|string|int|long|float|double|(string|integer|double|timestamp)Value)$"
)
"""MongoDB, DynamoDB, Avro's JSON and Firestore put each value inside an object named by type."""


@dataclass(frozen=True, eq=False)
class FieldProfile:
    path: str
    column: Column

    @cached_property
    def name(self) -> str:
        """Its words, as written."""
        return " ".join(words_in(".".join(self._steps)))

    @cached_property
    def endings(self) -> list[set[str]]:
        """The meanings in the whole path, and then without each outer step in turn."""
        steps = list(map(meanings_in, self._steps))
        return [set().union(*steps[at:]) for at in range(len(steps))]

    @property
    def meanings(self) -> set[str]:
        return self.endings[0]

    @property
    def _steps(self) -> list[str]:
        path = _TYPE_WRAPPER.sub("", self.path.split(" | ")[0])
        *outer, last = re.sub(r"\[\w+=(.*)\].*", r".\1", path).rstrip(".").split(".")
        # "data" is a wrapper around other fields, but as a field's own name it means a date.
        return [*(step for step in outer if step != "data"), last]

    @cached_property
    def texts(self) -> Texts:
        return categories(self.column)

    @cached_property
    def present(self) -> Bools:
        return self.texts.lengths > 0

    @cached_property
    def values(self) -> list[str]:
        """The distinct values."""
        return list(self.texts.take(self.present).distinct()[0])

    @cached_property
    def by_row(self) -> Floats:
        """Each row's number, or NaN."""
        return numbers(self.column, ".").values

    @cached_property
    def numbers(self) -> Floats:
        """Empty unless it mostly has numbers."""
        return self._if_mostly(self.by_row)

    @cached_property
    def times(self) -> Floats:
        """Empty unless it mostly has recent times."""
        readings = (times(self.column, order).values for order in ("day-first", "month-first"))
        seconds = np.fmin(*readings)
        recent = (_OUR_ERA[0] < seconds) & (seconds < _OUR_ERA[1])
        return self._if_mostly(np.where(recent, seconds, np.nan))

    @property
    def example(self) -> str:
        return self.example_among(self.present)

    def example_among(self, rows: Bools) -> str:
        """The start of the first of these cells, as it was written."""
        cell = as_texts(take(self.column, np.flatnonzero(rows)[:1])).raw()
        return b"".join(cell).decode(errors="replace")[:40]

    @property
    def is_whole(self) -> bool:
        return bool((self.numbers % 1 == 0).all())

    @property
    def variety(self) -> float:
        """Distinct values for each row that has one: 1 if no value repeats."""
        return len(self.values) / max(1, int(self.present.sum()))

    def _if_mostly(self, values: Floats) -> Floats:
        values = values[~np.isnan(values)]
        written = np.count_nonzero(~among(self.column, NO_NUMBER))
        return values if len(values) > _MOSTLY * written else values[:0]


def named(profiles: Iterable[FieldProfile], *patterns: str) -> list[list[FieldProfile]]:
    """The fields whose names fit a pattern, the best first, grouped where they fit equally.

    A pattern lists the meanings that a name must have, and after `+` those that it may have. A
    name with any other word does not fit, so "Discount Amount" is never taken for an amount.
    `*` allows words that are not known.
    """
    groups = defaultdict(list)
    for profile in profiles:
        fits = (
            (rank, skipped, len(meanings))
            for rank, pattern in enumerate(patterns)
            for skipped, meanings in enumerate(profile.endings)
            if _fits(meanings, pattern) and not (profile.meanings - meanings) & ASIDE
        )
        if fit := next(fits, None):
            groups[fit].append(profile)
    return [groups[fit] for fit in sorted(groups)]


def best_first(profiles: Iterable[FieldProfile], *patterns: str) -> list[FieldProfile]:
    return [profile for group in named(profiles, *patterns) for profile in group]


def combinations(*profiles: FieldProfile) -> int:
    """How many different sets of values these fields have, where the first has one."""
    keys = np.array([it.texts.keys[profiles[0].present] for it in profiles])
    return int(np.unique(keys, axis=1).shape[1])


def _fits(meanings: set[str], pattern: str) -> bool:
    required, _, optional = pattern.partition("+")
    choices = [set(it.split("|")) for it in required.split()]
    allowed = set(optional.split()).union(*choices)
    rest = meanings & KNOWN_MEANINGS if "*" in allowed else meanings
    return rest <= allowed and all(meanings & choice for choice in choices)
