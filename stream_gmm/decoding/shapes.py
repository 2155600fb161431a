"""Groups cells that differ only in their digits, so that a format is worked out once for all."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..columns.arrays import Ints
from ..columns.texts import Octets, Texts

Format = TypeVar("Format")

_LONGEST = 80
_ZEROES = bytes.maketrans(b"123456789", b"000000000")


def by_format(
    cells: Texts, format_of: Callable[[bytes], Format | None]
) -> Iterator[tuple[Format, Ints, Octets]]:
    """For each shape that has a format, yield it, its rows, and their bytes as a matrix.

    >>> for format, rows, _ in by_format(Texts.of(["4.99", "12", "0.50"]), bytes.decode):
    ...     print(format, rows)
    0.00 [0 2]
    00 [1]
    """
    cells = cells.packed()
    blanked = cells.buffer.translate(_ZEROES)
    width = int(cells.ends[0]) if len(cells) else 0
    even = 0 < width <= _LONGEST and (cells.lengths == width).all()
    if even and blanked == blanked[:width] * len(cells):
        if (format := format_of(blanked[:width])) is not None:
            yield format, np.arange(len(cells)), cells.octets.reshape(-1, width)
        return
    shapes, codes = Texts(blanked, cells.starts, cells.ends).distinct()
    for code, shape in enumerate(shapes.raw()):
        if 0 < len(shape) <= _LONGEST and (format := format_of(shape)) is not None:
            rows = np.flatnonzero(codes == code)
            yield format, rows, cells.take(rows).packed().octets.reshape(len(rows), -1)
