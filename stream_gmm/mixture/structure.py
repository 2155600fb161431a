"""Adds, retires and merges components, and measures the likelihood that a merge loses."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import Floats, Ints
from .density import Density
from .observations import Observations
from .statistics import TINY, SufficientStatistics, diagonal

NEW = -1
"""The id of a new component, until the `Mixture` gives it one of its own."""

_DRAWS = 128
"""Rows drawn from each component to measure what a merge loses."""

_REDUNDANT = 0.2
"""Two components are redundant if merging loses less than this, in nats a row of the lighter."""

_LEAST_GAIN = 0.001
"""A redundant component is kept if it gains more than this, in nats for each row of the stream."""


class Structure(NamedTuple):
    density: Density
    ids: Ints

    @property
    def spare(self) -> int:
        """How many more components there is room for."""
        return self.density.options.n_components - len(self.ids)

    def extended(self, statistics: SufficientStatistics) -> "Structure":
        """With these statistics, which have further components at the end."""
        added = np.full(len(statistics.mass) - len(self.ids), NEW)
        return Structure(self.density.of(statistics), np.append(self.ids, added))

    def without(self, component: int) -> "Structure":
        kept = np.arange(len(self.ids)) != component
        return Structure(self.density.of(self.density.statistics.take(kept)), self.ids[kept])

    def merged(self, first: int, second: int) -> "Structure":
        """The heavier of the two keeps its place and its id, unless it is new."""
        statistics = self.density.statistics
        gone, heir = sorted((first, second), key=lambda k: (self.ids[k] != NEW, statistics.mass[k]))
        union = statistics.take(np.array([heir])).plus(statistics.take(np.array([gone])))
        kept = np.arange(len(self.ids)) != gone
        return Structure(self.density.of(statistics.put(heir, union).take(kept)), self.ids[kept])


class Merge(NamedTuple):
    result: Structure
    loss: float
    """In nats a row."""
    share: float
    """The weight of the lighter component."""


def pruned(
    structure: Structure, rows: Observations, weights: Floats, rng: np.random.Generator
) -> Structure:
    """Retire the components that hold less than half a row, and merge redundant ones.

    One cluster in three pieces may fit worse in two and better in one. So merging goes on while it
    loses little, and of all the mixtures on the way, the one that fits the block best is kept.
    """
    while (
        structure.density.shares.min() * structure.density.n_rows < 0.5 and len(structure.ids) > 1
    ):
        structure = structure.without(int(structure.density.shares.argmin()))
    density, path = structure.density, [structure]
    # As in AIC, a component must pay for its parameters.
    price = density.options.n_parameters(density.means.shape[1]) / density.n_rows
    while len(path[-1].ids) > 1 and not density.options.hard:  # k-means is meant to cut clusters.
        merge = cheapest_merge(path[-1], rng)
        if merge.loss > price + _REDUNDANT * merge.share:
            break
        path.append(merge.result)

    def merit(candidate: Structure) -> float:
        mean = np.average(candidate.density.expect(rows).log_likelihood(), weights=weights)
        return float(mean - (price + _LEAST_GAIN) * len(candidate.ids))

    return max(path, key=merit) if len(path) > 1 else structure


def cheapest_merge(structure: Structure, rng: np.random.Generator) -> Merge:
    """Find the merge that loses the least likelihood.

    It is measured on rows drawn from the mixture, since a block may lack some components' rows.
    """
    density = structure.density
    sources = np.arange(len(density)).repeat(_DRAWS)
    rows, weights = density.draw(sources, rng), density.weights[sources] / _DRAWS
    before, responsibilities = density.score(rows)
    merges = []
    for pair in _likely_pairs(density, responsibilities * np.sqrt(weights)[:, None]):
        result = structure.merged(*pair)
        change = np.minimum(result.density.expect(rows).log_likelihood() - before, 5)
        # Two estimates of one Kullback-Leibler divergence. The second is the steadier near zero.
        loss = max(-change @ weights, (np.expm1(change) - change) @ weights)
        merges.append(Merge(result, float(loss), float(density.shares[list(pair)].min())))
    return min(merges, key=lambda merge: merge.loss)


def _likely_pairs(density: Density, responsibilities: Floats) -> list[tuple[int, int]]:
    """The two pairs that overlap most, and the two whose union would be least stretched."""
    first, second = np.triu_indices(len(density), 1)
    products = responsibilities.T @ responsibilities
    norms = np.sqrt(products.diagonal()) + TINY
    overlap = products[first, second] / norms[first] / norms[second]
    variances = diagonal(density.covariances).reshape(density.means.shape)
    one, other = density.shares[first, None], density.shares[second, None]
    share = one / (one + other)
    union = share * variances[first] + (1 - share) * variances[second]
    union += share * (1 - share) * (density.means[first] - density.means[second]) ** 2
    stretch = one * np.log(union / variances[first]) + other * np.log(union / variances[second])
    best = np.union1d(np.argsort(-overlap)[:2], np.argsort(stretch.sum(axis=1))[:2])
    return list(zip(first[best].tolist(), second[best].tolist(), strict=True))
