"""The mixture that a set of statistics implies, and the two steps of EM under it."""

import math

import numpy as np

from ..columns.arrays import Floats, Ints
from .kernels.diagonal import DiagonalGaussians
from .kernels.full import FullGaussians
from .kernels.lanes import blank
from .kernels.posterior import Posterior, Scores, apply_bayes, weigh_and_count
from .observations import Observations
from .options import Options
from .statistics import TINY, SufficientStatistics, diagonal, outer

_ROUNDING = 1e-11
"""This share of a variance outweighs rounding errors, which keeps covariances positive definite."""


class Density:
    """An immutable mixture. Each step of EM makes a new one."""

    def __init__(self, statistics: SufficientStatistics, n_rows: float, options: Options) -> None:
        """`n_rows` is the effective sample size of the statistics, for smoothing and adapting."""
        self.statistics, self.n_rows, self.options = statistics, n_rows, options
        size, groups, width = statistics.means.shape
        mass = statistics.mass.sum()
        self.shares: Floats = np.maximum(statistics.mass / mass, TINY)
        self.weights = np.full(size, 1 / size) if options.hard else self.shares
        self.means = statistics.means.reshape(size, groups * width)
        self.covariances = self._constrained_covariances()
        kind = DiagonalGaussians if options.diagonal else FullGaussians
        self._gaussians = kind(self.means, self.covariances)
        log_volumes = np.log(diagonal(self._gaussians.cholesky)).sum(axis=(1, 2))
        self._constants = np.log(self.weights) - log_volumes
        self._constants -= groups * width * math.log(2 * math.pi) / 2
        counts = statistics.counts * (n_rows / mass) + options.smoothing / options.n_codes
        self.categories: Floats = counts / counts.sum(axis=2, keepdims=True)
        self._log_categories = np.zeros((size, counts.shape[1], 1 + options.n_codes))
        self._log_categories[..., 1:] = np.log(self.categories)

    def __len__(self) -> int:
        return len(self.weights)

    def of(self, statistics: SufficientStatistics) -> "Density":
        """A mixture of the same kind, from other statistics."""
        return Density(statistics, self.n_rows, self.options)

    def expect(self, rows: Observations) -> Posterior:
        """The E step. A row's result does not depend on the other rows, to the last bit."""
        tiles = rows.tiles
        terms = blank(len(tiles.rows), len(self))
        evidence, closeness = blank(2, len(tiles.rows), 1)
        self._gaussians.measure(tiles, terms, closeness)
        apply_bayes(terms, self._constants, tiles.codes, self._log_categories, evidence)
        return Posterior(tiles, terms, evidence, closeness)

    def score(self, rows: Observations) -> Scores:
        return self.expect(rows).scores()

    def summarise(
        self, rows: Observations, weights: Floats, shares: Floats
    ) -> SufficientStatistics:
        """The statistics of these rows, counting what is expected of their missing values.

        `shares` are responsibilities in tiles, as `expect` gives them. They are overwritten.
        """
        if self.options.hard:
            shares[:] = shares.argmax(axis=1)[:, None] == np.arange(len(self))[:, None]
        mass, counts = np.empty(len(self)), np.zeros(self._log_categories.shape)
        weigh_and_count(shares, rows.tiles.gather(weights[None]), rows.tiles.codes, mass, counts)
        sums, products = self._gaussians.moments(rows.tiles, shares)
        divisor = np.maximum(mass, TINY)[:, None, None]
        shift = sums / divisor
        covariances = products / divisor[..., None]
        diagonal(covariances)[...] *= 1 + 1e-13  # Outweighs the rounding of the next line.
        covariances -= outer(shift)
        means = self.statistics.means + shift
        return SufficientStatistics(mass, means, covariances, counts[..., 1:])

    def draw(self, components: Ints, rng: np.random.Generator) -> Observations:
        """One random row from each of these components."""
        means = self.statistics.means
        numbers = rng.standard_normal((*means.shape[1:], len(components)))
        codes = np.empty((self.categories.shape[1], len(components)), np.int64)
        for k, cholesky in enumerate(self._gaussians.cholesky):
            (own,) = np.nonzero(components == k)
            numbers[..., own] = means[k, ..., None] + cholesky @ numbers[..., own]
            for feature, chances in enumerate(self.categories[k]):
                codes[feature, own] = rng.choice(len(chances), len(own), p=chances)
        return Observations(numbers.reshape(self.means.shape[1], len(components)), codes)

    def _constrained_covariances(self) -> Floats:
        """The covariances with the variance floor added, constrained to the chosen type."""
        options, covariances = self.options, self.statistics.covariances.copy()
        variances = diagonal(covariances)
        spread = variances.reshape(self.means.shape) + (self.means - self.shares @ self.means) ** 2
        floor = options.variance_floor * (self.shares @ spread) + options.min_variance
        variances += _ROUNDING * variances + floor.reshape(variances.shape[1:])
        if options.spherical:
            covariances[:] = covariances.mean(axis=1, keepdims=True)
        if options.tied:
            covariances[:] = np.tensordot(self.shares, covariances, 1)
        return covariances
