"""Records that a library has made into Arrow structs, as Parquet's, Avro's and Protobuf's do."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columns.arrays import Ints
from ..columns.texts import Texts
from .arrow import to_arrow, to_numpy, to_texts
from .records import Column, Fault

Find: TypeAlias = Callable[[Sequence[str], str], int | None]
"""The place of a name among a struct's names."""


def _exactly(names: Sequence[str], name: str) -> int | None:
    return names.index(name) if name in names else None


class ArrowRecords:
    def __init__(self, structs: pa.Array, find: Find = _exactly) -> None:
        self._structs, self._find = structs, find
        self.faults: dict[int, Fault] = {}

    def __len__(self) -> int:
        return len(self._structs)

    def column(self, path: str) -> Column:
        array = self._follow(self._structs, path)
        if array is None or array.null_count == len(array):
            return Texts.absent(len(self))
        if pa.types.is_nested(array.type):
            values = array.to_pylist(maps_as_pydicts="lossy")
            cells = [b"" if it is None else b"\0" + msgspec.json.encode(it) for it in values]
            return Texts.of_bytes(cells)
        if pa.types.is_timestamp(array.type):
            return to_numpy(array, f"M8[{array.type.unit}]", np.datetime64("NaT", array.type.unit))
        if pa.types.is_float64(array.type):
            return to_numpy(array, "f8", np.nan)
        if array.type == pa.uuid():
            return Texts.of([str(uuid or "") for uuid in array.to_pylist()])
        return to_texts(array.cast(pa.large_string(), safe=False))

    def elements(self, path: str, wanted: tuple[str, ...]) -> tuple["ArrowRecords", Ints]:
        lists = self._follow(self._structs, path)
        if lists is None or not hasattr(lists, "value_parent_indices"):
            return ArrowRecords(self._structs[:0]), np.zeros(0, np.int64)
        parents = to_numpy(lists.value_parent_indices(), "i8", 0)
        return ArrowRecords(lists.flatten(), self._find), parents

    def _follow(self, array: pa.Array, path: str) -> pa.Array | None:
        if pa.types.is_map(array.type):
            key = to_arrow(Texts.of([path])).cast(array.type.key_type)[0]
            return pc.map_lookup(array, key, "last")
        if not pa.types.is_struct(array.type):
            return None
        names = [field.name for field in array.type]
        first, _, rest = path.partition(".")
        if (at := self._find(names, path)) is not None:
            return array.flatten()[at]
        at = self._find(names, first)
        return None if at is None else self._follow(array.flatten()[at], rest)
