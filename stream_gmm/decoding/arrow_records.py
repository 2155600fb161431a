"""Records that a library has made into Arrow structs, as Parquet's, Avro's and Protobuf's do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columns.arrays import Ints
from ..columns.texts import Texts
from ..events.paths import is_path
from .arrow import to_array, to_arrow, to_numpy, to_texts
from .deserializer import collect
from .fields import paths_in
from .records import Column, Fault
from .spellings import texts_by

UNSCALED = "unscaled_decimal_"
"""A struct with one field, of this name and then a scale, holds the bytes of a decimal."""

Find: TypeAlias = Callable[[Sequence[str], str], int | None]
"""The place of a name among a struct's names."""

_LONGEST_DECIMAL = 32
_json = msgspec.json.Encoder(enc_hook=str).encode


def _exactly(names: Sequence[str], name: str) -> int | None:
    return names.index(name) if name in names else None


class ArrowRecords:
    def __init__(self, structs: pa.Array, find: Find = _exactly) -> None:
        self._structs, self._find = structs, find
        self.faults: dict[int, Fault] = {}
        is_struct = pa.types.is_struct(structs.type)
        self._names: list[str] = structs.type.names if is_struct else []
        self._members: list[pa.Array] = structs.flatten() if is_struct else []

    def __len__(self) -> int:
        return len(self._structs)

    def column(self, path: str) -> Column:
        array = self._follow(path)
        return Texts.absent(len(self)) if array is None else _cells(array)

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["ArrowRecords", Ints]:
        lists = self._follow(path)
        if not isinstance(lists, pa.ListArray | pa.LargeListArray) or pa.types.is_map(lists.type):
            return ArrowRecords(self._structs[:0]), np.zeros(0, np.int64)
        parents = to_numpy(lists.value_parent_indices(), "i8", 0)
        return ArrowRecords(lists.flatten(), self._find), parents

    def take(self, rows: Ints) -> "ArrowRecords":
        return ArrowRecords(self._structs.take(to_array(rows)), self._find)

    def paths(self) -> list[str]:
        """The keys of lists and maps are those that these records have."""
        return list(dict.fromkeys(_paths("", self._structs)))

    def _follow(self, path: str) -> pa.Array | None:
        first, _, rest = path.partition(".")
        if (whole := self._member(path)) is not None and whole.null_count < len(whole):
            return whole
        outer = self._member(first) if rest else None
        return None if outer is None else ArrowRecords(outer, self._find)._follow(rest)

    def _member(self, name: str) -> pa.Array | None:
        if (at := self._find(self._names, name)) is not None:
            return self._members[at]
        if pa.types.is_map(kind := self._structs.type):
            with suppress(pa.ArrowInvalid):  # Its keys are numbers, and the name is none.
                key = to_arrow(Texts.of([name])).cast(pa.string()).cast(kind.key_type)[0]
                return pc.map_lookup(self._structs, key, "last")
        return None


def _cells(array: pa.Array) -> Column:
    if read := _as_number(array.type):
        return read(array)
    if pa.types.is_nested(array.type):
        values = collect(map(_as_python, array), lambda index, error: {})
        return Texts.of_bytes([b"" if it is None else b"\0" + _json(it) for it in values])
    if pa.types.is_timestamp(array.type):
        return to_numpy(array, f"M8[{array.type.unit}]", np.datetime64("NaT", array.type.unit))
    if pa.types.is_float64(array.type):
        return to_numpy(array, "f8", np.nan)
    if array.type == pa.uuid():
        return Texts.of([str(uuid or "") for uuid in array.to_pylist()])
    return to_texts(array)


def _as_python(scalar: pa.Scalar) -> Any:
    return scalar.as_py(maps_as_pydicts="lossy")


def _as_number(kind: pa.DataType) -> Callable[[pa.Array], Texts] | None:
    """How to read the structs that stand for one number."""
    names = kind.names if pa.types.is_struct(kind) else []
    if len(names) == 1 and names[0].startswith(UNSCALED):
        rule = partial(_decimal, scale=int(names[0].removeprefix(UNSCALED)))
        return lambda array: texts_by(rule, to_texts(array.flatten()[0]))
    is_scaled = set(names) - {"precision"} == {"value", "scale"}
    if is_scaled and _holds_bytes(kind["value"].type) and kind["scale"].type == pa.int32():
        return partial(_by_row, _decimal, ("value", "scale"))  # Confluent's and Debezium's.
    if names == ["currency_code", "units", "nanos"]:
        return partial(_by_row, _money, names)  # google.type.Money
    return None


def _holds_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.string())


def _by_row(rule: Callable[..., str], names: Sequence[str], array: pa.Array) -> Texts:
    columns = (pc.struct_field(array, name) for name in names)
    lists = (to_texts(it).raw() if _holds_bytes(it.type) else it.to_pylist() for it in columns)
    return Texts.of(["" if None in row else rule(*row) for row in zip(*lists, strict=True)])


def _decimal(unscaled: bytes, scale: int) -> str:
    if not 0 < len(unscaled) <= _LONGEST_DECIMAL:
        return "" if not unscaled else "NaN"
    return str(Decimal(f"{int.from_bytes(unscaled, signed=True)}e{-scale}"))


def _money(currency: bytes, units: int, nanos: int) -> str:
    return f"{Decimal(f'{units * 10**9 + nanos}e-9'):f} {currency.decode(errors='replace')}"


def _paths(path: str, array: pa.Array) -> Iterator[str]:
    if pa.types.is_struct(array.type) and not (path and _as_number(array.type)):
        for field, values in zip(array.type, array.flatten(), strict=True):
            yield from _paths(f"{path}.{field.name}" if path else field.name, values)
    elif pa.types.is_nested(array.type) and not _as_number(array.type):
        values = collect(map(_as_python, array), lambda index, error: None)
        yield from paths_in({path: value} for value in values)
    elif is_path(path):
        yield path
