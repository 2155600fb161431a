"""Maps the values of categorical columns to codes, and codes back to values."""

from typing import Any

import numpy as np

from ...columns.arrays import Floats, Ints, Keys
from ...columns.texts import Texts
from ..vocabulary import Vocabulary
from .dataset import Objects


class Labels:
    def __init__(self, n_columns: int, n_codes: int, half_life: float) -> None:
        self._vocabulary = Vocabulary(n_columns, n_codes, half_life)
        self._values: dict[int, Any] = {}

    def encode(self, labels: Objects) -> Ints | None:
        return self._vocabulary.encode(_keys(labels, {})) if labels.shape[1] else None

    def learn(self, labels: Objects, weights: Floats) -> Ints | None:
        """Count these labels, and return the argument for `Mixture.recode`."""
        if not labels.shape[1]:
            return None
        # A row counts at least once, whatever the scale of the weights.
        moved = self._vocabulary.learn(_keys(labels, self._values), np.maximum(weights, 1))
        self._forget()
        return moved

    def absorb(self, other: "Labels") -> tuple[Ints | None, Ints]:
        """Return how our codes moved, and our code for each of theirs."""
        state = other._vocabulary.state()
        self._values |= other._values
        moved = self._vocabulary.absorb(state)
        self._forget()
        return moved, self._vocabulary.translate(state)

    def values(self) -> list[list[Any]]:
        """For each column, the value that holds each code, or None."""
        return [list(map(self._values.get, keys)) for keys in self._vocabulary.keys.tolist()]

    def _forget(self) -> None:
        counted = self._vocabulary.state()["keys"].ravel().tolist()
        self._values = {key: self._values[key] for key in counted if key}


def _keys(labels: Objects, values: dict[int, Any]) -> Keys:
    """Hash each label, and note in `values` what each hash stands for."""
    flat = labels.ravel().tolist()
    distinct = list(dict.fromkeys(flat))
    keys = Texts.of(list(map(_text, distinct))).keys.tolist()
    values.update(zip(keys, distinct, strict=True))
    look_up = dict(zip(distinct, keys, strict=True)).__getitem__
    return np.fromiter(map(look_up, flat), np.uint64, len(flat)).reshape(labels.shape)


def _text(label: Any) -> str:
    """A label as text, or empty if it is missing. 7 equals 7.0, as a NaN makes a column float."""
    if isinstance(label, str):
        return label
    if isinstance(label, float | np.floating | bool | np.bool_) and float(label).is_integer():
        return str(int(label))
    return "" if str(label) in ("None", "nan", "<NA>", "NaT") else str(label)
