"""The sufficient statistics of a mixture, which are all that EM keeps of past rows."""

from typing import NamedTuple, Self

import numpy as np

from ..columns.arrays import Floats, Ints, Selection

TINY = 1e-300
"""Stands in for a mass of zero as a divisor."""


class SufficientStatistics(NamedTuple):
    """They add and scale like sums, but are stored centred, to avoid catastrophic cancellation.

    Features fall into groups that are independent within a component: one group of them all, or,
    for diagonal covariances, a group for each.
    """

    mass: Floats
    """(components,)"""
    means: Floats
    """(components, groups, width)"""
    covariances: Floats
    """(components, groups, width, width)"""
    counts: Floats
    """(components, categorical features, codes), in the units of `mass`."""

    def scaled(self, factor: float) -> Self:
        return self._replace(mass=self.mass * factor, counts=self.counts * factor)

    def plus(self, other: Self) -> Self:
        """The statistics of both sets of rows, component by component."""
        mass = self.mass + other.mass
        share = (other.mass / np.maximum(mass, TINY))[:, None, None]
        shift = other.means - self.means
        theirs = share[..., None]
        covariances = (1 - theirs) * (self.covariances + theirs * outer(shift))
        covariances += theirs * other.covariances
        return type(self)(mass, self.means + share * shift, covariances, self.counts + other.counts)

    def take(self, components: Selection) -> Self:
        return type(self)(*(part[components] for part in self))

    def put(self, components: int | Ints, other: Self) -> Self:
        """A copy in which these components are those of `other`."""
        copy = type(self)(*(part.copy() for part in self))
        for part, replacement in zip(copy, other, strict=True):
            part[np.atleast_1d(components)] = replacement
        return copy

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))

    def with_feature(self, feature: int, mean: float, variance: float) -> Self:
        """A copy in which this feature is alike in all components, and independent of the rest."""
        group, place = divmod(feature, self.means.shape[2])
        means, covariances = self.means.copy(), self.covariances.copy()
        covariances[:, group, place, :] = covariances[:, group, :, place] = 0
        means[:, group, place], covariances[:, group, place, place] = mean, variance
        return self._replace(means=means, covariances=covariances)

    def recoded(self, new_codes: Ints) -> Self:
        """Move the counts of code `c` of feature `f` to `new_codes[f, c]`."""
        counts = np.zeros_like(self.counts)
        for feature, codes in enumerate(new_codes):
            np.add.at(counts[:, feature].T, codes, self.counts[:, feature].T)
        return self._replace(counts=counts)


def outer(vectors: Floats) -> Floats:
    return vectors[..., :, None] * vectors[..., None, :]


def diagonal(matrices: Floats) -> Floats:
    """The diagonals of a stack of matrices, as a view that can be written to."""
    view = matrices.diagonal(axis1=-2, axis2=-1)
    view.flags.writeable = True
    return view
