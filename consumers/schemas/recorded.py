"""Schemas kept in a recording, each with the first record that needs it."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from stream_gmm.decoding import Records
from stream_gmm.decoding.framing import ids_in
from stream_gmm.decoding.schemas import Registry, Schema, SchemaId

Kept: TypeAlias = tuple[SchemaId, Schema | None]
"""An id, and its schema unless the registry had none."""


class SchemaKeeper:
    """For `record`."""

    def __init__(self, registry: Registry | None) -> None:
        self._registry, self._kept = registry, dict[SchemaId, bool]()

    def new_in(self, records: Records) -> dict[int, Kept]:
        """By the index of a record, the schemas that the recording does not have yet."""
        if not self._registry:
            return {}
        firsts = ids_in(records.values)
        found = self._registry.find([it for it in firsts if not self._kept.get(it)])
        new = {it: schema for it, schema in found.items() if schema or it not in self._kept}
        self._kept.update((it, bool(schema)) for it, schema in new.items())
        return {firsts[it]: (it, schema) for it, schema in new.items()}


class RecordedSchemas:
    """For a replay. The registry is asked only for what the log does not have."""

    def __init__(self, registry: Registry | None) -> None:
        self._registry, self.kept = registry, dict[SchemaId, Schema | None]()

    def find(self, ids: Sequence[SchemaId]) -> Mapping[SchemaId, Schema | None]:
        others = [it for it in ids if it not in self.kept]
        found = self._registry.find(others) if self._registry and others else {}
        return {it: self.kept[it] for it in ids if it in self.kept} | dict(found)
