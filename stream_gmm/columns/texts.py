"""A column of text that costs no Python object for each event."""

from collections.abc import Callable, Iterator, Sequence, Sized
from functools import lru_cache
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .arrays import Ints, Keys, Selection
from .compiled import compiled
from .index import KeyIndex, first_places

Octets: TypeAlias = NDArray[np.uint8]


class Texts:
    """Spans of one UTF-8 buffer, never changed once made. An absent value is the empty text.

    >>> list(Texts.of(["DE", "", "日本"]).take(np.array([2, 0])))
    ['日本', 'DE']
    """

    __slots__ = ("_keys", "buffer", "ends", "starts")

    def __init__(self, buffer: bytes, starts: Ints, ends: Ints, keys: Keys | None = None) -> None:
        self.buffer, self.starts, self.ends, self._keys = buffer, starts, ends, keys

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        joined = "".join(texts)
        if joined.isascii():
            return cls._cut(joined.encode(), texts)
        return cls.of_bytes([text.encode() for text in texts])

    @classmethod
    def of_bytes(cls, pieces: Sequence[bytes]) -> Self:
        return cls._cut(b"".join(pieces), pieces)

    @classmethod
    def _cut(cls, buffer: bytes, pieces: Sequence[Sized]) -> Self:
        lengths = np.fromiter(map(len, pieces), np.int64, len(pieces))
        ends = lengths.cumsum()
        return cls(buffer, ends - lengths, ends)

    @staticmethod
    @lru_cache(maxsize=4)
    def absent(size: int) -> "Texts":
        zeros = np.zeros(size, np.int64)
        return Texts(b"", zeros, zeros, np.zeros(size, np.uint64))

    @classmethod
    def join(cls, parts: Sequence["Texts"]) -> Self:
        packed = [part.packed() for part in parts]
        lengths = np.concatenate([part.lengths for part in packed])
        ends = lengths.cumsum()
        return cls(b"".join(part.buffer for part in packed), ends - lengths, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> str:
        return self.raw_at(index).decode()

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self.raw())

    def __reduce__(self) -> tuple[type[Self], tuple[bytes, Ints, Ints, Keys]]:
        """A pickle has the keys, so the process that decodes a log spares the engine that work."""
        return type(self), (self.buffer, self.starts, self.ends, self.keys)

    def raw_at(self, index: int) -> bytes:
        return self.buffer[self.starts.item(index) : self.ends.item(index)]

    def raw(self) -> list[bytes]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.buffer[start:end] for start, end in spans]

    @property
    def octets(self) -> Octets:
        return np.frombuffer(self.buffer, np.uint8)

    @property
    def lengths(self) -> Ints:
        """In bytes."""
        return self.ends - self.starts

    def take(self, selection: Selection) -> "Texts":
        starts, ends = self.starts[selection], self.ends[selection]
        if self._keys is None and len(starts) <= len(self.starts):
            return Texts(self.buffer, starts, ends)
        return Texts(self.buffer, starts, ends, self.keys[selection])

    def put(self, rows: Ints, others: "Texts") -> "Texts":
        """A copy with other texts at these rows."""
        starts, ends, shift = self.starts.copy(), self.ends.copy(), len(self.buffer)
        starts[rows], ends[rows] = others.starts + shift, others.ends + shift
        return Texts(self.buffer + others.buffer, starts, ends)

    def packed(self) -> "Texts":
        """The same texts, end to end in a buffer that holds nothing else."""
        if len(self) == 1 or (len(self) and (self.starts[1:] == self.ends[:-1]).all()):
            first = self.starts[0]
            buffer = self.buffer[first : self.ends[-1]]
            return Texts(buffer, self.starts - first, self.ends - first, self._keys)
        lengths = self.lengths
        ends = lengths.cumsum()
        packed = np.empty(ends[-1] if len(ends) else 0, np.uint8)
        _copy_spans(self.buffer, np.ascontiguousarray(self.starts), lengths, packed)
        return Texts(packed.tobytes(), ends - lengths, ends, self._keys)

    def distinct(self) -> tuple["Texts", Ints]:
        """The different texts in order of appearance, and each text's place among them."""
        if len(self) < 2:
            return self, np.zeros(len(self), np.int64)
        codes = KeyIndex(len(self)).add(self.keys)
        return self.take(first_places(codes, 0)), codes

    def map(self, rule: Callable[[bytes], float], dtype: DTypeLike) -> NDArray[Any]:
        """A number for each text, by a rule that is asked once for each different one."""
        if len(self.starts) == 1:
            return np.array([rule(self.raw_at(0))], dtype)
        texts, codes = self.distinct()
        return np.array(list(map(rule, texts.raw())), dtype)[codes]

    @property
    def keys(self) -> Keys:
        """A 64-bit hash of each text, the same in every process, and 0 for an absent one."""
        if self._keys is None:
            keys = np.zeros(len(self.starts), np.uint64)
            starts, ends = np.ascontiguousarray(self.starts), np.ascontiguousarray(self.ends)
            _hash_spans(self.buffer, starts, ends, keys)
            self._keys = keys
        return self._keys


@compiled
def _hash_spans(buffer: bytes, starts: Ints, ends: Ints, keys: Keys) -> None:
    """FNV-1a, then a mix that spreads it over all bits. Snapshots hold these: never change it."""
    for i in range(len(keys)):
        if starts[i] < ends[i]:
            key = np.uint64(0xCBF29CE484222325)
            for position in range(np.uint64(starts[i]), np.uint64(ends[i])):
                key = (key ^ np.uint64(buffer[position])) * np.uint64(0x100000001B3)
            key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            keys[i] = key ^ (key >> np.uint64(29))


@compiled
def _copy_spans(buffer: bytes, starts: Ints, lengths: Ints, packed: Octets) -> None:
    # Unsigned positions spare Numba the check for a negative index, here and in other kernels.
    filled = np.uint64(0)
    for i in range(len(starts)):
        for position in range(np.uint64(starts[i]), np.uint64(starts[i] + lengths[i])):
            packed[filled] = buffer[position]
            filled += np.uint64(1)
