"""A mixture, with the category codes and the scales of the user's columns."""

import math
from dataclasses import replace

import numpy as np

from ...columns.arrays import Floats
from .. import batch
from ..density import Density
from ..model import Mixture
from ..observations import Observations
from ..options import Options
from ..structure import Structure, cheapest_merge
from .dataset import Dataset
from .labels import Labels
from .parameters import Parameters, checked_options

_PATIENCE = 3
"""The search for a number of components ends after this many fail to lower the BIC."""


class ColumnMixture:
    def __init__(self, dataset: Dataset, parameters: Parameters, seed: int) -> None:
        """Fit by batch EM."""
        options, rng = checked_options(parameters), np.random.default_rng(seed)
        self._reg_covar, self._scales = parameters.reg_covar, _scales(dataset.numbers)
        options = replace(options, min_variance=self._floor())
        self.labels = Labels(dataset.labels.shape[1], options.n_codes, options.half_life)
        self.labels.learn(dataset.labels, dataset.weights)
        rows = self.observe(dataset)
        effort = batch.Effort(parameters.n_init, parameters.max_iter, parameters.tol)
        if parameters.means_init is not None:
            means = np.asarray(parameters.means_init, np.float64)
            self.fit = batch.fit(rows, dataset.weights, options, effort, rng, means)
        elif parameters.n_components == "auto":
            self.fit = self._fit_by_bic(rows, dataset.weights, options, effort, rng)
        else:
            self.fit = batch.fit(rows, dataset.weights, options, effort, rng)
        self.mixture = Mixture.after(self.fit, rows, options, rng)

    def learn(self, dataset: Dataset) -> None:
        """Take one step of online EM."""
        if (unknown := np.isnan(self._scales)).any():
            self._scales[unknown] = _scales(dataset.numbers[:, unknown])
            old = self.mixture.density
            options = replace(old.options, min_variance=self._floor())
            self.mixture.density = Density(old.statistics, old.n_rows, options)
        self.mixture.recode(self.labels.learn(dataset.labels, dataset.weights))
        self.mixture.learn(self.observe(dataset), dataset.weights)

    def pool(self, other: "ColumnMixture") -> None:
        moved, theirs = self.labels.absorb(other.labels)
        self.mixture.recode(moved)
        self.mixture.pool(other.mixture, theirs)

    def n_parameters(self, density: Density) -> int:
        options, n_features = density.options, density.means.shape[1]
        each = options.n_parameters(n_features) - options.hard
        each += sum(value is not None for values in self.labels.values() for value in values)
        shared = options.n_covariance_parameters(n_features) * options.tied
        return len(density) * each + shared - (not options.hard)

    def observe(self, dataset: Dataset) -> Observations:
        return Observations.of(dataset.numbers, self.labels.encode(dataset.labels))

    def _floor(self) -> Floats:
        floor: Floats = self._reg_covar * np.nan_to_num(self._scales, nan=1.0) ** 2 + 1e-280
        return floor

    def _fit_by_bic(
        self,
        rows: Observations,
        weights: Floats,
        options: Options,
        effort: batch.Effort,
        rng: np.random.Generator,
    ) -> batch.Fit:
        n_rows = max(len(rows), weights.sum())  # Weights may be counts, or shares that sum to 1.

        def bic(fit: batch.Fit) -> float:
            return float(
                self.n_parameters(fit.density) * math.log(n_rows) - 2 * n_rows * fit.history[-1]
            )

        fits: list[batch.Fit] = []
        for size in range(1, options.n_components + 1):
            fits.append(batch.fit(rows, weights, replace(options, n_components=size), effort, rng))
            if len(fits) > np.argmin(list(map(bic, fits))) + _PATIENCE:
                break
        best = min(fits, key=bic)
        # A poor start makes a number of components look worse than it is, so try merging too.
        while len(best.density) > 1:
            merged = cheapest_merge(
                Structure(best.density, np.arange(len(best.density))), rng
            ).result
            fewer = batch.iterate(merged.density, rows, weights / len(rows), effort)
            if bic(fewer) >= bic(best):
                break
            best = fewer
        return best


def _scales(numbers: Floats) -> Floats:
    """About each column's standard deviation if it is Gaussian, and NaN if it is constant.

    It is the median step between deciles of the distinct values. That ignores ties, outliers and
    the space between clusters, any of which would make the variance floor far too low or too high.
    """
    scales = np.full(numbers.shape[1], np.nan)
    for i, column in enumerate(numbers[:: 1 + len(numbers) // 2048].T):
        if len(values := np.unique(column[~np.isnan(column)])) > 1:
            deciles = np.interp(
                np.arange(11) / 10 * (len(values) - 1), np.arange(len(values)), values
            )
            scales[i] = 3 * np.sort(deciles[1:] - deciles[:-1])[4]
    return scales
