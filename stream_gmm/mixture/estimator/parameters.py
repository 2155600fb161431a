"""The estimator's parameters, their validation, and scikit-learn's protocol for reading them."""

import math
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np

from ...errors import StreamGMMError
from ..options import Options

MAX_COMPONENTS = 1000
MAX_AUTO_COMPONENTS = 32
MAX_CORRELATED = 4096

COVARIANCE_TYPES = ("full", "diag", "tied", "spherical")


class InputError(StreamGMMError, ValueError):
    """Unusable data or parameters. scikit-learn's tools expect a `ValueError`."""


@dataclass(eq=False, repr=False)
class Parameters:
    n_components: int | Literal["auto"] = 1
    _: KW_ONLY
    covariance_type: Literal["full", "diag", "tied", "spherical"] = "full"
    assignment: Literal["soft", "hard"] = "soft"
    categorical: Any = None
    max_categories: int = 64
    reg_covar: float = 1e-6
    n_init: int = 1
    max_iter: int = 100
    tol: float = 1e-3
    means_init: Any = None
    decay: float = 0.6
    half_life: float = 100_000
    adapt: bool = True
    random_state: Any = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"{min(unknown)!r} is not one of {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = Parameters().get_params()
        given = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k])]
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so the import cannot fail."""
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags("density_estimator", TargetTags(False), input_tags=InputTags(allow_nan=True))


def checked_options(given: Parameters) -> Options:
    size = MAX_AUTO_COMPONENTS if given.n_components == "auto" else given.n_components
    for name, value, kind, low, high in (
        ("n_components", size, Integral, 1, MAX_COMPONENTS),
        ("max_categories", given.max_categories, Integral, 1, 10_000),
        ("n_init", given.n_init, Integral, 1, math.inf),
        ("max_iter", given.max_iter, Integral, 0, math.inf),
        ("reg_covar", given.reg_covar, Real, 0, 1e6),
        ("tol", given.tol, Real, 0, math.inf),
        ("decay", given.decay, Real, 0.5, 1),
        ("half_life", given.half_life, Real, 1, math.inf),
    ):
        if not (isinstance(value, kind) and low <= float(value) <= high):
            noun = "a whole number" if kind is Integral else "a number"
            raise InputError(f"{name} must be {noun} from {low} to {high}, not {value!r}")
    for name, choices in ("covariance_type", COVARIANCE_TYPES), ("assignment", ("soft", "hard")):
        if getattr(given, name) not in choices:
            raise InputError(f"{name} must be one of {choices}, not {getattr(given, name)!r}")
    hard, spherical = given.assignment == "hard", given.covariance_type == "spherical"
    return Options(
        int(size),
        diagonal=spherical or given.covariance_type == "diag",
        spherical=spherical,
        tied=given.covariance_type == "tied" or (hard and spherical),
        hard=hard,
        variance_floor=0.0,
        n_codes=given.max_categories + 1,
        decay=given.decay,
        half_life=given.half_life,
        adapt=given.adapt,
    )


def check_shape(given: Parameters, n_features: int) -> None:
    """Check the parameters against the number of numeric columns."""
    options = checked_options(given)
    if not options.diagonal and n_features > MAX_CORRELATED:
        raise InputError(
            f"{n_features:,} columns are too many for a {given.covariance_type} covariance, which"
            f' takes up to {MAX_CORRELATED:,}; use "diag", or fewer columns'
        )
    shape = options.n_components, n_features
    if (means := given.means_init) is not None and not (
        np.shape(means) == shape and np.isfinite(means).all()
    ):
        raise InputError(f"means_init must be finite, with shape {shape}")
