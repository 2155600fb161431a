"""Finds a component that would do better as two (after Ueda et al. 2000)."""

import math
from dataclasses import replace

import numpy as np

from ..columns.arrays import Floats
from .density import Density
from .observations import Observations
from .statistics import TINY, SufficientStatistics, diagonal
from .structure import Structure, cheapest_merge

_ITERATIONS = 5
_SURE = 1.5
"""By how many standard errors a split must win."""


def with_split(
    structure: Structure, rows: Observations, weights: Floats, rng: np.random.Generator
) -> Structure:
    """Fit the best split to part of a block, and keep it if it raises the likelihood of the rest.

    If the mixture is full, the split must also gain more than the cheapest merge loses.
    """
    density, usable = structure.density, rng.permutation(np.flatnonzero(weights))
    trial, test = np.split(usable, [min(len(usable) // 2, max(2048, 256 * len(density)))])
    if not len(trial):
        return structure
    parent, halves = _best_halves(density, rows.take(trial), weights[trial], rng)
    halves = halves.scaled(density.statistics.mass[parent] / max(halves.mass.sum(), TINY))
    shifts = (halves.means - density.statistics.means[parent]) ** 2 / diagonal(
        density.covariances[parent]
    )
    heir, other = np.argsort(shifts.sum(axis=(1, 2)))[:, None]  # The nearer half keeps the id.
    statistics = density.statistics.put(parent, halves.take(heir)).joined(halves.take(other))
    split = structure.extended(statistics)
    # Two fresh halves also beat a parent that is merely out of date, so try it refitted as well.
    rivals = density, split.merged(parent, len(density)).density
    rows, weights = rows.take(test), weights[test]
    new = split.density.expect(rows).log_likelihood()
    gains = [np.clip(new - rival.expect(rows).log_likelihood(), -100, 100) for rival in rivals]
    gain, error = min(mean_and_error(each, weights) for each in gains)
    if gain <= _SURE * error or gain <= _forgotten(*rivals, parent, rng):
        return structure
    if split.spare >= 0:
        return split
    merge = cheapest_merge(split, rng)
    return merge.result if merge.loss < gain - error else structure


def _forgotten(before: Density, after: Density, parent: int, rng: np.random.Generator) -> float:
    """The likelihood that the parent's past rows lose if it is fitted to this block alone."""
    rows = before.draw(np.full(256, parent), rng)
    loss = before.expect(rows).log_likelihood() - after.expect(rows).log_likelihood()
    return float(before.weights[parent] * loss.mean())


def _best_halves(
    density: Density, rows: Observations, weights: Floats, rng: np.random.Generator
) -> tuple[int, SufficientStatistics]:
    """Run EM inside every component at once, each on its own share of the rows."""
    size, parents = len(density), density.score(rows)
    owned = parents.responsibilities.T
    options = replace(density.options, tied=False, hard=False)
    pairs = Density(density.statistics.joined(density.statistics), len(rows), options)
    side = _sides(density, rows, rng)
    odds = np.array([side, 1 - side])
    for _ in range(_ITERATIONS):
        shares = (odds + TINY) * (owned / (odds.sum(axis=0) + 2 * TINY))
        pairs = pairs.of(
            pairs.summarise(rows, weights, rows.tiles.gather(shares.reshape(2 * size, -1)))
        )
        scores = pairs.score(rows)
        odds = scores.responsibilities.T.reshape(2, size, -1)
    # The ratio of the likelihoods, were each component alone to be replaced by its halves.
    ratio = np.exp(np.minimum(scores.log_likelihood - parents.log_likelihood, 50))
    reweighing = density.weights / (pairs.weights[:size] + pairs.weights[size:])
    replaced = (
        np.maximum(1 - owned, 0) + odds.sum(axis=0) * ratio * np.minimum(reweighing, 1e9)[:, None]
    )
    gains = np.log(replaced + 1e-20) @ weights
    # A half with no more rows than features fits them perfectly, which means nothing.
    least = pairs.shares.reshape(2, size).min(axis=0) * len(rows)
    parent = int(np.where(least > 2 * pairs.covariances.shape[-1] + 2, gains, -np.inf).argmax())
    return parent, pairs.statistics.take(np.array([parent, size + parent]))


def _sides(density: Density, rows: Observations, rng: np.random.Generator) -> Floats:
    """(components, rows): 0 or 1, by a cut across one of each component's longer axes."""
    unit = np.sqrt(np.tensordot(density.shares, diagonal(density.covariances), 1))[..., None]
    normals = rng.standard_normal((*density.statistics.means.shape, 1))
    for _ in range(3):
        normals = density.covariances @ (normals / unit) / unit
    normals = (normals / unit).reshape(density.means.shape)
    centre = density.shares @ density.means
    centred = np.nan_to_num(rows.numbers - centre[:, None])
    cuts = (normals * (density.means - centre)).sum(axis=1, keepdims=True)
    return np.asarray(normals @ centred > cuts, np.float64)


def mean_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted mean, and its standard error."""
    total = float(weights.sum())
    mean = float(values @ weights) / total
    deviations = (values - mean) * weights
    return mean, math.sqrt(deviations @ deviations) / total
