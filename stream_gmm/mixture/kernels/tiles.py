"""Rows regrouped 32 at a time, as the kernels read them."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...columns.arrays import Floats, Ints
from ...columns.compiled import compiled
from .lanes import WIDTH, blank

LARGEST = 1e100
"""A number beyond this is scored as if it were this, and never learned, so no square overflows."""

Places = NDArray[np.uint32]
"""Unsigned, so that Numba indexes without a test for a negative."""


class Tiles(NamedTuple):
    """A tile is `WIDTH` rows that miss equally many values. A short one repeats its last row."""

    values: Floats
    """(tiles, features, WIDTH)"""
    codes: Places
    """(tiles, categorical features, WIDTH): each code plus 1, so that 0 is a missing one."""
    missing: Places
    """(tiles, most missing + 1, WIDTH): the indices of the features that each row misses."""
    n_missing: Ints
    """(tiles,)"""
    rows: Places
    """(tiles, WIDTH): where each row came from."""
    n_rows: Ints
    """(tiles,)"""
    size: int

    @classmethod
    def of(cls, numbers: Floats, codes: Ints) -> Self:
        order, starts, n_missing = _grouped(np.isnan(numbers))
        size = len(n_missing)
        tiles = cls(
            blank(size, len(numbers)),
            np.empty((size, len(codes), WIDTH), np.uint32),
            np.empty((size, n_missing[-1] + 1 if size else 1, WIDTH), np.uint32),
            n_missing,
            np.empty((size, WIDTH), np.uint32),
            np.empty(size, np.int64),
            len(order),
        )
        _arrange(numbers, codes, order, starts, tiles)
        return tiles

    @property
    def most_missing(self) -> int:
        return int(self.missing.shape[1]) - 1

    def gather(self, columns: Floats) -> Floats:
        """(m, rows) to (tiles, m, WIDTH), with zeros where a tile is short."""
        tiled = blank(len(self.rows), len(columns))
        _gather(np.ascontiguousarray(columns, np.float64), self.rows, self.n_rows, tiled)
        return tiled

    def scatter(self, tiled: Floats) -> Floats:
        """(tiles, m, WIDTH) to (m, rows)."""
        columns = np.empty((tiled.shape[1], self.size))
        _scatter(tiled, self.rows, self.n_rows, columns)
        return columns


def _grouped(missing: NDArray[np.bool_]) -> tuple[Ints, Ints, Ints]:
    """An order for the rows, where in it each tile starts, and how many values its rows miss."""
    n_features, n_rows = missing.shape
    if not missing.any():
        starts = np.arange(0, n_rows, WIDTH)
        return np.arange(n_rows), starts, np.zeros(len(starts), np.int64)
    small = np.min_scalar_type(n_features)
    counts = missing.sum(axis=0, dtype=small)
    # Rows that miss the same feature go together, since a tile pays for each that it misses.
    last = (missing * np.arange(n_features, dtype=small)[:, None]).max(axis=0)
    order = np.lexsort((last, counts))
    edges = [0, *np.bincount(counts).cumsum().tolist()]
    starts = np.concatenate([np.arange(*span, WIDTH) for span in pairwise(edges)])
    return order, starts, counts[order[starts]].astype(np.int64)


@compiled
def _arrange(numbers: Floats, codes: Ints, order: Ints, starts: Ints, tiles: Tiles) -> None:
    values, tiled_codes, missing, n_missing, rows, n_rows, _ = tiles
    for tile in range(len(starts)):
        end = starts[tile + 1] if tile + 1 < len(starts) else len(order)
        n_rows[tile] = end - starts[tile]
        for t in range(rows.shape[1]):
            rows[tile, t] = order[min(starts[tile] + t, end - 1)]
        for j in range(len(numbers)):
            for t in range(rows.shape[1]):
                x = numbers[j, rows[tile, t]]
                values[tile, j, t] = LARGEST if x > LARGEST else -LARGEST if x < -LARGEST else x
        for f in range(len(codes)):
            for t in range(rows.shape[1]):
                tiled_codes[tile, f, t] = codes[f, rows[tile, t]] + 1
        for t in range(rows.shape[1] if n_missing[tile] else 0):
            found = 0
            for j in range(len(numbers)):
                missing[tile, found, t] = j
                found += values[tile, j, t] != values[tile, j, t]


@compiled
def _gather(columns: Floats, rows: Places, n_rows: Ints, tiled: Floats) -> None:
    for tile in range(len(rows)):
        for j in range(len(columns)):
            for t in range(rows.shape[1]):
                tiled[tile, j, t] = columns[j, rows[tile, t]] if t < n_rows[tile] else 0.0


@compiled
def _scatter(tiled: Floats, rows: Places, n_rows: Ints, columns: Floats) -> None:
    for tile in range(len(rows)):
        for j in range(len(columns)):
            for t in range(n_rows[tile]):
                columns[j, rows[tile, t]] = tiled[tile, j, t]
