"""How the settings point at a field of an event."""

import re
from typing import NamedTuple

KEY = "kafka:key"
TIMESTAMP = "kafka:timestamp"

_LOOKUP = re.compile(r"([^\[\]]+)\[([^\[\]=]+)=([^\[\]]+)\]\.([^\[\]]+)")


class Lookup(NamedTuple):
    """The field `value` of that element of the list `items` whose field `key` is `wanted`."""

    items: str
    key: str
    wanted: str
    value: str


def lookup_in(path: str) -> Lookup | None:
    """Take apart a path that passes through a list. A plain dotted path gives None.

    >>> lookup_in("params[key=price].value.int")
    Lookup(items='params', key='key', wanted='price', value='value.int')
    """
    match = _LOOKUP.fullmatch(path)
    return Lookup(*match.groups()) if match else None


def is_path(text: str) -> bool:
    """A name may have brackets, as `price [EUR]` does, unless they are half of a lookup."""
    return bool(text.strip()) and (bool(lookup_in(text)) or not re.search(r"\[.*=", text))


def folded(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
