"""Searches bytes 32 at a time, which Numba cannot make of a loop that may stop early."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..columns.arrays import Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets

_WIDTH = 32
_BYTES = ir.VectorType(ir.IntType(8), _WIDTH)
_NEWLINE = ord("\n")


@intrinsic  # type: ignore[untyped-decorator]
def _count_others(_: Any, data: Any, at: Any, one: Any, other: Any, least: Any) -> Any:
    """How many of the next `_WIDTH` bytes come before one that `search` would stop at."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def everywhere(byte: Any) -> Any:
            first = builder.insert_element(_BYTES(0), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _WIDTH)(0))

        start = builder.gep(
            context.make_array(data)(context, builder, arguments[0]).data, [arguments[1]]
        )
        chunk = builder.load(builder.bitcast(start, _BYTES.as_pointer()), align=1, typ=_BYTES)
        is_one, is_other, is_less = (
            builder.icmp_unsigned(test, chunk, everywhere(byte))
            for test, byte in zip(("==", "==", "<"), arguments[2:], strict=True)
        )
        stops = builder.or_(builder.or_(is_one, is_other), is_less)
        count = builder.cttz(builder.bitcast(stops, ir.IntType(_WIDTH)), ir.IntType(1)(0))
        return builder.zext(count, ir.IntType(64))

    return types.uint64(data, types.uint64, *[types.uint8] * 3), emit


@compiled
def search(data: Octets, at: Any, end: Any, one: int, other: int, least: int) -> Any:
    """The first place from `at` that holds either byte, or one below `least`; `end` at most."""
    while at < end and at + np.uint64(_WIDTH) <= np.uint64(len(data)):
        count = _count_others(data, at, one, other, least)
        at += count
        if count < _WIDTH:
            return min(at, end)
    while at < end and data[at] != one and data[at] != other and data[at] >= least:
        at += np.uint64(1)
    return min(at, end)


@compiled
def line_breaks(data: Octets) -> Ints:
    r"""
    >>> line_breaks(np.frombuffer(b"\n" + b"a" * 40 + b"\n\nb", np.uint8)).tolist()
    [0, 41, 42]
    """
    places = np.empty(1 + len(data) // 64, np.int64)
    at, end, count = np.uint64(0), np.uint64(len(data)), 0
    while at < end:
        at = search(data, at, end, _NEWLINE, _NEWLINE, 0)
        if count == len(places):
            places = np.concatenate((places, places))
        places[count] = at
        count += at < end
        at += np.uint64(1)
    return places[:count]
