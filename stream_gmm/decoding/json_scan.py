"""Checks the structure of JSON records, and finds chosen fields in them, in one pass.

A parser makes a Python object of every value, which alone takes longer than the whole engine,
and its batch calls give up at the first bad record. This only notes where the values are. It
leaves bare words to the rules for values, so that NaN in one field does not cost the others.
"""

import json
import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.arrays import Ints
from ..columns.compiled import compiled
from ..columns.texts import Octets, Texts
from .reasons import MAX_DEPTH
from .search import search

# Tokens, by their first byte.
SPACE, STRING, WORD, COLON, COMMA, OBJECT, LIST, OBJECT_END, LIST_END, OTHER = range(10)
ESCAPED = 10
"""A string with a backslash in it."""
BLANKS = " \t\r\n\ufeff".encode()
TOKENS = np.full(256, OTHER, np.uint8)
TOKENS[list(BLANKS)] = SPACE
TOKENS[list(f"{string.ascii_letters}{string.digits}+-.".encode())] = WORD
TOKENS[list(b'":,{[}]')] = STRING, COLON, COMMA, OBJECT, LIST, OBJECT_END, LIST_END

# States, by what may come next. A record may end in any of them, and is sound in DONE.
INVALID, TOO_DEEP, START, DONE = range(4)
_FIRST_KEY, _KEY, _COLON, _MEMBER, _AFTER_MEMBER, _FIRST_ITEM, _ITEM, _AFTER_ITEM = range(4, 12)
_GRAMMAR = np.full((12, 10), INVALID, np.uint8)
_GRAMMAR[START, OBJECT] = DONE
_GRAMMAR[[_FIRST_KEY, _KEY], STRING] = _COLON
_GRAMMAR[_COLON, COLON] = _MEMBER
_GRAMMAR[_MEMBER, [STRING, WORD, OBJECT, LIST]] = _AFTER_MEMBER
_GRAMMAR[_AFTER_MEMBER, COMMA] = _KEY
_GRAMMAR[[[_FIRST_ITEM], [_ITEM]], [STRING, WORD, OBJECT, LIST]] = _AFTER_ITEM
_GRAMMAR[_AFTER_ITEM, COMMA] = _ITEM
_GRAMMAR[[_FIRST_KEY, _AFTER_MEMBER], OBJECT_END] = DONE
_GRAMMAR[[_FIRST_ITEM, _AFTER_ITEM], LIST_END] = DONE

QUOTE, BACKSLASH, _DOT, _N, _SPACE = np.frombuffer(b'"\\.n ', np.uint8)
ONE = np.uint64(1)
_NO_PATH, _ROOT = 0, 256
"""A node of the trie is the place of its 256 edges, one for each byte."""


class Found(NamedTuple):
    """Each array but `states` has shape (paths, records). An absent or null field is empty."""

    starts: Ints
    ends: Ints
    tokens: Octets
    states: Octets


class Scanner:
    """Follows keys through a trie of the paths, so "a.b" is found nested or spelled out."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._count = len(paths)
        edges: dict[int, int] = {}
        leaves = {}
        for index, path in enumerate(paths):
            for spelling in {path, json.dumps(path)[1:-1]}:
                node = _ROOT
                for byte in spelling.encode():
                    node = edges.setdefault(node + byte, (len(edges) + 2) * 256)
                leaves[node] = index
        self._trie = np.zeros((len(edges) + 2) * 256, np.uint32)
        self._trie[list(edges)] = list(edges.values())
        self._leaves = np.array([leaves.get(node, -1) for node in range(0, len(self._trie), 256)])

    def scan(self, records: Texts) -> Found:
        shape = self._count, len(records)
        starts, ends = np.zeros((2, *shape), np.int64)
        found = Found(starts, ends, np.zeros(shape, np.uint8), np.empty(len(records), np.uint8))
        stack = np.empty((MAX_DEPTH + 1, 3), np.int64)
        _scan(records.octets, records.starts, records.ends, self._trie, self._leaves, stack, *found)
        return found


@compiled
def _scan(
    data: Octets,
    record_starts: Ints,
    record_ends: Ints,
    trie: NDArray[np.uint32],
    leaves: Ints,
    stack: Ints,
    starts: Ints,
    ends: Ints,
    tokens: Octets,
    states: Octets,
) -> None:
    """For each open bracket, the stack has the state to go back to, and its and its keys' node."""
    for record in range(len(states)):
        at, end = np.uint64(record_starts[record]), np.uint64(record_ends[record])
        state, depth, node = np.uint8(START), 0, np.uint32(_NO_PATH)
        while at < end and state > TOO_DEEP:
            start, token = at, TOKENS[data[at]]
            at += ONE
            if token == SPACE:
                continue
            state = _GRAMMAR[state, token]
            if token in (COLON, COMMA):
                continue
            if state == _COLON:
                node = np.uint32(stack[depth, 2])
                while at < end and data[at] != QUOTE:
                    if data[at] == BACKSLASH and at + ONE < end:
                        node = trie[node + BACKSLASH]
                        at += ONE
                    node = trie[node + data[at]]
                    at += ONE
                at += ONE
                continue
            stop, path = at, leaves[node >> np.uint8(8)]
            if token == STRING:
                start = at
                at = search(data, at, end, QUOTE, BACKSLASH, _SPACE)
                while at < end and data[at] == BACKSLASH:
                    token = np.uint8(ESCAPED)
                    at = search(data, at + ONE + ONE, end, QUOTE, BACKSLASH, _SPACE)
                if at >= end or data[at] != QUOTE:
                    state = np.uint8(INVALID)
                stop = at
                at += ONE
            elif token == WORD:
                while at < end and TOKENS[data[at]] == WORD:
                    at += ONE
                stop = start if data[start] == _N else at
            elif state == INVALID:
                break
            elif token > LIST:
                state, closed = np.uint8(stack[depth, 0]), stack[depth, 1]
                depth -= 1
                if closed >= 0:
                    ends[closed, record] = at
                continue
            elif depth == MAX_DEPTH:
                state = np.uint8(TOO_DEEP)
            else:
                depth += 1
                stack[depth, 0], stack[depth, 1] = state, path
                stack[depth, 2] = trie[node + _DOT] if depth > 1 else _ROOT
                state = np.uint8(_FIRST_KEY if token == OBJECT else _FIRST_ITEM)
            if path >= 0 and state != INVALID:
                starts[path, record], ends[path, record] = start, stop
                tokens[path, record] = token
            node = np.uint32(_NO_PATH)
        states[record] = state
