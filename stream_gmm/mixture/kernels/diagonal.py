"""Gaussians whose features are independent. The methods are those of `FullGaussians`."""

import math

import numpy as np

from ...columns.arrays import Floats
from ...columns.compiled import compiled
from .lanes import if_nan, lanes, larger, total
from .tiles import Tiles


class DiagonalGaussians:
    def __init__(self, means: Floats, covariances: Floats) -> None:
        """Shapes are (components, features) and (components, features, 1, 1)."""
        self._means, self._variances = means, covariances.reshape(means.shape)
        self._logs = np.log(2 * np.pi * self._variances)
        self.cholesky = np.sqrt(covariances)

    def measure(self, tiles: Tiles, terms: Floats, closeness: Floats) -> None:
        _measure(tiles.values, self._means, self._variances, self._logs, terms, closeness)

    def moments(self, tiles: Tiles, shares: Floats) -> tuple[Floats, Floats]:
        sums, squares = np.zeros((2, *self._means.shape))
        _moments(tiles.values, self._means, self._variances, shares, sums, squares)
        return sums[..., None], squares[..., None, None]


@compiled
def _measure(
    values: Floats, means: Floats, variances: Floats, logs: Floats, terms: Floats, closeness: Floats
) -> None:
    x, term, best = lanes(values), lanes(terms), lanes(closeness)
    for tile in range(len(x)):
        for k in range(len(means)):
            correction = distance = 0.0
            for j in range(means.shape[1]):
                z = if_nan(x[tile, j], 0.0, x[tile, j] - means[k, j])
                distance += z * z * (1 / variances[k, j])
                correction += if_nan(x[tile, j], logs[k, j], 0.0)
            term[tile, k] = 0.5 * (correction - distance)
            best[tile, 0] = larger(0.0 - distance, best[tile, 0] if k else -math.inf)


@compiled
def _moments(
    values: Floats, means: Floats, variances: Floats, shares: Floats, sums: Floats, squares: Floats
) -> None:
    x, share = lanes(values), lanes(shares)
    for start in range(0, len(x), 8):
        for j in range(means.shape[1]):
            for k in range(len(means)):
                first = second = 0.0
                for tile in range(start, min(start + 8, len(x))):
                    z = if_nan(x[tile, j], 0.0, x[tile, j] - means[k, j])
                    first += share[tile, k] * z
                    second += share[tile, k] * if_nan(x[tile, j], variances[k, j], z * z)
                sums[k, j] += total(first)
                squares[k, j] += total(second)
