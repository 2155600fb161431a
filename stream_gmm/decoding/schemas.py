"""Schemas as a registry has them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeAlias

import msgspec

from ..errors import StreamGMMError

SchemaId: TypeAlias = int | str
"""A number, or a GUID in its usual form."""


class Schema(msgspec.Struct, frozen=True):
    type: str
    """AVRO, PROTOBUF or JSON."""
    text: str
    """For Protobuf, a file's descriptor in base64."""
    references: tuple[tuple[str, str], ...] = ()
    """The name and text of all that it imports, each after its own imports."""


class SchemaUnavailable(StreamGMMError):
    """Records cannot be read for now, through no fault of theirs. Try them again later."""


class Registry(Protocol):
    def find(self, ids: Sequence[SchemaId]) -> Mapping[SchemaId, Schema | None]:
        """None for an id that no schema has. The ids that most records have come first."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        remedy = f"pip install 'stream-gmm[{extra}]'"
        raise SchemaUnavailable(f"reading {extra.title()} needs an extra: {remedy}") from None
