"""The attributes of a fitted estimator, under scikit-learn's names."""

import sys
from typing import Any

import numpy as np

from ...columns.arrays import Floats, Ints
from .column_mixture import ColumnMixture
from .dataset import ColumnLayout, Objects
from .parameters import Parameters
from .stream import Stream


class Fitted(Parameters):
    _columns: ColumnLayout
    _stream: Stream

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_stream") and self._stream.seen > 0

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            # A program that uses scikit-learn catches its error, which is an AttributeError too.
            kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
            raise kind("this OnlineGMM is not fitted yet: call fit or partial_fit first")

    @property
    def _learner(self) -> ColumnMixture:
        self._require_fitted()
        return self._stream.current()

    @property
    def weights_(self) -> Floats:
        """(components,)"""
        return self._learner.mixture.weights.copy()

    @property
    def means_(self) -> Floats:
        """(components, numeric columns)"""
        return self._learner.mixture.means.copy()

    @property
    def covariances_(self) -> Floats:
        """For K components of D columns: full (K, D, D), tied (D, D), diag (K, D), spherical K."""
        density = self._learner.mixture.density
        covariances, options = density.covariances.copy(), density.options
        if options.diagonal:
            return covariances[:, 0 if options.spherical else slice(None), 0, 0]
        return covariances[0 if options.tied else slice(None), 0]

    @property
    def precisions_(self) -> Floats:
        """The inverses of `covariances_`."""
        diagonal = self._learner.mixture.density.options.diagonal
        return np.asarray(1 / self.covariances_ if diagonal else np.linalg.inv(self.covariances_))

    @property
    def full_covariances_(self) -> Floats:
        """(K, D, D), whatever the `covariance_type`."""
        return self._learner.mixture.covariances.copy()

    @property
    def component_ids_(self) -> Ints:
        """(components,): a number that stays with each component while others come and go."""
        return self._learner.mixture.ids.copy()

    @property
    def categories_(self) -> list[dict[Any, Floats]]:
        """For each categorical column, each value's probability in each component.

        The key None stands for all other values together.
        """
        tables, chances = [], self._learner.mixture.categories.transpose(1, 2, 0)
        for values, column in zip(self._learner.labels.values(), chances, strict=True):
            table: dict[Any, Floats] = {}
            for value, chance in zip(values, column, strict=True):
                table[value] = table.get(value, 0) + chance
            tables.append(table)
        return tables

    @property
    def n_parameters_(self) -> int:
        return self._learner.n_parameters(self._learner.mixture.density)

    @property
    def lower_bounds_(self) -> list[float]:
        """The mean log-likelihood at the start of batch EM, and after each iteration."""
        return list(self._learner.fit.history)

    @property
    def lower_bound_(self) -> float:
        return self.lower_bounds_[-1]

    @property
    def n_iter_(self) -> int:
        return self._learner.fit.n_iter

    @property
    def converged_(self) -> bool:
        return self._learner.fit.converged

    @property
    def n_samples_seen_(self) -> int:
        self._require_fitted()
        return self._stream.seen

    @property
    def n_features_in_(self) -> int:
        self._require_fitted()
        return self._columns.count

    @property
    def feature_names_in_(self) -> Objects:
        self._require_fitted()
        if self._columns.names is None:
            raise AttributeError("only a model fitted to a data frame has feature_names_in_")
        return np.array(self._columns.names, object)
