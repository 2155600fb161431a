"""A first mixture for EM to improve: k-means++, then a few rounds of k-means."""

import numpy as np

from ..columns.arrays import Floats, Ints
from .density import Density
from .observations import Observations
from .options import Options
from .statistics import TINY, SufficientStatistics, diagonal

_ROUNDS = 10


def centred(rows: Observations, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the centred numbers (0 where one is missing), the centre, and the variances.

    Centre and variances are robust, or one outlier would hide its feature's clusters.
    """
    sample = rows.numbers[:, :: 1 + len(rows) // 256]
    centre = np.nan_to_num(np.fmin(_quantile(sample, 0.5), np.fmax.reduce(rows.numbers, axis=1)))
    points = rows.numbers - centre[:, None]
    missing = np.isnan(points)
    points[missing] = 0
    cap = 30 * _quantile(np.abs(sample - centre[:, None]), 0.9)
    squares = points**2
    squares[squares > np.where(cap > 0, cap**2, np.inf)[:, None]] = 0
    mass = ~missing @ weights if missing.any() else weights.sum()
    return points, centre, squares @ weights / (mass + TINY)


def _quantile(columns: Floats, share: float) -> Floats:
    """A quantile of each feature's known values. `np.nanquantile` would loop in Python."""
    places = share * (np.count_nonzero(~np.isnan(columns), axis=1) - 1)
    return np.asarray(np.sort(columns)[np.arange(len(columns)), places.astype(np.intp)])


def units(variance: Floats) -> Floats:
    """Standard deviations, large enough that no squared ratio to them overflows."""
    return np.sqrt(variance) + 1e-50


def seed(
    rows: Observations,
    weights: Floats,
    options: Options,
    rng: np.random.Generator,
    means: Floats | None = None,
) -> Density:
    """Start from the rows nearest to each of `means`, or else from clusters found here.

    No feature's unit matters, unless the components are spherical.
    """
    points, centre, variance = centred(rows, weights)
    unit = np.ones(len(centre)) if options.spherical else units(variance)
    points /= unit[:, None]
    if means is None:
        points = np.vstack([points, _indicators(rows.codes)]) if len(rows.codes) else points
        centres = _k_means(points, weights, _spread_out(points, weights, options.n_components, rng))
    else:
        centres = (means - centre) / unit
    means = centres[:, : len(unit)] * unit + centre
    return _from_clusters(rows, weights, options, means, variance, _members(points, centres))


def _indicators(codes: Ints) -> Floats:
    """0/1 features for the lowest codes, which a `Vocabulary` gives to the commonest values."""
    indicators = (codes[:, None] == np.arange(8)[:, None]).reshape(-1, codes.shape[1])
    return np.asarray(indicators[indicators.any(axis=1)], np.float64)


def enclosing(rows: Observations, weights: Floats, options: Options) -> SufficientStatistics:
    """One component that holds all these rows."""
    _, centre, variance = centred(rows, weights)
    return _from_clusters(
        rows, weights, options, centre[None], variance, np.ones((1, len(rows)))
    ).statistics


def _from_clusters(
    rows: Observations,
    weights: Floats,
    options: Options,
    centres: Floats,
    variance: Floats,
    members: Floats,
) -> Density:
    """An M step, in which a missing value is expected at its cluster's centre."""
    size, n_features = centres.shape
    shape = (n_features, 1) if options.diagonal else (1, n_features)
    covariances = np.zeros((size, *shape, shape[1]))
    diagonal(covariances)[...] = variance.reshape(shape)
    counts = np.zeros((size, len(rows.codes), options.n_codes))
    statistics = SufficientStatistics(
        np.ones(size), centres.reshape(size, *shape), covariances, counts
    )
    rough = Density(statistics, len(rows), options)
    statistics = rough.summarise(rows, weights, rows.tiles.gather(members))
    return rough.of(statistics.take(statistics.mass > 0))


def _spread_out(points: Floats, weights: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007). It ends when distinct points run out."""
    picks: list[int] = []
    chances, nearest = weights, np.full(len(weights), np.inf)
    lengths = np.einsum("ij,ij->j", points, points)
    while len(picks) < size and chances.any():
        tries = weighted_choice(chances, 2 + int(np.log(size)), rng)
        distances = np.minimum(
            nearest, lengths[tries, None] - 2 * points[:, tries].T @ points + lengths
        )
        best = (distances @ weights).argmin()
        picks.append(tries[best])
        # A distance as small as a rounding error means the same point.
        nearest = np.where(distances[best] > 1e-14 * lengths, distances[best], 0)
        chances = weights * nearest
    return points[:, picks].T


def _k_means(points: Floats, weights: Floats, centres: Floats) -> Floats:
    """Lloyd's algorithm, until at most one point in a hundred changes cluster."""
    before = np.zeros(())
    for _ in range(_ROUNDS):
        members = _members(points, centres)
        if np.count_nonzero(members > before) <= len(weights) / 100:
            break
        mass = (members @ weights)[:, None]
        centres = np.divide(members * weights @ points.T, mass, centres.copy(), where=mass > 0)
        before = members
    return centres


def _members(points: Floats, centres: Floats) -> Floats:
    """(centres, points): 1 for each point's nearest centre, shared out in a tie."""
    closeness = centres @ points - (centres**2).sum(axis=1, keepdims=True) / 2
    nearest = closeness == closeness.max(axis=0)
    members: Floats = nearest / nearest.sum(axis=0)
    return members


def weighted_choice(chances: Floats, size: int, rng: np.random.Generator) -> Ints:
    ends = chances.cumsum()
    return np.asarray(ends.searchsorted(rng.random(size) * ends[-1], side="right"))
