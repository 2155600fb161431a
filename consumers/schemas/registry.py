"""Finds schemas in a registry that has Confluent's interface, and asks it as little as it can."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

import msgspec

from stream_gmm.decoding.framing import MAX_SCHEMAS
from stream_gmm.decoding.schemas import Schema, SchemaId, SchemaUnavailable
from stream_gmm.settings.schemas import SchemaSettings

from .requests import Refused, Requests

MISSES_BEFORE_LISTING = 8
"""After this many unknown ids, one list of all the registry's ids settles the rest."""
_PAUSE_SECONDS = 0.05
"""The least time between a request that found nothing and the next."""
_UNKNOWN_SECONDS = 10
"""How long an unknown id is remembered. It may yet be given to a schema."""
_NEXT_IDS = 20
"""Ids are given out in order, so this many after the highest are never remembered as unknown."""
_MOST_UNKNOWN = 100_000
_PAGE = 500
_NOT_FOUND = 400, 404, 422


class _Reference(msgspec.Struct):
    name: str
    subject: str
    version: int


class _Found(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    references: list[_Reference] | None = None


class _Listed(msgspec.Struct):
    id: int
    guid: str | None = None


class HttpRegistry:
    """An id is unknown only if the registry says so, or leaves it out of its whole list."""

    def __init__(self, settings: SchemaSettings, patience: float = math.inf) -> None:
        """If the registry will not list its ids, a flood of unknown ones takes long to ask about.

        After `patience` seconds of that, `find` raises SchemaUnavailable, and goes on when it is
        called again.
        """
        self._requests, self._patience = Requests(settings), patience
        self._known: dict[SchemaId, Schema] = {}
        """With the one longest unused first."""
        self._unknown: set[SchemaId] = set()
        self._highest = 0
        """Of the ids that the registry is known to have given out."""
        self._forget_at = self._ask_at = 0.0
        self._is_unfinished = False

    def find(self, ids: Sequence[SchemaId]) -> dict[SchemaId, Schema | None]:
        if not self._is_unfinished:
            self._forget_unknown()
        if new := [it for it in ids if it not in self._known and it not in self._unknown]:
            self._learn(new)
        self._is_unfinished = False
        found = {it: self._known.pop(it, None) for it in ids}
        self._known.update((it, schema) for it, schema in found.items() if schema)
        for unused in list(self._known)[:-MAX_SCHEMAS]:
            del self._known[unused]
        return found

    def _forget_unknown(self) -> None:
        if time.monotonic() > self._forget_at or len(self._unknown) > _MOST_UNKNOWN:
            self._unknown, self._forget_at = set(), time.monotonic() + _UNKNOWN_SECONDS
        elif self._unknown:
            self._unknown.difference_update(range(self._highest, self._highest + _NEXT_IDS + 1))

    def _learn(self, ids: list[SchemaId]) -> None:
        misses, deadline = 0, time.monotonic() + self._patience
        listed, has_asked_for_list = None, False
        for done, schema_id in enumerate(ids):
            if misses == MISSES_BEFORE_LISTING and not has_asked_for_list:
                listed, has_asked_for_list = self._all_ids(), True
            if has_asked_for_list and listed is None and time.monotonic() > deadline:
                self._is_unfinished = True
                raise SchemaUnavailable(
                    f"the registry is still being asked about {len(ids) - done:,} schema ids. "
                    "It takes one request if these credentials may list all schemas."
                )
            if (listed is None or schema_id in listed) and (schema := self._fetch(schema_id)):
                self._known[schema_id] = schema
                self._note_given([schema_id])
            else:
                misses += 1
                self._unknown.add(schema_id)

    def _note_given(self, ids: Iterable[SchemaId]) -> None:
        self._highest = max([self._highest, *(it for it in ids if isinstance(it, int))])

    def _fetch(self, schema_id: SchemaId) -> Schema | None:
        time.sleep(max(0, self._ask_at - time.monotonic()))
        path = f"/schemas/{'ids' if isinstance(schema_id, int) else 'guids'}/{schema_id}"
        try:
            found = self._requests.get(path, _Found)
        except Refused as refusal:
            if refusal.status not in _NOT_FOUND:
                raise
            # A wrong address, or a proxy with no registry behind it, finds nothing either.
            self._requests.get("/schemas/types", list[str])
            self._ask_at = time.monotonic() + _PAUSE_SECONDS
            return None
        kind, references = found.schema_type or "AVRO", dict[str, str]()
        if kind == "JSON":
            return Schema(kind, "")  # Each record is its own description.
        query = "format=serialized" if kind == "PROTOBUF" else ""
        found = self._requests.get(f"{path}?{query}", _Found) if query else found
        self._gather(found, query, references)
        return Schema(kind, found.schema, tuple(references.items()))

    def _gather(self, found: _Found, query: str, references: dict[str, str]) -> None:
        for it in found.references or ():
            if it.name not in references:
                path = f"/subjects/{quote(it.subject, safe='')}/versions/{it.version}"
                inner = self._requests.get(f"{path}?deleted=true&{query}".rstrip("&"), _Found)
                self._gather(inner, query, references)
                references[it.name] = inner.schema

    def _all_ids(self) -> set[Any] | None:
        """None if the registry will not list them."""
        started, listed, count = time.monotonic(), set[Any](), 0
        try:
            while True:
                path = f"/schemas?deleted=true&limit={_PAGE}&offset={count}"
                page = self._requests.get(path, list[_Listed])
                if (ids := {each for it in page for each in (it.id, it.guid)}) <= listed:
                    break
                listed, count = listed | ids, count + len(page)
        except Refused:
            return None
        self._note_given(listed)
        self._ask_at = time.monotonic() + min(4 * (time.monotonic() - started), 5)
        return listed
