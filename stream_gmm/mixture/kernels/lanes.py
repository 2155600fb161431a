"""A Numba type that holds several numbers in vector registers: one for each of 32 rows, or one for
each component of a small mixture.

Numba vectorises only an innermost loop, so a sum over features goes through memory at every term.
With `Lanes` it stays in registers. Every lane goes through the same instructions, so a row's result
depends neither on its place nor on its neighbours.

Inside a kernel, `lanes(array)` hides a last axis of length `WIDTH`, and arithmetic on its items
reads as it would in NumPy. `load` and `store` do the same for one field of a record.
The functions here say in NumPy what their compiled forms do.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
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


def load(field: Floats) -> Lanes:
    """The numbers in a field of a record, whose length must be a power of two."""
    return field.copy()


def store(field: Floats, x: Lanes) -> None:
    field[:] = x


def total(x: Lanes) -> float:
    return float(np.sum(x))


def largest(x: Lanes) -> float:
    return float(np.max(x))


def sqrt(x: Lanes) -> Lanes:
    return np.sqrt(x)


def larger(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x > y, x, y)


def if_above(x: Lanes, y: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(x > y, then, otherwise)


def if_nan(x: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(np.isnan(x), then, otherwise)


def exponent(x: Lanes) -> Lanes:
    return np.frexp(x)[1] - 1


def mantissa(x: Lanes) -> Lanes:
    return np.frexp(x)[0] * 2


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes{width}")
        self.vector = ir.VectorType(ir.DoubleType(), width)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


_INDEX = ir.IntType(32)


def _view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    view = context.make_array(signature.return_type)(context, builder)
    axes = range(signature.return_type.ndim)
    shape = [builder.extract_value(array.shape, axis) for axis in axes]
    strides = [builder.extract_value(array.strides, axis) for axis in axes]
    data = builder.bitcast(array.data, view.data.type)
    return populate_array(view, data, shape, strides, 8 * WIDTH, meminfo=None)._getvalue()


def _access(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Load a field, or store the second argument in it."""
    field = signature.args[0]
    data = context.make_array(field)(context, builder, arguments[0]).data
    address = builder.bitcast(data, _LanesType(field.size).vector.as_pointer())
    if len(arguments) == 1:
        return builder.load(address, align=8)
    builder.store(arguments[1], address, align=8)
    return context.get_dummy_value()


def _pick(builder: Any, x: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(x, x, ir.VectorType(_INDEX, len(places))(list(places)))


def _broadcast(context: Any, builder: Any, source: Any, target: Any, number: Any) -> Any:
    first = builder.insert_element(target.vector(0.0), number, _INDEX(0))
    return _pick(builder, first, [0] * target.vector.count)


def _reduce(combine: Callable[..., Any], builder: Any, x: Any) -> Any:
    while half := x.type.count // 2:
        halves = _pick(builder, x, range(half)), _pick(builder, x, range(half, 2 * half))
        x = combine(builder, *halves)
    return builder.extract_element(x, _INDEX(0))


def _if_above(builder: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), then, otherwise)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return _if_above(builder, x, y, x, y)


def _sqrt(builder: Any, x: Any) -> Any:
    kind, name = ir.FunctionType(x.type, [x.type]), f"llvm.sqrt.v{x.type.count}f64"
    return builder.call(get_or_insert_function(builder.module, kind, name), [x])


def _exponent(builder: Any, x: Any) -> Any:
    bits = ir.VectorType(ir.IntType(64), x.type.count)
    biased = builder.lshr(builder.bitcast(x, bits), bits(52))
    return builder.sitofp(builder.sub(biased, bits(1023)), x.type)


def _mantissa(builder: Any, x: Any) -> Any:
    bits = ir.VectorType(ir.IntType(64), x.type.count)
    fraction = builder.and_(builder.bitcast(x, bits), bits(2**52 - 1))
    return builder.bitcast(builder.or_(fraction, bits(1023 << 52)), x.type)


def _define(function: Any, arity: int, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach Numba a function of lanes. A float among its arguments stands for all lanes alike."""

    def typer(x: Any, y: Any = None, z: Any = None, w: Any = None) -> Any:
        kind = next((each for each in (x, y, z, w) if isinstance(each, _LanesType)), None)
        return kind and (result or kind)(*[kind] * arity)

    type_callable(function)(lambda _: typer)
    lower_builtin(function, *[_LanesType] * arity)(lambda _, b, __, values: emit(b, *values))


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
type_callable(lanes)(
    lambda _: lambda array: types.Array(_LanesType(WIDTH), array.ndim - 1, "C", aligned=False)
)
type_callable(load)(lambda _: lambda field: _LanesType(field.size))
type_callable(store)(lambda _: lambda field, x: types.void(field, _LanesType(field.size)))
lower_builtin(lanes, types.Array)(_view)
lower_builtin(load, types.NestedArray)(_access)
lower_builtin(store, types.NestedArray, _LanesType)(_access)
lower_cast(types.float64, _LanesType)(_broadcast)
_define(total, 1, partial(_reduce, ir.IRBuilder.fadd), types.float64)
_define(largest, 1, partial(_reduce, _larger), types.float64)
_define(sqrt, 1, _sqrt)
_define(larger, 2, _larger)
_define(if_above, 4, _if_above)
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
