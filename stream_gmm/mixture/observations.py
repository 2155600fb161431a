"""The rows that a mixture scores and learns from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..columns.arrays import Bools, Floats, Ints, Selection
from .kernels.tiles import LARGEST, Tiles


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows stored by feature. Their tiles are cached, for use by many mixtures and steps."""

    numbers: Floats
    """(features, rows). NaN is a missing value."""

    codes: Ints
    """(categorical features, rows), from a `Vocabulary`. -1 is a missing value."""

    @classmethod
    def of(cls, numbers: Floats, codes: Ints | None = None) -> Self:
        """Copy arrays of shape (rows, features) and (rows, categorical features)."""
        columns = np.array(numbers.T, np.float64, order="C")
        if codes is None:
            return cls(columns, np.empty((0, len(numbers)), np.int64))
        return cls(columns, np.array(codes.T, np.int64, order="C"))

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def take(self, selection: Selection) -> "Observations":
        if isinstance(selection, slice):
            return Observations(self.numbers[:, selection].copy(), self.codes[:, selection].copy())
        places = np.flatnonzero(selection) if selection.dtype == bool else selection
        return Observations(self.numbers.take(places, axis=1), self.codes.take(places, axis=1))

    def without(self, features: list[int]) -> "Observations":
        """With these features missing from every row."""
        if not features or np.isnan(self.numbers[features]).all():
            return self
        numbers = self.numbers.copy()
        numbers[features] = np.nan
        return Observations(numbers, self.codes)

    def usable_weights(self, weights: Floats | None) -> Floats:
        """These weights, or ones, with 0 for any row that holds too large a number."""
        return np.multiply(self._moderate, 1.0 if weights is None else weights, dtype=np.float64)

    @cached_property
    def _moderate(self) -> Bools:
        return np.asarray(~((self.numbers >= LARGEST) | (self.numbers <= -LARGEST)).any(axis=0))

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles.of(self.numbers, self.codes)


def spans(n_rows: int, n_features: int) -> list[slice]:
    """Cut rows into slices that fit in the processor's cache. No rows give one empty slice."""
    size = min(max(65_536 // (n_features + 1), 512), 8192)
    return [slice(start, start + size) for start in range(0, n_rows or 1, size)]
