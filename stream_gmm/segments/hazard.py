"""How fast players come back: a rate for each segment, scaled by a player's own habits.

It is a proportional-hazards regression on grouped times (a complementary log-log link), kept
current as a Gaussian posterior over its coefficients that each period's returns update.
"""

from collections.abc import Callable

import numpy as np

from ..columns.arrays import Bools, Floats, State
from .model import SEGMENTS
from .summaries import Summaries

PERIODS = 4
"""How many make a horizon. Returns are counted, and forecast, a period at a time."""

_HABITS = {  # Each one's prior mean, which matters to a small stream.
    "recency": -0.1,
    "tenure": 0.0,
    "settled tenure": -0.4,
    "active days": 0.5,
    "one-off": 0.0,
    "recent days": 0.4,
    "daily spend": 0.15,
    "overdue": -0.3,
    "within habit": 0.0,
    "due by habit": 0.0,
    "monthly renewal": 0.0,
    "there from the start": 0.0,
}
_PRIOR_MEAN = np.array([0, *_HABITS.values(), *[0] * SEGMENTS])
_PRIOR_PRECISION = np.diag([0.01, *[4] * len(_HABITS), *[20] * SEGMENTS])

_MEMORY = 4.0
"""In horizons: how long evidence takes to fade by a factor of e."""
_DRIFT = 0.01
"""The variance that the overall log rate gains in a horizon."""
_PERIOD_VARIANCE = 0.015
"""The variance of one period's own log rate: a sale, a holiday."""
_LONG_WEEKEND = 3.0
"""In days: a stream that is silent for longer has a gap."""


def _covariates(players: Summaries, memberships: Floats, horizon_days: float) -> Floats:
    """(coefficients, players): a constant, then `_HABITS` in order, then the memberships."""
    recency, tenure = players.recency / horizon_days, players.tenure / horizon_days
    days, span = players.active_days, tenure - recency
    overdue = recency * days / (span + 0.5)
    early = recency + 0.5 / PERIODS - span / np.maximum(days - 1, 1)
    # Whether the day that a monthly pass renews falls in the coming period.
    ending = players.recency + horizon_days / PERIODS
    renewal = np.minimum(31.5 - players.recency, ending - 29) / 2.5
    return np.array(
        [
            np.ones(len(days)),
            np.log(recency + 1 / 30),
            np.log(tenure + 1 / 30),
            np.log(tenure + 0.5),
            np.log(days),
            1 / days,
            np.log(players.recent_days + 0.1),
            np.log1p(players.daily_spend),
            np.log1p(overdue),
            np.exp(-overdue),
            (days > 1.9) / (1 + (early / 0.2) ** 2) ** 2,
            renewal.clip(0, 1),
            players.tenure / (players.stream_age + horizon_days / 30),
            *memberships.T,
        ]
    )


class Hazard:
    """Time is in horizons throughout."""

    def __init__(self, horizon_days: float) -> None:
        self._days = horizon_days
        self._mean, self._precision = _PRIOR_MEAN, _PRIOR_PRECISION
        self.trained = False

    def churn(self, players: Summaries, memberships: Callable[[Summaries], Floats]) -> Floats:
        """The chance of staying away through each period of the next horizon in turn."""
        returns = np.zeros(len(players.tenure))
        for period in range(PERIODS):
            then = players.after(self._days * period / PERIODS, self._days)
            log_rate = self._mean @ _covariates(then, memberships(then), self._days)
            returns += np.exp(np.minimum(log_rate, 10)) / PERIODS
        return np.exp(-returns)

    def learn(
        self,
        players: Summaries,
        memberships: Floats,
        waited: Floats,
        came_back: Bools,
        weights: Floats,
    ) -> None:
        """Update on who came back, of players who each had so long to do it."""
        elapsed = float(np.average(waited, weights=weights))
        self._forget(elapsed)
        # The period gets a random effect of its own, which is then integrated out.
        # One that a gap in the stream has stretched says little of the usual rate.
        stretch = elapsed / (1 / PERIODS + _LONG_WEEKEND / self._days)
        variance = _PERIOD_VARIANCE + np.log(max(stretch, 1)) ** 2
        precision = np.pad(self._precision, (0, 1))
        precision[-1, -1] = 1 / variance
        design = np.vstack([_covariates(players, memberships, self._days), np.ones(len(waited))])
        mean, precision = _posterior(
            np.append(self._mean, 0), precision, design, waited, came_back, weights
        )
        shared = precision[:-1, -1]
        self._mean = mean[:-1]
        self._precision = precision[:-1, :-1] - np.outer(shared, shared) / precision[-1, -1]
        self.trained = True

    def _forget(self, elapsed: float) -> None:
        self._blend(_PRIOR_MEAN, _PRIOR_PRECISION, -np.expm1(-elapsed / _MEMORY))
        level = self._precision[0]
        loosened = np.outer(level, level) / (level[0] + 1 / (_DRIFT * elapsed))
        self._precision = self._precision - loosened

    def _blend(self, mean: Floats, precision: Floats, share: float) -> None:
        ours, theirs = (1 - share) * self._precision, share * precision
        self._precision = ours + theirs
        self._mean = np.linalg.solve(self._precision, ours @ self._mean + theirs @ mean)

    def model(self) -> State:
        mean, precision = self._mean.copy(), self._precision.copy()
        return {"mean": mean, "precision": precision, "trained": self.trained}

    def adopt(self, model: State) -> None:
        self._mean, self._precision = model["mean"].copy(), model["precision"].copy()
        self.trained = model["trained"]

    def merge(self, model: State, share: float) -> None:
        if model["trained"]:
            self._blend(model["mean"], model["precision"], share if self.trained else 1)
            self.trained = True


def without_spend(model: State) -> State:
    """The model as if it had been fitted without daily spend and segments, which start afresh."""
    kept = np.array([True, *(name != "daily spend" for name in _HABITS), *[False] * SEGMENTS])
    mean, precision = np.zeros(len(kept)), _PRIOR_PRECISION.copy()
    own = precision[np.ix_(kept, kept)] = model["precision"][np.ix_(kept, kept)]
    mean[kept] = np.linalg.solve(own, model["precision"][kept] @ model["mean"])
    return model | {"mean": mean, "precision": precision}


def _posterior(
    prior: Floats,
    prior_precision: Floats,
    design: Floats,
    waited: Floats,
    came_back: Bools,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """The mode by Fisher scoring, and the precision there."""
    mean = prior
    for _ in range(30):
        expected = np.exp(np.clip(mean @ design + np.log(waited), -20, 3))
        ratio = expected / np.expm1(expected)
        slope = design @ (weights * np.where(came_back, ratio, -expected))
        precision = prior_precision + (design * (weights * expected * ratio)) @ design.T
        step = np.linalg.solve(precision, slope - prior_precision @ (mean - prior))
        largest = np.abs(step @ design).max()
        mean = mean + step / max(1, largest / 2)
        if largest < 0.1:
            break
    return mean, precision
