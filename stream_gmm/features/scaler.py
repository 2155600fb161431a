"""Puts numeric fields on one scale, whatever their units and however long their tails."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats

_LINEAR = 3.0
"""A value within about this many spreads of the centre keeps its distance. Others are drawn in."""
_FARTHEST = 1e6
_LARGEST = 1e140
_WINSORISED = 0.01


class RobustScaler(NamedTuple):
    """Each field's centre and spread. Both are NaN until the field has had a value."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "RobustScaler":
        """The median of (fields, events), and the mean distance from it, leaving out the ends.

        >>> RobustScaler.of(np.array([[4.0, 5.0, 6.0] * 50 + [1e308, np.nan]])).centre
        array([5.])
        """
        ranked = np.sort(values.clip(-_LARGEST, _LARGEST), axis=1)
        counts = np.count_nonzero(ranked == ranked, axis=1)
        middle = (counts - 1) // 2
        cut = np.minimum(np.ceil(counts * _WINSORISED).astype(np.int64), middle)
        places = np.column_stack([cut, middle, counts - 1 - cut]).clip(-1, ranked.shape[1] - 1)
        low, centre, high = np.take_along_axis(ranked, places, axis=1).T[..., None]
        distance = np.nansum(np.abs(ranked.clip(low, high) - centre), axis=1)
        # For a normal field, this factor makes the spread its standard deviation.
        return cls(centre[:, 0], 1.25 * distance / np.where(counts, counts, np.nan))

    def towards(self, other: "RobustScaler", share: float) -> "RobustScaler":
        """Move by a share of a bounded step. A field that had no spread yet takes the other's."""
        reach = 10 * self.spread
        moved = np.add(self, share * np.nan_to_num(np.subtract(other, self)).clip(-reach, reach))
        unsettled = ~(self.spread > 0) & (other.spread > 0) | np.isnan(self.centre)
        return RobustScaler(*np.where(unsettled, other, moved))

    def squash(self, values: Floats) -> Floats:
        """Of (fields, events)."""
        offsets = (values.clip(-_LARGEST, _LARGEST) - self.centre[:, None]) / self._unit()
        squashed: Floats = _LINEAR * np.arcsinh(offsets.clip(-_FARTHEST, _FARTHEST))
        return squashed

    def restore(self, squashed: Floats) -> Floats:
        """Back to the user's units."""
        return self.centre[:, None] + self._unit() * np.sinh(squashed / _LINEAR)

    def _unit(self) -> Floats:
        if_constant = 0.1 * np.where(self.centre, np.abs(self.centre), 1)
        spread = np.where(self.spread > 0, self.spread, if_constant)
        return _LINEAR * np.maximum(spread, 1 / _LARGEST)[:, None]
