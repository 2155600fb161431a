"""Machine code for the loops that must take events one at a time."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and keep the result on disk.

    Fast-math stays off: it would let a result depend on the length of the batch.
    """
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, jit(function))


AHEAD = 16
"""How many turns of a loop it takes for a record to come from memory."""


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor for the start of an item, without waiting. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(items.strides, 0))
        address = builder.gep(builder.bitcast(items.data, voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, int32_t(0), int32_t(3), int32_t(1)])

    return numba.void(array, numba.intp), emit
