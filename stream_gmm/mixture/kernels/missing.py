"""Missing values, integrated out exactly.

Under a precision P, the missing part m of a deviation z, given the observed part o, has mean
-inv(P[m, m]) P[m, o] z[o] and covariance inv(P[m, m]). The density of z[o] is that of the completed
z, times the root of det(2π inv(P[m, m])). So a row costs an inverse of the size of its missing
part, which is usually far smaller than its observed part.
"""

import math

import numpy as np

from ...columns.arrays import Bools, Floats
from ...columns.compiled import compiled
from .elementary import log
from .lanes import Lanes, blank, if_nan, lanes
from .tiles import Tiles


def expect_missing(
    tiles: Tiles, means: Floats, precisions: Floats, shares: Floats, sums: Floats
) -> Floats:
    """Return (tiles, components, missing + 1, WIDTH): z[m], and last log det(P[m, m] / 2π).

    Unless `sums` is empty, add inv(P[m, m]) times `shares` to its lower triangles.
    """
    (size, n_features), most = means.shape, tiles.most_missing
    imputed = blank(len(tiles.rows), size, most + 1)
    room = blank(2, n_features), np.zeros(n_features, bool), blank(most, most + 1)
    _solve(tiles, means, precisions, shares, sums, imputed, *room)
    return imputed


@compiled
def _solve(
    tiles: Tiles,
    means: Floats,
    precisions: Floats,
    shares: Floats,
    sums: Floats,
    imputed: Floats,
    vectors: Floats,
    needed: Bools,
    system: Floats,
) -> None:
    missing, n_missing, pulls = tiles.missing, tiles.n_missing, vectors[1]
    x, z, pull = lanes(tiles.values), lanes(vectors[0]), lanes(pulls)
    matrix, fill, width = lanes(system), lanes(imputed), missing.shape[2]
    for tile in range(len(x)):
        size = n_missing[tile]
        for a in range(size):
            for t in range(width):
                needed[missing[tile, a, t]] = True
        for k in range(len(means) if size else 0):
            for j in range(len(z)):
                z[j] = if_nan(x[tile, j], 0.0, x[tile, j] - means[k, j])
            for i in range(len(z)):
                product = 0.0
                for j in range(len(z) if needed[i] else 0):
                    product -= precisions[k, i, j] * z[j]
                pull[i] = product
            # The system is [P[m, m] | -P[m, o] z[o]].
            for a in range(size):
                for t in range(width):
                    system[a, size, t] = pulls[missing[tile, a, t], t]
                for b in range(a + 1):
                    for t in range(width):
                        system[a, b, t] = precisions[k, missing[tile, a, t], missing[tile, b, t]]
                    matrix[b, a] = matrix[a, b]
            fill[tile, k, -1] = _eliminate(matrix, size)
            for a in range(size):
                fill[tile, k, a] = matrix[a, size]
                for b in range(a + 1 if len(sums) else 0):
                    for t in range(width):
                        uncertainty = shares[tile, k, t] * system[a, b, t]
                        sums[k, missing[tile, a, t], missing[tile, b, t]] += uncertainty
        for j in range(len(z)):
            needed[j] = False


@compiled
def _eliminate(matrix: Lanes, size: int) -> Lanes:
    """Turn [A | b] into [inv(A) | inv(A) b] by Gauss-Jordan, and return log det(A / 2π)."""
    log_determinant = 0.0
    for a in range(size):
        log_determinant += log(matrix[a, a] * (0.5 / math.pi))
        inverse = 1.0 / matrix[a, a]
        matrix[a, a] = 1.0
        for c in range(size + 1):
            matrix[a, c] *= inverse
        for b in range(size):
            if b != a:
                factor = matrix[b, a]
                matrix[b, a] = 0.0
                for c in range(size + 1):
                    matrix[b, c] -= factor * matrix[a, c]
    return log_determinant
