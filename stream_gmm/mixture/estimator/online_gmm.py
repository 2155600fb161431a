"""The public estimator."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...columns.arrays import Floats, Ints
from ..kernels.posterior import Posterior
from ..observations import spans
from .column_mixture import ColumnMixture
from .dataset import ColumnLayout
from .fitted import Fitted
from .parameters import InputError, Parameters, check_shape, checked_options
from .stream import Stream


class OnlineGMM(Fitted):
    """A Gaussian mixture that learns from all rows at once or from a stream.

    It follows scikit-learn's `GaussianMixture`, and also takes missing values, categorical columns
    and sample weights. `partial_fit` favours recent rows, and may leave fewer than `n_components`.

    >>> rng = np.random.default_rng(0)
    >>> model = OnlineGMM(2, random_state=0)
    >>> for _ in range(20):
    ...     model = model.partial_fit(rng.normal([[0], [10]] * 500))
    >>> np.abs(np.sort(model.means_.ravel())).round().tolist()
    [0.0, 10.0]

    Args:
        n_components: How many components, at most. "auto" chooses by BIC, up to 32.
        covariance_type: "full", "diag", "tied" or "spherical".
        assignment: "hard" gives each row to one component. With "spherical", that is k-means.
        categorical: Names or places of categorical columns. By default, a data frame's text.
        max_categories: How many values of each categorical column are told apart.
        reg_covar: Added to each variance, as a share of its column's squared scale.
        n_init: Starts of batch EM, of which the best is kept. Many rows get up to 8 anyway.
        max_iter: The most iterations of batch EM.
        tol: Batch EM ends when an iteration gains less than this, in nats a row.
        means_init: Centres to start from, in place of k-means++.
        decay: The step size of `partial_fit` falls as `t ** -decay`. 1 weighs all rows alike.
        half_life: A row's weight halves within this many further rows. It may be `math.inf`.
        adapt: Whether `partial_fit` may add, split, merge and retire components.
        random_state: A seed, a NumPy generator or None.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Start afresh, with batch EM on all rows."""
        columns = self._columns_of(X)
        dataset = columns.read(X, sample_weight, to_learn=True)
        if not len(dataset):
            raise InputError("X has no row to learn from: there are none, or all weights are zero")
        self._begin(columns, ColumnMixture(dataset, self, self._seed()))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from further rows. The result does not depend on how they are cut into calls."""
        columns = self._columns if self.__sklearn_is_fitted__() else self._columns_of(X)
        dataset = columns.read(X, sample_weight, to_learn=True)
        if not self.__sklearn_is_fitted__():
            self._begin(columns, None)
        self._stream.add(dataset)
        return self

    def merge(self, other: "OnlineGMM") -> Self:
        """Add what another model learned from other rows. Each counts by the rows that it saw."""
        self._require_fitted()
        other._require_fitted()
        if vars(other._columns) != vars(self._columns):
            raise InputError("only models of the same columns can be merged")
        for name in "covariance_type", "max_categories":
            if getattr(self, name) != getattr(other, name):
                raise InputError(f"only models with the same {name} can be merged")
        learner = self._stream.including()
        learner.pool(other._stream.including())
        self._begin(self._columns, learner)
        return self

    def score_samples(self, X: Any) -> Floats:
        """Each row's log-likelihood, with its missing values integrated out."""
        return np.concatenate([part.log_likelihood() for part in self._posteriors(X)])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood."""
        return float(np.average(self.score_samples(X), weights=sample_weight))

    def predict_proba(self, X: Any) -> Floats:
        """(rows, components): the chance that each row came from each component."""
        return np.concatenate([part.scores().responsibilities for part in self._posteriors(X)])

    def predict(self, X: Any) -> Ints:
        """Each row's likeliest component, as a place in `weights_` and `component_ids_`."""
        return np.concatenate(
            [part.scores().responsibilities.argmax(axis=1) for part in self._posteriors(X)]
        )

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion. Lower is better."""
        scores = self.score_samples(X)
        return float(self.n_parameters_ * math.log(len(scores)) - 2 * scores.sum())

    def aic(self, X: Any) -> float:
        """Akaike's information criterion. Lower is better."""
        return float(2 * self.n_parameters_ - 2 * self.score_samples(X).sum())

    def sample(self, n_samples: int = 1) -> tuple[NDArray[Any], Ints]:
        """Random rows, and the component of each. A category that is not told apart is None."""
        learner, rng = self._learner, np.random.default_rng(self._seed())
        components = rng.choice(len(self.weights_), n_samples, p=self.weights_)
        rows, columns = learner.mixture.density.draw(components, rng), self._columns
        samples = np.empty((n_samples, columns.count), object if columns.categorical else float)
        samples[:, columns.numeric] = rows.numbers.T
        for place, values, codes in zip(
            columns.categorical, learner.labels.values(), rows.codes, strict=True
        ):
            samples[:, place] = np.fromiter(values, object)[codes]
        return samples, components

    def _posteriors(self, X: Any) -> Iterator[Posterior]:
        learner, dataset = self._learner, self._columns.read(X)
        for span in spans(*dataset.numbers.shape):
            yield learner.mixture.expect(learner.observe(dataset.take(span)))

    def _columns_of(self, X: Any) -> ColumnLayout:
        columns = ColumnLayout(X, self.categorical)
        check_shape(self, len(columns.numeric))
        return columns

    def _begin(self, columns: ColumnLayout, learner: ColumnMixture | None) -> None:
        options = checked_options(self)
        # A block must hold enough rows to fit every component, and be short beside the half-life.
        size = 1 if self.n_components == "auto" else options.n_components
        least = 10 * size * (1 if options.diagonal else len(columns.numeric))
        first, last = (
            int(max(256, min(n, options.half_life / 8), min(least, 32_768))) for n in (4096, 16_384)
        )
        start = partial(
            ColumnMixture, parameters=Parameters(**self.get_params()), seed=self._seed()
        )
        self._columns, self._stream = columns, Stream((first, last), start, learner)

    def _seed(self) -> int:
        return int(np.random.default_rng(self.random_state).integers(2**63))
