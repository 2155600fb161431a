"""Finds the values in a JSON list, or in a run of values that spread over several lines."""

import numpy as np

from ..columns.arrays import Bools, Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from .json_scan import (
    BACKSLASH,
    COLON,
    COMMA,
    LIST,
    LIST_END,
    OBJECT,
    OBJECT_END,
    ONE,
    QUOTE,
    SPACE,
    STRING,
    TOKENS,
)

_NEWLINE = ord("\n")


def split_values(runs: Texts) -> tuple[Texts, Ints]:
    """Give the values, and the run that each is from. A run's last value may be unfinished.

    >>> values, runs = split_values(Texts.of(['[{"a": "}"}, 7]', '{"torn": "\\n{}']))
    >>> list(values), runs.tolist()
    (['{"a": "}"}', '7', '{"torn": "\\n', '{}'], [0, 0, 1, 1])
    """
    room = int(runs.lengths.sum()) + 1
    spans = np.empty((3, room), np.int64)
    count = _split(runs.octets, runs.starts, runs.ends, np.empty(room, np.bool_), spans)
    starts, ends, parents = spans[:, :count].copy()
    return Texts(runs.buffer, starts, ends), parents


@compiled
def _split(data: Octets, starts: Ints, ends: Ints, in_object: Bools, spans: Ints) -> int:
    """A torn value ends at the first brace that cannot be part of it, so it costs only itself."""
    count = 0
    for run in range(len(starts)):
        at, end = np.uint64(starts[run]), np.uint64(ends[run])
        depth, previous, inside = np.uint64(0), np.uint8(SPACE), False
        while at < end:
            token = TOKENS[data[at]]
            is_member = previous == COLON and data[at - ONE] != _NEWLINE
            astray = token == OBJECT and (depth == 0 or (in_object[depth] and not is_member))
            between = depth == 0 and token in (COMMA, LIST, LIST_END)
            if inside and (astray or between):
                spans[1, count - 1], depth, inside = at, np.uint64(0), False
            if token != SPACE and not between:
                if not inside:
                    spans[0, count], spans[1, count], spans[2, count] = at, end, run
                    count, inside = count + 1, True
                if token == STRING:
                    at += ONE
                    while at < end and data[at] != QUOTE and data[at] != _NEWLINE:
                        if data[at] == BACKSLASH and at + ONE < end and data[at + ONE] != _NEWLINE:
                            at += ONE
                        at += ONE
                elif token in (OBJECT, LIST):
                    depth += ONE
                    in_object[depth] = token == OBJECT
                elif token in (OBJECT_END, LIST_END) and depth:
                    depth -= ONE
                    if depth == 0:
                        spans[1, count - 1], inside = at + ONE, False
                previous = token
            at += ONE
    return count
