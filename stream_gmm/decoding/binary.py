"""What binary formats share. Their decoders take a batch, and refuse it all for one bad record."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from .arrow_records import ArrowRecords
from .fields import Fields
from .groups import faulty, merged
from .reasons import MAX_RECORD_BYTES, RejectReason
from .records import EMPTY, TOO_LARGE, Cells, Fault

Decode: TypeAlias = Callable[[list[bytes]], pa.Array]
"""Gives a struct for each record, or raises ValueError."""


def read_batch(decode: Decode, values: Sequence[bytes], fields: Fields) -> Cells:
    structs, faults = sound_structs(decode, values)
    bad = np.array(list(faults), np.int64)
    parts = [(bad, faulty(faults.values(), fields))] if faults or structs is None else []
    if structs is not None:
        parts.append((np.delete(np.arange(len(values)), bad), fields.read(ArrowRecords(structs))))
    return merged(parts)


def sound_structs(
    decode: Decode, values: Sequence[bytes]
) -> tuple[pa.Array | None, dict[int, Fault]]:
    """The records that can be decoded, and the others' faults, which halving finds in order."""
    found, faults = list[pa.Array](), dict[int, Fault]()
    waiting = [(0, list(values))] if values else []
    while waiting:
        start, some = waiting.pop()
        if not isinstance(outcome := _attempt(decode, some), tuple):
            found.append(outcome)
        elif half := len(some) // 2:
            waiting += [(start + half, some[half:]), (start, some[:half])]
        else:
            faults[start] = outcome
    return (pa.concat_arrays(found) if found[1:] else next(iter(found), None)), faults


def _attempt(decode: Decode, values: list[bytes]) -> "pa.Array | Fault":
    if not all(values):
        return EMPTY
    if max(map(len, values)) > MAX_RECORD_BYTES:
        return TOO_LARGE
    try:
        return decode(values)
    except BaseException as error:
        # A library in Rust may panic, which is no Exception.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            return unfitting(error)
        raise


def unfitting(error: BaseException) -> Fault:
    return RejectReason.MALFORMED, f"the record does not fit its schema: {str(error)[:100]!r}"
