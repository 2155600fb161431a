"""What binary formats share. Their decoders take a batch, and refuse it all for one bad record."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ..columns.arrays import Ints
from .arrow_records import ArrowRecords
from .fields import Fields
from .groups import faulty, merged
from .reasons import MAX_RECORD_BYTES, RejectReason
from .records import EMPTY, TOO_LARGE, Cells, Fault

Decode: TypeAlias = Callable[[list[bytes]], pa.Array]
"""Gives a struct for each record, or raises ValueError."""

Screen: TypeAlias = Callable[[bytes], object]
"""Raises an error for a record that is probably bad. It only makes bad records quicker to find."""

_MANY_FAULTS = 1 / 100
"""Above this share of bad records, screening each record is quicker than halving."""


def read_batch(decode: Decode, screen: Screen, values: Sequence[bytes], fields: Fields) -> Cells:
    structs, places, faults = sound_structs(decode, screen, values)
    bad = np.array(list(faults), np.int64)
    parts = [(bad, faulty(faults.values(), fields))] if faults or structs is None else []
    if structs is not None:
        parts.append((places, fields.read(ArrowRecords(structs))))
    return merged(parts)


def sound_structs(
    decode: Decode, screen: Screen, values: Sequence[bytes]
) -> tuple[pa.Array | None, Ints, dict[int, Fault]]:
    """The records that can be decoded, and their places. Halving finds the others' faults."""
    found, sound, faults = list[pa.Array](), [np.zeros(0, np.int64)], dict[int, Fault]()
    waiting, is_screened = [np.arange(len(values))] if values else [], False
    while waiting:
        places = waiting.pop()
        some = values if len(places) == len(values) else map(values.__getitem__, places.tolist())
        if not isinstance(outcome := _attempt(decode, list(some)), tuple):
            found.append(outcome)
            sound.append(places)
        elif half := len(places) // 2:
            waiting += [places[half:], places[:half]]
        else:
            faults[place := places.item()] = outcome
            if waiting and not is_screened and len(faults) > 2 + _MANY_FAULTS * place:
                waiting, is_screened = _screened(screen, values, place + 1), True
    structs = pa.concat_arrays(found) if found[1:] else next(iter(found), None)
    return structs, np.concatenate(sound), faults


def _screened(screen: Screen, values: Sequence[bytes], start: int) -> list[Ints]:
    """The places from `start` on, in parts: each suspect record alone, and the rest together."""
    suspects, others = [], []
    for place in range(start, len(values)):
        try:
            screen(values[place])
            others.append(place)
        except Exception:  # Bad bytes raise errors of many kinds.
            suspects.append([place])
    return [np.array(part) for part in (others, *suspects) if part]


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
