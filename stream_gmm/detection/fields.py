"""The mixtures over further fields: the numbers, and the categories of a stream with no players.

A coarse mixture of one Gaussian has no component to spare, so outliers cannot earn one by
repetition. A fine one follows the shape of the data, and sees what lies between its modes. The
signal is a weighted mean of their negative log-likelihoods. Both learn the likeliest rows alone.
"""

from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..columns.arrays import Floats, Keys, State
from ..features.scaler import RobustScaler
from ..mixture import Mixture, Observations, Options, Vocabulary

_SAMPLE = 2048
"""The mixtures learn from at most this many rows of a block."""
_EVEN_SPREAD = np.sort(np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1)
"""Steps of the golden ratio cover a block evenly, and fall in with no rhythm of the stream."""
_HALF_LIFE, _SCALER_MEMORY, _CODES = 2000, 500_000, 32

_COARSE = Options(min_variance=0.1, decay=0.8, half_life=_HALF_LIFE, adapt=False)
_LEARNED, _WEIGHTS = (0.7, 0.8), np.array([1 / 3, 2 / 3])
"""For the coarse and the fine mixture: the share of rows that it learns, and its part."""
_MOST_SURPRISE = 1.35
"""Nor is a row in the least likely quarter of the past learned: a burst may fill a block."""


@dataclass(frozen=True, eq=False)
class FieldModel:
    """A step makes a new one, so an alert can be explained later by the model that raised it.

    Numbers, their offsets and labels are all of shape (fields, events).
    """

    scaler: RobustScaler
    vocabulary: Vocabulary
    coarse: Mixture
    fine: Mixture

    @classmethod
    def fit(cls, numbers: Floats, labels: Keys) -> Self:
        """Start by concentration steps (Rousseeuw and Van Driessen 1999)."""
        scaler, vocabulary = RobustScaler.of(numbers), Vocabulary(len(labels), _CODES, _HALF_LIFE)
        vocabulary.learn(labels.T)
        plain, whole = _observations(scaler.squash(numbers), vocabulary, labels)
        scores = np.nansum(plain.numbers**2, axis=0)
        for _ in range(3):
            coarse = Mixture.start(plain, _COARSE, _likeliest(scores, 0), n_init=1, max_iter=1)
            scores = -coarse.score(plain).log_likelihood
        fine = Mixture.start(
            whole, _fine(len(numbers)), _likeliest(scores, 1), n_init=1, max_iter=15
        )
        return cls(scaler, vocabulary, coarse, fine)

    def observations(
        self, numbers: Floats, offsets: Floats, labels: Keys
    ) -> tuple[Observations, Observations]:
        """For the coarse and the fine mixture."""
        return _observations(self.scaler.squash(numbers) - offsets, self.vocabulary, labels)

    def score(self, numbers: Floats, offsets: Floats, labels: Keys) -> Floats:
        """A negative log-likelihood."""
        coarse, fine = self._scores(self.observations(numbers, offsets, labels))
        return np.asarray(_WEIGHTS[0] * coarse + _WEIGHTS[1] * fine)

    def signal(self, scores: Floats) -> Floats:
        """From the mixtures' peak, with the far tail drawn in."""
        return np.asarray(40 * np.log1p(np.maximum(scores + self._peak, 0) / 40))

    def _scores(self, rows: tuple[Observations, Observations]) -> list[Floats]:
        pairs = zip((self.coarse, self.fine), rows, strict=True)
        return [-mixture.expect(each).log_likelihood() for mixture, each in pairs]

    @cached_property
    def _peak(self) -> float:
        return float(_WEIGHTS @ [_peak(self.coarse), _peak(self.fine)])

    def stepped(
        self, numbers: Floats, offsets: Floats, labels: Keys, weights: Floats, surprises: Floats
    ) -> Self:
        """After one step of online EM. `surprises` are the rows' own, by the stream's past."""
        if not labels.any():  # Or a rare category could never be learned.
            weights = weights * (surprises < _MOST_SURPRISE)
        size = len(weights)
        if size > _SAMPLE:
            at = (_EVEN_SPREAD * size).astype(np.int64)
            numbers, offsets, labels = numbers[:, at], offsets[:, at], labels[:, at]
            weights = weights[at]
        scaler = self.scaler.towards(RobustScaler.of(numbers), size / _SCALER_MEMORY)
        new = type(self)(scaler, deepcopy(self.vocabulary), copy(self.coarse), copy(self.fine))
        new.fine.recode(new.vocabulary.learn(labels.T, weights))
        rows = new.observations(numbers, offsets, labels)
        # Categories are left out of the choice, or a rare one could never be learned.
        unlabelled = replace(rows[1], codes=np.full_like(rows[1].codes, -1))
        scores = new._scores((rows[0], unlabelled))
        for place, mixture in enumerate((new.coarse, new.fine)):
            mixture.learn(rows[place], weights * _likeliest(scores[place], place))
        return new

    def merged(self, state: State, share: float) -> Self:
        coarse, fine = copy(self.coarse), copy(self.fine)
        coarse.merge(state["coarse"], share)
        fine.merge(state["fine"], share, self.vocabulary.translate(state["vocabulary"]))
        scaler = self.scaler.towards(RobustScaler(*state["scaler"]), share)
        return replace(self, scaler=scaler, coarse=coarse, fine=fine)

    def state(self) -> State:
        return {
            "scaler": np.array(self.scaler),
            "vocabulary": self.vocabulary.state(),
            "coarse": self.coarse.state(),
            "fine": self.fine.state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            RobustScaler(*state["scaler"]),
            Vocabulary.from_state(state["vocabulary"]),
            Mixture.from_state(state["coarse"], _COARSE),
            Mixture.from_state(state["fine"], _fine(state["scaler"].shape[1])),
        )


def _fine(n_fields: int) -> Options:
    """More fields leave fewer rows for each parameter, and so need a higher floor."""
    return replace(
        _COARSE,
        n_components=8,
        min_variance=0.001 * min(max(n_fields, 4), 40),
        n_codes=_CODES,
        adapt=True,
    )


def _observations(
    scaled: Floats, vocabulary: Vocabulary, labels: Keys
) -> tuple[Observations, Observations]:
    scaled, codes = np.ascontiguousarray(scaled), vocabulary.encode(labels.T).T
    return Observations(scaled, codes[:0]), Observations(scaled, codes)


def _likeliest(scores: Floats, place: int) -> Floats:
    return np.asarray(scores <= np.quantile(scores, _LEARNED[place]), np.float64)


def _peak(mixture: Mixture) -> float:
    """The log density at the top of the tallest component."""
    volumes = np.linalg.slogdet(2 * np.pi * mixture.covariances).logabsdet / 2
    return float(np.max(np.log(mixture.weights) - volumes))
