"""What the detector reads of each event, as arrays with the events along their last axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Bools, Floats, Ints, Keys
from ..events.batch import EventBatch
from ..events.roles import net_spend

POSITIVE, NEGATIVE, ZERO = 1, 2, 3
SIGN_BITS = np.uint64(3)
"""The lowest bits of a type's label hold the amount's sign."""

_LABEL_BITS = np.uint64(0xFFFF_FFFF)


@dataclass(frozen=True, eq=False)
class Columnar:
    def take(self, selection: slice | Ints) -> Self:
        columns = vars(self).values()
        if isinstance(selection, slice):
            return type(self)(*(column[..., selection].copy() for column in columns))
        return type(self)(*(column.take(selection, axis=-1) for column in columns))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis=-1) for column in columns))


@dataclass(frozen=True, eq=False)
class Columns(Columnar):
    rows: Ints
    """Each player's row in the player table."""
    time: Floats
    size: Floats
    """The logarithm of the amount's worth, whatever its sign. NaN for an amount of zero."""
    outgoing: Bools
    """Whether money leaves the game."""
    numeric: Floats
    labels: Keys
    """32-bit hashes, 0 for an absent value: the type with the sign, then the categorical fields."""
    may_alert: Bools
    may_teach: Bools

    @classmethod
    def read(cls, events: EventBatch, rows: Ints, may_alert: Bools, may_teach: Bools) -> Self:
        # Where a stream has no amounts, every event counts as one unit of money.
        dollars = np.where(np.isnan(events.dollars), 1, events.dollars)
        labels = np.array([texts.keys for texts in (events.type, *events.categorical)])
        labels &= _LABEL_BITS
        signs = np.where(dollars > 0, POSITIVE, np.where(dollars < 0, NEGATIVE, ZERO))
        labels[0] = labels[0] & ~SIGN_BITS | signs.view(np.uint64)
        size = np.log(np.where(dollars, np.abs(dollars), np.nan))
        outgoing = net_spend(events) < 0
        return cls(
            rows, events.time, size, outgoing, events.numeric.T, labels, may_alert, may_teach
        )


@dataclass(frozen=True, eq=False)
class Features(Columnar):
    """What the model is shown: the event itself, and how it departs from its player's past."""

    size: Floats
    numeric: Floats
    labels: Keys
    signals: Floats
    """In the order of `SIGNALS`; there are none where the stream has no players."""
    changed: NDArray[np.int8]
    """For each categorical field: 1 if the value is new to the player, 0 if it is familiar, and -1
    if there is no value or none to compare it with."""


@dataclass(frozen=True, eq=False)
class Feedback(Columnar):
    """How events fared when they were judged, which decides what they teach."""

    scores: Floats
    """Under the coarse and the fine mixture."""
    surprises: Floats
    """Under the coarse one: minus the logarithm of the p-value."""
    weights: Floats
