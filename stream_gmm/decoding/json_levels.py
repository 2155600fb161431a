"""Works out which keys to look for at each level of a JSON record, and has msgspec find them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import msgspec


class Level:
    """The keys to look for in one object. A key may have dots, so `a.b` may be one key or two."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        self.splits = {
            path: [(path[:at], path[at + 1 :]) for at, char in enumerate(path) if char == "."]
            for path in paths
        }
        """For each path, the ways to read it as a key here and a path inside that key."""
        self.inside: dict[str, tuple[str, ...]] = {}
        """For each key that may hold an object, the paths to look for in it."""
        for key, rest in chain.from_iterable(self.splits.values()):
            self.inside[key] = (*self.inside.get(key, ()), rest)
        self.keys = list(dict.fromkeys([*paths, *self.inside] or [""]))
        self.rows = _row_reader(self.keys)


level_for = lru_cache(maxsize=256)(Level)


def _row_reader(keys: list[str]) -> Callable[[Iterable[bytes]], Iterator[Sequence[bytes]]]:
    """A function that gives each record's values at these keys."""
    if any(json.dumps(key, ensure_ascii=False) != f'"{key}"' for key in keys):
        # A struct's field cannot have a name that needs escapes.
        members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

        def row(value: bytes) -> list[Any]:
            found = members(value)
            return [found.get(key, b"") for key in keys]

        return partial(map, row)
    names = {f"field{place}": key for place, key in enumerate(keys)}
    wanted = [(name, msgspec.Raw, b"") for name in names]
    decode = msgspec.json.Decoder(msgspec.defstruct("Row", wanted, rename=names, gc=False)).decode
    return lambda values: map(msgspec.structs.astuple, map(decode, values))
