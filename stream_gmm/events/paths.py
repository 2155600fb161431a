"""How the settings point at a field of an event."""

import re
from typing import NamedTuple

KEY = "kafka:key"
TIMESTAMP = "kafka:timestamp"

OR = " | "

_LOOKUP = re.compile(r"([^\[\]]+)\[(?:([^\[\]=]+)=([^\[\]]+)|(\d{1,9}))\]\.([^\[\]]+)")
_HALF_A_LOOKUP = re.compile(r"\[.*=")


class Lookup(NamedTuple):
    """The field `value` of one element of the list `items`.

    It is the element whose field `key` is `wanted` or, with no key, the one at that place.
    """

    items: str
    key: str
    wanted: str
    value: str


def lookup_in(path: str) -> Lookup | None:
    """Take apart a path that passes through a list. A plain dotted path gives None.

    >>> lookup_in("params[key=price].value.int")
    Lookup(items='params', key='key', wanted='price', value='value.int')
    """
    if OR in path or not (match := _LOOKUP.fullmatch(path)):
        return None
    items, key, wanted, place, value = match.groups("")
    return Lookup(items, key, wanted or place, value)


def alternatives(path: str) -> list[str]:
    """The places to look in, in order. A column may have a bar in its name, so that comes first.

    >>> alternatives("price | order.total")
    ['price | order.total', 'price', 'order.total']
    """
    return [path, *map(str.strip, path.split(OR))] if OR in path else [path]


def could_be_a_name(path: str) -> bool:
    """A name may have brackets, as `price [EUR]` and `items[0].price` do, but no `[key=`."""
    return not _HALF_A_LOOKUP.search(path)


def is_path(text: str) -> bool:
    parts = map(str.strip, text.split(OR))
    return all(part and (lookup_in(part) or could_be_a_name(part)) for part in parts)


def name_of(path: str | tuple[str, ...]) -> str:
    """For a message, a path or the paths that are joined."""
    return path if isinstance(path, str) else " with ".join(path)


def folded(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
