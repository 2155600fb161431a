"""All that the detector learns of the economy: two mixtures, each with its calibration.

The coarse one is a single Gaussian over the event and its player's signals. It has no component to
spare, so abuse cannot earn one by repetition. The fine one knows the event alone, in detail: its
price points, its types, and the gaps between them.
"""

from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..columns.arrays import Floats, Ints, Keys, State
from ..mixture import Mixture, Observations, Options, Vocabulary
from ..settings.events import EventSettings
from .calibration import Calibration, histogram
from .columns import Features, Feedback
from .frame import Frame
from .signals import SIGNALS, Norms
from .triage import EXTREME

_SAMPLE = 2048
"""The mixtures learn from at most this many events of a block. The calibrations count them all."""
_EVEN_SPREAD = np.sort(np.arange(_SAMPLE) * (5**0.5 - 1) / 2 % 1)
"""Steps of the golden ratio cover a block evenly, and fall in with no rhythm of the stream."""
_HALF_LIFE, _DECAY = 10_000, 0.8
"""In sampled events."""
_CALIBRATION_MEMORY, _FRAME_MEMORY = 80_000, 500_000
"""In events. The frame moves so slowly that the mixtures hardly feel it."""
_FINE_COMPONENTS, _CODES = 8, 32

_TRIMMED, _TRIMMED_WITHOUT_PLAYERS, _TRIMMED_AT_FIRST = 0.002, 0.3, 0.1
"""Events with a lower p-value are not learned. Where there are no players, nothing tells a crowd
from one account that repeats itself, and the coarse mixture keeps to the likeliest events."""
_CHANGED = 0.7
"""Where a crowd of players scores less like the past than this, the mixtures let the past go."""
_WILD = 1.5
"""A session teaches no habits if it held an event with this many times an extreme score."""


class Design:
    """The shape of the model for a kind of stream. Its rows are size, numeric fields, signals."""

    def __init__(self, settings: EventSettings) -> None:
        n_numeric = len(settings.numeric)
        self.n_own, self.has_players = 1 + n_numeric, bool(settings.player)
        self.trimmed = _TRIMMED if settings.player else _TRIMMED_WITHOUT_PLAYERS
        # An honest player's repeated oddities earn strikes too, and so weigh little.
        self.undercount = 1.4 if settings.player else 1.0
        # Where players have habits, an amount says less in itself than beside the habit.
        floors = [1.5 if settings.player else 0.02, *[0.1] * n_numeric]
        signals = SIGNALS.values() if settings.player else ()
        floors += [each.min_variance for each in signals]
        self.wildness = np.array([each.wildness for each in signals])
        self.coarse = Options(
            min_variance=np.array(floors), decay=_DECAY, half_life=_HALF_LIFE, adapt=False
        )
        self.fine = Options(
            n_components=_FINE_COMPONENTS,
            diagonal=True,
            variance_floor=0.003,
            min_variance=0.001,
            n_codes=_CODES,
            decay=_DECAY,
            half_life=_HALF_LIFE,
        )


