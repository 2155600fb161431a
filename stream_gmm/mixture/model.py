"""A mixture that follows a stream by stepwise EM (Cappé and Moulines; Liang and Klein)."""

import json
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ..columns.arrays import Floats, Ints, State
from . import batch, births
from .adaptation import Adaptation
from .density import Density
from .kernels.posterior import Posterior, Scores
from .observations import Observations
from .options import Options
from .statistics import SufficientStatistics
from .structure import NEW, Structure, cheapest_merge


@dataclass
class _Progress:
    seen: int
    next_id: int
    unseen: list[int]
    """Features that have had no values so far. They count as missing until they are learned."""


class Mixture:
    """The caller cuts the stream into blocks. Scoring changes nothing; `learn` takes one step.

    >>> rng = np.random.default_rng(0)
    >>> mixture = Mixture.start(Observations.of(rng.normal(0, 1, (1000, 1))), Options(2))
    >>> for _ in range(5):
    ...     mixture.learn(Observations.of(rng.normal([[0], [50]] * 500)))
    >>> np.abs(mixture.means).round().ravel().tolist()
    [0.0, 50.0]
    """

    def __init__(
        self, density: Density, ids: Ints, progress: _Progress, rng: np.random.Generator
    ) -> None:
        self.density, self._progress, self._rng = density, progress, rng
        self._adaptation = Adaptation()
        self.ids = ids
        """A component keeps its id for life, and no id is used again."""

    @classmethod
    def start(
        cls,
        rows: Observations,
        options: Options,
        weights: Floats | None = None,
        *,
        seed: int = 0,
        n_init: int = 3,
        max_iter: int = 30,
        tol: float = 1e-3,
    ) -> Self:
        """Fit a warm-up window by batch EM. At least one of its rows must have weight."""
        rng = np.random.default_rng(seed)
        fit = batch.fit(rows, weights, options, batch.Effort(n_init, max_iter, tol), rng)
        return cls.after(fit, rows, options, rng)

    @classmethod
    def after(
        cls, fit: batch.Fit, rows: Observations, options: Options, rng: np.random.Generator
    ) -> Self:
        """The mixture that continues online from a batch fit to these rows."""
        density = Density(fit.density.statistics, fit.density.n_rows, options)
        unseen = np.flatnonzero(np.isnan(rows.numbers).all(axis=1)).tolist()
        progress = _Progress(int(density.n_rows), len(density), unseen)
        return cls(density, np.arange(len(density)), progress, rng)

    @property
    def seen(self) -> int:
        """How many rows were learned."""
        return self._progress.seen

    @property
    def weights(self) -> Floats:
        return self.density.weights

    @property
    def means(self) -> Floats:
        """(components, features)"""
        return self.density.means

    @property
    def covariances(self) -> Floats:
        """(components, features, features), with the floor."""
        covariances = self.density.covariances
        if self.density.options.diagonal:
            return covariances[..., 0] * np.eye(self.means.shape[1])
        return covariances[:, 0]

    @property
    def categories(self) -> Floats:
        """(components, categorical features, codes): the probability of each code."""
        return self.density.categories

    def score(self, rows: Observations) -> Scores:
        return self.expect(rows).scores()

    def expect(self, rows: Observations) -> Posterior:
        """The E step, for a caller who needs only part of its result."""
        return self.density.expect(rows.without(self._progress.unseen))

    def learn(
        self,
        rows: Observations,
        weights: Floats | None = None,
        responsibilities: Floats | None = None,
    ) -> None:
        """Take a step on a block. A row of weight 0 is not learned.

        `responsibilities` from `score` save the E step, unless the mixture adapts.
        """
        weights = rows.usable_weights(weights)
        if not weights.any():
            return
        if self._progress.unseen:
            rows = self._meet_new_features(rows, weights)
        if self.density.options.adapt:
            structure = Structure(self.density, self.ids)
            self._adopt(self._adaptation.learn(structure, rows, weights, self._step, self._rng))
            return
        if responsibilities is None:
            shares = self.density.expect(rows).responsibilities
        else:
            shares = rows.tiles.gather(responsibilities.T)
        self.density = self._step(self.density, rows, weights, shares)

    def _meet_new_features(self, rows: Observations, weights: Floats) -> Observations:
        """Give a feature that has its first values the same mean and variance in all components."""
        unseen = self._progress.unseen
        counts = (~np.isnan(rows.numbers[unseen]) & (weights > 0)).sum(axis=1)
        for feature in np.array(unseen)[counts >= births.MIN_OUTLIERS].tolist():
            values = rows.numbers[feature, (weights > 0) & ~np.isnan(rows.numbers[feature])]
            statistics = self.density.statistics.with_feature(feature, values.mean(), values.var())
            self.density = self.density.of(statistics)
            unseen.remove(feature)
        return rows.without(unseen)

    def _step(
        self, density: Density, rows: Observations, weights: Floats, shares: Floats
    ) -> Density:
        """S <- (1 - step) S + step s(block)"""
        options, size = density.options, int(np.count_nonzero(weights))
        self._progress.seen += size
        step = max((size / self.seen) ** options.decay, 1 - 0.5 ** (size / options.half_life))
        block = density.summarise(rows, weights * (step / size), shares)
        past = density.statistics.scaled(1 - step)
        past.mass[len(self.ids) :] = past.counts[len(self.ids) :] = 0  # New ones have no past.
        n_rows = 1 / ((1 - step) ** 2 / density.n_rows + step**2 / size)
        return Density(past.plus(block), n_rows, options)

    def _adopt(self, structure: Structure) -> None:
        self.density, self.ids = structure
        for place in np.flatnonzero(self.ids == NEW):
            self.ids[place] = self._progress.next_id
            self._progress.next_id += 1

    def recode(self, new_codes: Ints | None) -> None:
        """Follow a change that `Vocabulary.learn` reported."""
        if new_codes is not None:
            self.density = self.density.of(self.density.statistics.recoded(new_codes))

    def merge(self, state: State, share: float, new_codes: Ints | None = None) -> None:
        """Blend in a copy of this mixture that learned from other rows, component by component.

        Only the components that both have are blended. `new_codes` is from `Vocabulary.translate`.
        """
        if state["progress"]["unseen"] != self._progress.unseen:
            return  # One of the two has not seen a feature yet, and has placeholders for it.
        ours, theirs = self.density.statistics, SufficientStatistics(**state["statistics"])
        if new_codes is not None:
            theirs = theirs.recoded(new_codes)
        _, our_places, their_places = np.intersect1d(self.ids, state["ids"], return_indices=True)
        theirs = ours.put(our_places, theirs.take(their_places))
        self.density = self.density.of(ours.scaled(1 - share).plus(theirs.scaled(share)))

    def pool(self, other: "Mixture", new_codes: Ints) -> None:
        """Take in a mixture fitted apart: its components join ours, and the closest merge."""
        ours, theirs = self.density, other.density.statistics.recoded(new_codes)
        self._progress.seen += other.seen
        share = other.seen / self.seen
        both = ours.statistics.scaled(1 - share).joined(theirs.scaled(share))
        density = Density(ours.statistics, ours.n_rows + other.density.n_rows, ours.options)
        structure = Structure(density, self.ids).extended(both)
        while structure.spare < 0:
            structure = cheapest_merge(structure, self._rng).result
        self._adopt(structure)

    def state(self) -> State:
        statistics = self.density.statistics._asdict()
        return {
            "statistics": {name: array.copy() for name, array in statistics.items()},
            "n_rows": self.density.n_rows,
            "ids": self.ids.copy(),
            "progress": asdict(self._progress),
            "adaptation": asdict(self._adaptation),
            "rng": json.dumps(self._rng.bit_generator.state),  # Its integers have 128 bits.
        }

    @classmethod
    def from_state(cls, state: State, options: Options) -> Self:
        statistics = {name: np.array(array) for name, array in state["statistics"].items()}
        density = Density(SufficientStatistics(**statistics), state["n_rows"], options)
        rng = np.random.default_rng(0)
        rng.bit_generator.state = json.loads(state["rng"])
        mixture = cls(
            density, np.array(state["ids"]), _Progress(**deepcopy(state["progress"])), rng
        )
        mixture._adaptation = Adaptation(**state["adaptation"])
        return mixture
