"""Gives outliers, the rows far from every component, a new component if there are enough."""

import math

import numpy as np

from ..columns.arrays import Floats, Ints
from .kernels.posterior import Posterior
from .observations import Observations
from .seeding import enclosing
from .structure import Structure, cheapest_merge

MIN_OUTLIERS = 5
"""Fewer outliers than this in one block are taken for noise."""

_EXTREME = 1000
"""A row is not learned if its squared distance is this many times that of the other outliers."""

_ABSENT = 0.25
"""The cost of retiring a component that has no rows in the block, in nats for each past row."""


def far_rows(posterior: Posterior, weights: Floats) -> tuple[Ints, Ints]:
    """The outliers, and separately the few so extreme that they would distort any component."""
    n_features = posterior.tiles.values.shape[1]
    # Under 1 row in 8,000 of a Gaussian is further out than this (Laurent and Massart 2000).
    reach = n_features + 6 * math.sqrt(n_features) + 18
    far, distances = posterior.beyond(reach)
    far, distances = far[weights[far] > 0], distances[weights[far] > 0]
    extreme = distances > _EXTREME * (
        np.sort(distances)[-MIN_OUTLIERS] if len(far) >= MIN_OUTLIERS else reach
    )
    return far[~extreme], far[extreme]


def with_newborn(
    structure: Structure, rows: Observations, weights: Floats, outliers: Ints
) -> Structure:
    """Add a component around the outliers, weighted as it would be in this block."""
    old = structure.density
    newborn = enclosing(rows.take(outliers), weights[outliers], old.options)
    share = weights[outliers].sum() / weights.sum()
    newborn = newborn.scaled(share * old.statistics.mass.sum() / newborn.mass.sum())
    return structure.extended(old.statistics.joined(newborn))


def within_limit(structure: Structure, present: Floats, rng: np.random.Generator) -> Structure:
    """Retire or merge a component if there are too many. `present` has their shares of a block."""
    if structure.spare >= 0:
        return structure
    merge, shares = cheapest_merge(structure, rng), structure.density.shares
    absent = (present < shares / 20) & structure.density.options.forgets
    costs = np.where(absent, _ABSENT * shares, np.inf)
    return structure.without(int(costs.argmin())) if costs.min() < merge.loss else merge.result
