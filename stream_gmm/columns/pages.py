"""Room for a table's columns, which costs memory only as far as it is used."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_LARGE = 1 << 20


def untouched_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """As `np.zeros`, from pages that the operating system provides when they are first written.

    NumPy would take a large array from memory that was freed earlier, if it could, and clear it
    all, so that the engine built after a rebalance would be far larger than the first.
    """
    length = size * np.dtype(dtype).itemsize
    if length < _LARGE:
        return np.zeros(size, dtype)
    pages = mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # Huge pages are faster, but not every system has them.
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, dtype)
