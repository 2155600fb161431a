"""Arrays, lists and data frames, turned into numbers, labels and weights."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...columns.arrays import Bools, Floats
from ...columns.columnar import Columnar
from ..kernels.tiles import LARGEST
from .parameters import InputError

Objects: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Dataset(Columnar):
    numbers: Floats
    """(rows, numeric columns)"""
    labels: Objects
    """(rows, categorical columns)"""
    weights: Floats

    def copy(self) -> "Dataset":
        return Dataset(self.numbers.copy(), self.labels.copy(), self.weights.copy())


class ColumnLayout:
    """The columns of the first data. Later data frames are matched by name, and arrays by place."""

    def __init__(self, data: Any, categorical: Any) -> None:
        data = _two_dimensional(data)
        self.count: int = data.shape[1]
        self.names: list[Any] | None = list(data.columns) if hasattr(data, "columns") else None
        if self.names and len(set(self.names)) < self.count:
            raise InputError("two columns of X have the same name")
        if categorical is None:
            categorical = [name for name in self.names or () if _holds_labels(data[name])]
        wanted = [categorical] if isinstance(categorical, str | int) else categorical
        self.categorical = sorted({self._place(column) for column in wanted})
        self.numeric = [place for place in range(self.count) if place not in self.categorical]

    def read(self, data: Any, sample_weight: Any = None, to_learn: bool = False) -> Dataset:
        """With `to_learn`, drop rows that cannot be learned, so that they do not fill a block."""
        data = _two_dimensional(data)
        if self.names and hasattr(data, "columns") and list(data.columns) != self.names:
            if absent := [name for name in self.names if name not in data.columns]:
                raise InputError(f"X lacks the columns {absent}; fill them with NaN if unknown")
            data = data[self.names]
        if data.shape[1] != self.count:
            raise InputError(
                f"X has {data.shape[1]} features, but OnlineGMM is expecting {self.count} features"
                " as input"
            )
        labels = np.empty((len(data), len(self.categorical)), object)
        for i, place in enumerate(self.categorical):
            labels[:, i] = np.asarray(_select(data, [place]))[:, 0]
        numbers = np.empty((len(data), 0))
        if self.numeric:
            numbers = _numbers(_select(data, self.numeric) if self.categorical else data)
        dataset = Dataset(numbers, labels, _weights(sample_weight, len(data)))
        useless = _too_large(numbers) | (dataset.weights == 0)
        return dataset.take(~useless) if to_learn and useless.any() else dataset

    def _place(self, column: Any) -> int:
        if self.names and column in self.names:
            return self.names.index(column)
        if isinstance(column, int | np.integer) and -self.count <= column < self.count:
            return int(column) % self.count
        raise InputError(f"categorical names {column!r}, which is not a column of X")


def _two_dimensional(data: Any) -> Any:
    if hasattr(data, "toarray"):
        raise InputError("X is sparse; pass X.toarray()")
    if np.ma.isMaskedArray(data):
        data = np.where(np.ma.getmaskarray(data), np.nan, data)
    if not hasattr(data, "columns"):
        array = np.asarray(data)  # If a list holds any text, NumPy turns its numbers to text too.
        data = np.asarray(data, object) if array.dtype.kind == "U" else array
    if len(data.shape) != 2:
        raise InputError(
            f"X must have rows and columns, but has shape {data.shape}. Reshape your data with"
            " X.reshape(-1, 1) if it is one feature, or X.reshape(1, -1) if it is one row"
        )
    if not data.shape[1]:
        raise InputError(
            f"X has 0 feature(s) (shape={data.shape}) while a minimum of 1 is required."
        )
    return data


def _select(data: Any, places: list[int]) -> Any:
    return data[[data.columns[i] for i in places]] if hasattr(data, "columns") else data[:, places]


def _holds_labels(column: Any) -> bool:
    if str(column.dtype).lower().startswith(("categor", "enum", "str")):
        return True
    values = np.asarray(column)
    return values.dtype == object and any(isinstance(value, str) for value in values)


def _numbers(data: Any) -> Floats:
    values = np.asarray(data)
    if values.dtype.kind in "cMm":
        raise InputError(f"Complex data not supported, nor dates, but X holds {values.dtype}")
    if values.dtype == object and hasattr(data, "isna"):  # pandas's NA is no float.
        values = np.where(data.isna(), np.nan, values)
    try:
        numbers = values.astype(np.float64, copy=False)
    except ValueError as error:
        raise InputError(f"{error}; list the columns of text in `categorical`") from None
    return numbers


def _too_large(numbers: Floats) -> Bools:
    """Which rows hold a number that cannot be learned. Infinity is refused outright."""
    highest, lowest = (f.reduce(numbers, None, initial=0) for f in (np.fmax, np.fmin))
    if (largest := max(highest, -lowest)) < LARGEST:
        return np.zeros(len(numbers), bool)
    if largest == np.inf:
        row = np.isinf(numbers).any(axis=1).argmax()
        raise InputError(f"row {row} of X holds infinity; write an unknown value as NaN")
    return np.asarray((np.abs(numbers) >= LARGEST).any(axis=1))


def _weights(sample_weight: Any, size: int) -> Floats:
    if sample_weight is None:
        return np.ones(size)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (size,)):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {size} rows")
    if not ((weights >= 0) & (weights < LARGEST)).all():
        raise InputError("sample_weight must be finite and not negative")
    return np.full(size, weights)
