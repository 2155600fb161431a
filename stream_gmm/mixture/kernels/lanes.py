"""A Numba type that holds one number for each of 32 rows, in vector registers.

Numba vectorises only an innermost loop, so a sum over features goes through memory at every term.
With `Lanes` it stays in registers. Every lane goes through the same instructions, so a row's result
depends neither on its place nor on its neighbours.

Inside a kernel, `lanes(array)` hides a last axis of length `WIDTH`, and arithmetic on its items
reads as it would in NumPy. The functions here say in NumPy what their compiled forms do.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable
from numba.np.arrayobj import populate_array

from ...columns.arrays import Floats

WIDTH = 32

Lanes: TypeAlias = Any


def blank(*shape: int) -> Floats:
    """An empty array of lanes. Starting on a cache line saves a quarter of a kernel's time."""
    size = math.prod(shape) * WIDTH
    memory = np.empty(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(*shape, WIDTH)


def lanes(array: Floats) -> Lanes:
    """A view of a contiguous array. It does not keep the array alive."""
    return array


def total(x: Lanes) -> float:
    return float(np.sum(x))


def larger(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x > y, x, y)


def if_nan(x: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(np.isnan(x), then, otherwise)


def exponent(x: Lanes) -> Lanes:
    return np.frexp(x)[1] - 1


def mantissa(x: Lanes) -> Lanes:
    return np.frexp(x)[0] * 2


class _LanesType(types.Type):  # type: ignore[misc]
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


_LANES = _LanesType("Lanes")
_INDEX = ir.IntType(32)
_FLOATS, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)


def _view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    view = context.make_array(signature.return_type)(context, builder)
    axes = range(signature.return_type.ndim)
    shape = [builder.extract_value(array.shape, axis) for axis in axes]
    strides = [builder.extract_value(array.strides, axis) for axis in axes]
    data = builder.bitcast(array.data, view.data.type)
    return populate_array(view, data, shape, strides, 8 * WIDTH, meminfo=None)._getvalue()


def _pick(builder: Any, x: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(x, x, ir.VectorType(_INDEX, len(places))(list(places)))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, number: Any) -> Any:
    return _pick(builder, builder.insert_element(_FLOATS(0.0), number, _INDEX(0)), [0] * WIDTH)


def _total(builder: Any, x: Any) -> Any:
    while half := x.type.count // 2:
        x = builder.fadd(_pick(builder, x, range(half)), _pick(builder, x, range(half, 2 * half)))
    return builder.extract_element(x, _INDEX(0))


def _exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _BITS), _BITS(52))
    return builder.sitofp(builder.sub(biased, _BITS(1023)), _FLOATS)


def _mantissa(builder: Any, x: Any) -> Any:
    fraction = builder.and_(builder.bitcast(x, _BITS), _BITS(2**52 - 1))
    return builder.bitcast(builder.or_(fraction, _BITS(1023 << 52)), _FLOATS)


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = _LANES) -> None:
    """Teach Numba a function of lanes. A float among its arguments stands for all lanes alike."""
    signature = result(*[_LANES] * arity)

    def typer(x: Any, y: Any = None, z: Any = None) -> Any:
        return signature if _LANES in (x, y, z) else None

    type_callable(function)(lambda _: typer)
    lower_builtin(function, *signature.args)(lambda _, builder, __, values: emit(builder, *values))


register_model(_LanesType)(partial(models.PrimitiveModel, be_type=_FLOATS))
type_callable(lanes)(lambda _: lambda a: types.Array(_LANES, a.ndim - 1, "C", aligned=False))
lower_builtin(lanes, types.Array)(_view)
lower_cast(types.float64, _LanesType)(_broadcast)
_define(total, 1, _total, types.float64)
_define(larger, 2, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_define(if_nan, 3, lambda b, x, y, z: b.select(b.fcmp_unordered("uno", x, x), y, z))
_define(exponent, 1, _exponent)
_define(mantissa, 1, _mantissa)
for _instruction, *_operators in (
    (ir.IRBuilder.fadd, operator.add, operator.iadd),
    (ir.IRBuilder.fsub, operator.sub, operator.isub),
    (ir.IRBuilder.fmul, operator.mul, operator.imul),
    (ir.IRBuilder.fdiv, operator.truediv, operator.itruediv),
):
    for _operator in _operators:
        _define(_operator, 2, partial(_instruction, flags=["contract"]))
