"""Gaussians with full covariances: their densities, and the moments of rows about them."""

import math
from functools import cached_property
from typing import cast

import numpy as np

from ...columns.arrays import Floats
from ...columns.compiled import compiled
from .lanes import blank, lanes, larger, total
from .missing import expect_missing
from .tiles import Tiles

_RUN = 8
"""Tiles whose products are summed in registers before they are added up across lanes."""


class FullGaussians:
    def __init__(self, means: Floats, covariances: Floats) -> None:
        """Shapes are (components, features) and (components, 1, features, features)."""
        self._means = means
        self.cholesky = cast(Floats, np.linalg.cholesky(covariances))
        self._whitening = np.zeros(self.cholesky[:, 0].shape)
        _invert(self.cholesky, self._whitening)

    def measure(self, tiles: Tiles, terms: Floats, closeness: Floats) -> None:
        """Write log densities less their constants, and minus the least squared distances."""
        imputed = self._imputed(tiles, terms, np.empty((0, 0, 0)))
        deviations = blank(self._means.shape[1])
        _measure(tiles, imputed, self._means, self._whitening, deviations, terms, closeness)

    def moments(self, tiles: Tiles, shares: Floats) -> tuple[Floats, Floats]:
        """Weighted sums of the expected deviations from each mean, and of their products."""
        size, n_features = self._means.shape
        # Two extra features are always 1: the first gives the plain sums, the second pads a pair.
        deviations = blank(_RUN, n_features + 2)
        sums = np.zeros((size, n_features + 2, n_features + 2))
        deviations[:, n_features:] = 1
        _moments(tiles, self._imputed(tiles, shares, sums), self._means, shares, deviations, sums)
        return sums[:, None, n_features, :n_features], sums[:, None, :n_features, :n_features]

    def _imputed(self, tiles: Tiles, shares: Floats, sums: Floats) -> Floats:
        if not tiles.most_missing:
            return np.empty((0, 0, 0, 0))
        return expect_missing(tiles, self._means, self._precisions, shares, sums)

    @cached_property
    def _precisions(self) -> Floats:
        return self._whitening.mT @ self._whitening


@compiled
def _invert(cholesky: Floats, inverse: Floats) -> None:
    """Forward substitution. LAPACK's general inverse costs more than a whole block's E step."""
    for k in range(len(inverse)):
        for i in range(inverse.shape[1]):
            inverse[k, i, i] = 1 / cholesky[k, 0, i, i]
            for j in range(i):
                factor = cholesky[k, 0, i, j] * inverse[k, i, i]
                for column in range(j + 1):
                    inverse[k, i, column] -= factor * inverse[k, j, column]


@compiled
def _measure(
    tiles: Tiles,
    imputed: Floats,
    means: Floats,
    whitening: Floats,
    deviations: Floats,
    terms: Floats,
    closeness: Floats,
) -> None:
    missing, n_missing = tiles.missing, tiles.n_missing
    x, fill = lanes(tiles.values), lanes(imputed)
    z, term, best = lanes(deviations), lanes(terms), lanes(closeness)
    for tile in range(len(x)):
        for k in range(len(means)):
            for j in range(means.shape[1]):
                z[j] = x[tile, j] - means[k, j]
            for a in range(n_missing[tile]):
                for t in range(missing.shape[2]):
                    deviations[missing[tile, a, t], t] = imputed[tile, k, a, t]
            distance = 0.0
            for i in range(means.shape[1]):
                white = 0.0
                for j in range(i + 1):
                    white += whitening[k, i, j] * z[j]
                distance += white * white
            term[tile, k] = -0.5 * (distance + (fill[tile, k, -1] if n_missing[tile] else 0.0))
            best[tile, 0] = larger(0.0 - distance, best[tile, 0] if k else -math.inf)


@compiled
def _moments(
    tiles: Tiles, imputed: Floats, means: Floats, shares: Floats, deviations: Floats, sums: Floats
) -> None:
    """Fill the lower triangles of `sums`, and then mirror them."""
    missing, n_missing = tiles.missing, tiles.n_missing
    x, z, share = lanes(tiles.values), lanes(deviations), lanes(shares)
    for start in range(0, len(x), _RUN):
        run = min(_RUN, len(x) - start)
        for k in range(len(means)):
            for r in range(run):
                tile = start + r
                for j in range(means.shape[1]):
                    z[r, j] = x[tile, j] - means[k, j]
                for a in range(n_missing[tile]):
                    for t in range(missing.shape[2]):
                        deviations[r, missing[tile, a, t], t] = imputed[tile, k, a, t]
            # Two rows by two columns at a time, so that each value loaded is used twice.
            for i in range(0, means.shape[1] + 1, 2):
                for j in range(0, i + 1, 2):
                    s00 = s01 = s10 = s11 = 0.0
                    for r in range(run):
                        u, v = z[r, i] * share[start + r, k], z[r, i + 1] * share[start + r, k]
                        s00, s01 = s00 + u * z[r, j], s01 + u * z[r, j + 1]
                        s10, s11 = s10 + v * z[r, j], s11 + v * z[r, j + 1]
                    sums[k, i, j] += total(s00)
                    sums[k, i, j + 1] += total(s01)
                    sums[k, i + 1, j] += total(s10)
                    sums[k, i + 1, j + 1] += total(s11)
    for k in range(len(means)):
        for i in range(means.shape[1]):
            for j in range(i):
                sums[k, j, i] = sums[k, i, j]