@dataclass(frozen=True, eq=False)
class Model:
    """A step makes a new one, so an alert can be explained later by the model that raised it."""

    design: Design
    frame: Frame
    vocabulary: Vocabulary
    coarse: Mixture
    fine: Mixture
    calibrations: list[Calibration]
    change_rates: Floats
    """For each categorical field, how often a player shows a value that is new to them."""
    seen: int

    @classmethod
    def fit(cls, design: Design, features: Features, weights: Floats) -> Self:
        """Start from the warm-up, by concentration steps (Rousseeuw and Van Driessen 1999)."""
        frame = Frame.of(features.numeric)
        vocabulary = Vocabulary(len(features.labels), _CODES, _HALF_LIFE)
        vocabulary.learn(features.labels.T, weights)
        whole, own = _observations(features, frame, vocabulary)
        centred = whole.numbers - Frame.of(whole.numbers).centre[:, None]
        scores = np.nansum(centred**2, axis=0)
        for _ in range(3):
            kept = scores <= np.quantile(scores, 1 - max(design.trimmed, _TRIMMED_AT_FIRST))
            coarse = Mixture.start(whole, design.coarse, weights * kept, n_init=1, max_iter=1)
            scores = -coarse.score(whole).log_likelihood
        kept = scores <= np.quantile(scores, 0.99)
        fine = Mixture.start(own, design.fine, weights * kept, n_init=1, max_iter=15)
        unchanging = np.zeros(len(features.changed))
        model = cls(design, frame, vocabulary, coarse, fine, [], unchanging, len(weights))
        calibrations = [
            Calibration(histogram(each, weights), design.undercount)
            for each in model.score(features)
        ]
        return replace(model, calibrations=calibrations)

    def observations(self, features: Features) -> tuple[Observations, Observations]:
        """For the coarse and the fine mixture."""
        return _observations(features, self.frame, self.vocabulary)

    def score(self, features: Features) -> Floats:
        """(2, events): under the coarse and the fine mixture, in nats below each one's peak."""
        whole, own = self.observations(features)
        coarse, fine = self.coarse.score(whole), self.fine.score(own)
        return np.array(
            [self.peaks[0] - coarse.log_likelihood, self.peaks[1] - fine.log_likelihood]
        )

    def surprise(self, scores: Floats) -> Floats:
        return np.array([c.surprise(s) for c, s in zip(self.calibrations, scores, strict=True)])

    @cached_property
    def peaks(self) -> Floats:
        return np.array([_peak(self.coarse), _peak(self.fine)])

    @cached_property
    def norms(self) -> Norms:
        means, signals = self.coarse.means[0], slice(self.design.n_own, None)
        by_type = self.fine.weights[:, None] * self.fine.categories[:, 0]
        sizes = self.fine.means[:, 0] - self.fine.weights @ self.fine.means[:, 0]
        return Norms(
            size=float(means[0]),
            # A type with well under 1% of the events has not earned an allowance.
            premiums=(sizes @ by_type / (by_type.sum(axis=0) + 0.01)).clip(0),
            means=means[signals].copy(),
            precisions=self.design.wildness / self.coarse.covariances[0].diagonal()[signals],
            wild=2 * _WILD * float(self.calibrations[0].score(EXTREME)),
            loyalty=(1 - self.change_rates) ** 4,
        )

    @cached_property
    def median_score(self) -> float:
        """Under the coarse mixture."""
        return float(self.calibrations[0].score(np.log(2)))

    def type_codes(self, labels: Keys) -> Ints:
        return self.vocabulary.encode(labels[:1].T)[:, 0]

    def stepped(self, features: Features, feedback: Feedback) -> Self:
        """After one step of online EM."""
        size = len(feedback.weights)
        if not size:
            return self
        seen = self.seen + size
        step = size / min(seen / 1.5 + size / 3, _CALIBRATION_MEMORY)
        counts = [histogram(scores, feedback.weights) for scores in feedback.scores]
        calibrations = [
            old.stepped(new, step) for old, new in zip(self.calibrations, counts, strict=True)
        ]
        if size > _SAMPLE:
            sample = (_EVEN_SPREAD * size).astype(np.int64)
            features, feedback = features.take(sample), feedback.take(sample)
        weights, frame = feedback.weights, self.frame
        if len(features.numeric):
            frame = frame.towards(Frame.of(features.numeric), size / _FRAME_MEMORY)
        vocabulary, coarse, fine = deepcopy(self.vocabulary), copy(self.coarse), copy(self.fine)
        likeness = self.calibrations[0].likeness(counts[0])
        if self.design.has_players and likeness < _CHANGED:
            for mixture in (coarse, fine):
                mixture.forget(1 - max(likeness, 0.01))
        fine.recode(vocabulary.learn(features.labels.T, weights))
        whole, own = _observations(features, frame, vocabulary)
        coarse.learn(whole, weights * (feedback.surprises < -np.log(self.design.trimmed)))
        fine.learn(own, weights * (feedback.surprises < -np.log(_TRIMMED)))
        changes, chances = (features.changed == 1) @ weights, (features.changed >= 0) @ weights
        rates = (1 - step) * self.change_rates + step * changes / (chances + 1)
        return type(self)(self.design, frame, vocabulary, coarse, fine, calibrations, rates, seen)

    def merged(self, state: State, share: float) -> Self:
        coarse, fine = copy(self.coarse), copy(self.fine)
        coarse.merge(state["coarse"], share)
        fine.merge(state["fine"], share, self.vocabulary.translate(state["vocabulary"]))
        return replace(
            self,
            frame=self.frame.towards(Frame(*state["frame"]), share),
            coarse=coarse,
            fine=fine,
            calibrations=[
                ours.merged(theirs, share)
                for ours, theirs in zip(self.calibrations, state["histograms"], strict=True)
            ],
            change_rates=(1 - share) * self.change_rates + share * state["change_rates"],
        )

    def state(self) -> State:
        return {
            "frame": np.array(self.frame),
            "vocabulary": self.vocabulary.state(),
            "coarse": self.coarse.state(),
            "fine": self.fine.state(),
            "histograms": np.array([each.counts for each in self.calibrations]),
            "change_rates": self.change_rates.copy(),
            "seen": self.seen,
        }

    @classmethod
    def from_state(cls, design: Design, state: State) -> Self:
        return cls(
            design,
            Frame(*state["frame"]),
            Vocabulary.from_state(state["vocabulary"]),
            Mixture.from_state(state["coarse"], design.coarse),
            Mixture.from_state(state["fine"], design.fine),
            [Calibration(counts, design.undercount) for counts in state["histograms"]],
            state["change_rates"],
            state["seen"],
        )


def _observations(
    features: Features, frame: Frame, vocabulary: Vocabulary
) -> tuple[Observations, Observations]:
    numeric = frame.squash(features.numeric) if len(features.numeric) else features.numeric
    numbers = np.concatenate([features.size[None], numeric, features.signals])
    codes = vocabulary.encode(features.labels.T).T
    # A rare country is no news in a player who has always been there.
    codes[1:] = np.where(features.changed == 0, -1, codes[1:])
    return Observations(numbers, codes[:0]), Observations(numbers[: 1 + len(numeric)], codes)


def _peak(mixture: Mixture) -> float:
    """The log density at the top of the tallest component."""
    volumes = np.linalg.slogdet(2 * np.pi * mixture.covariances).logabsdet / 2
    return float(np.max(np.log(mixture.weights) - volumes))
