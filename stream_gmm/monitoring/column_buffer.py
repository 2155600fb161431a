"""Joins small batches before they are counted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS = 256


class ColumnBuffer:
    """Passes parallel columns on to `consume` once there are a few hundred rows, or on `flush`.

    A NumPy call costs nearly as much for one row as for hundreds, and a quiet topic gives batches
    of one.

    >>> buffer = ColumnBuffer(print)
    >>> buffer.add(np.array([1]), np.array([10]))
    >>> buffer.add(np.array([2]), np.array([20]))
    >>> buffer.flush()
    [1 2] [10 20]
    """

    def __init__(self, consume: Callable[..., None]) -> None:
        self._consume = consume
        self._batches: list[tuple[NDArray[Any], ...]] = []
        self._rows = 0

    def add(self, *columns: NDArray[Any]) -> None:
        self._batches.append(columns)
        self._rows += len(columns[0])
        if self._rows >= _ROWS:
            self.flush()

    def flush(self) -> None:
        batches, self._batches, self._rows = self._batches, [], 0
        if batches:
            self._consume(*map(np.concatenate, zip(*batches, strict=True)))
