import io
import json
import random
from itertools import count

import fastavro
import pytest

from stream_gmm.decoding.avro_records import AvroDeserializer
from stream_gmm.decoding.fields import Fields, paths_in
from stream_gmm.decoding.json_records import JSON
from stream_gmm.decoding.records import as_texts
from stream_gmm.decoding.schemas import Schema

PLAIN = {
    "null": [None],
    "boolean": [True, False],
    "int": [0, -7],
    "long": [2**62],
    "double": [4.99],
}
PLAIN["string"] = ["", "é"]


class Shapes:
    """Makes up schemas, and values for them."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()

    def schema(self, kind, depth=0):
        kinds = [*PLAIN, "enum", *["record", "array", "map", "union", "union"] * 2 * (depth < 4)]
        kind, name = kind or self.random.choice(kinds), f"T{next(self.numbers)}"
        if kind == "union":
            chosen = self.random.sample(
                sorted(set(kinds) - {"union", "null"}), self.random.randint(1, 2)
            )
            chosen += ["null"] * (self.random.random() < 0.8)
            return [self.schema(it, depth + 1) for it in self.random.sample(chosen, len(chosen))]
        if kind == "record":
            fields = [{"name": it, "type": self.schema(None, depth + 1)} for it in "abc"]
            return {"type": kind, "name": name, "fields": fields[: self.random.randint(1, 3)]}
        if inner := {"array": "items", "map": "values"}.get(kind):
            return {"type": kind, inner: self.schema(None, depth + 1)}
        return {"type": kind, "name": name, "symbols": ["X", "Y"]} if kind == "enum" else kind

    def value(self, schema):
        match schema:
            case list():
                return self.value(self.random.choice(schema))
            case {"fields": fields}:
                return {it["name"]: self.value(it["type"]) for it in fields}
            case {"items": items}:
                return [self.value(items) for _ in range(self.random.randint(0, 2))]
            case {"values": values}:
                return {key: self.value(values) for key in "ab"[: self.random.randint(0, 2)]}
        return self.random.choice(schema["symbols"] if isinstance(schema, dict) else PLAIN[schema])


def plain_cells(cells, paths):
    columns = (as_texts(cells.columns[path]).raw() for path in paths)
    return [[cell[:2] if cell[:1] == b"\0" else cell for cell in column] for column in columns]


@pytest.mark.parametrize("seed", range(4))
def test_any_schema_gives_the_fields_that_its_records_have_as_json(seed):
    shapes = Shapes(seed)
    for _ in range(50):
        schema, values, events = shapes.schema("record"), [], []
        for _ in range(8):
            fastavro.schemaless_writer(value := io.BytesIO(), schema, shapes.value(schema))
            values.append(b"\2" + value.getvalue())
            events.append(fastavro.schemaless_reader(io.BytesIO(value.getvalue()), schema))
        paths = [*paths_in(events), "a", "a[0].a", "b[1].a", "a.a[0].b"]
        avro = AvroDeserializer(Schema("AVRO", json.dumps(["null", schema])))
        found = avro.deserialize(values, Fields(paths))
        expected = JSON.deserialize([json.dumps(it).encode() for it in events], Fields(paths))
        assert (found.faults, plain_cells(found, paths)) == ({}, plain_cells(expected, paths)), (
            schema
        )
