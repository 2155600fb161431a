"""Machine code for the loops that must take events one at a time."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "forceinline": True}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and keep the result on disk.

    Fast-math stays off: it would let a result depend on the length of the batch.
    """
    # Numba names the cache after the function, and by itself notices changes in one file only.
    function.__qualname__ += "_" + _source_digest(Path(function.__code__.co_filename))
    return cast(Function, _Kernel(function))


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS | {"no_cfunc_wrapper": True})
        self._cache = _DiskCache(function)

    @property
    def _numba_type_(self) -> Any:
        """What other kernels call. It compiles sooner, with no cache and no way in from Python."""
        return self._inner._numba_type_

    @cached_property
    def _inner(self) -> Any:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return CPUDispatcher(self.py_func, targetoptions=options)


class _DiskCache(NullCache):  # type: ignore[misc]
    """Numba's own cache, but quicker to start, and a disk that is full or read-only is no error."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._files = cache(partial(_Files, function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would import all of its compiler here.
        with suppress(OSError, RuntimeError):
            return self._files()._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, RuntimeError):
            self._files().save_overload(signature, result)


class _Files(FunctionCache):  # type: ignore[misc]
    class _impl_class(CompileResultCacheImpl):  # type: ignore[misc]
        def reduce(self, result: Any) -> Any:
            """Less the modules of the functions that it calls, which only Python mode needs."""
            return *super().reduce(result)[:-1], ()


@cache
def _source_digest(path: Path) -> str:
    """Of a module and all that it imports from its package, whose code and constants it inlines."""
    found, digest = [path], hashlib.blake2b(digest_size=6)
    for module in found:
        source, imported = _read(module)
        digest.update(source)
        found += [each for each in imported if each not in found]
    return digest.hexdigest()


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    source, imported = path.read_bytes(), []
    for dots, module, names in _RELATIVE_IMPORT.findall(source.decode()):
        base = path.parents[len(dots) - 1].joinpath(*module.split("."))
        modules = [base, *(base / name for name in re.findall(r"\w+", names))]
        imported += [file for each in modules if (file := each.with_suffix(".py")).is_file()]
    return source, list(dict.fromkeys(imported))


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
