import json
import tomllib
from decimal import Decimal

import fastavro
import pytest

from stream_gmm.consumers.logs import read_logs, read_numbers, recorded_lines
from stream_gmm.consumers.schemas import registry_for
from stream_gmm.consumers.schemas.recorded import SchemaKeeper
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings
from support.command import stream_gmm
from support.logs import contents, read_all, records_of
from support.serializers import AVRO, FORMATS, as_avro, serializer
from support.workers import transactions

LINES = [line for _, line in transactions(400)]
EVENTS = list(map(json.loads, LINES))
FIXED = {"type": "fixed", "name": "Tax", "size": 5, "logicalType": "decimal", "precision": 9}
WITH_FIXED = AVRO | {"fields": [*AVRO["fields"], {"name": "tax", "type": FIXED}]}


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(b"\n".join(LINES))
    return contents(read_all(tmp_path / "log.jsonl")[0])


def container(path, schema=AVRO, codec="deflate", events=EVENTS):
    with path.open("wb") as file:
        records = (as_avro(event) | {"tax": Decimal(1)} for event in events)
        fastavro.writer(file, schema, records, codec, sync_interval=4000)
    return path


@pytest.mark.parametrize("schema", [AVRO, WITH_FIXED])
@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_a_container_file_gives_the_events_that_json_does(tmp_path, expected, schema, codec):
    events, rejects = read_all(container(tmp_path / "log", schema, codec))
    assert (contents(events), rejects) == (expected, [])


def test_a_container_file_is_put_in_time_order(tmp_path):
    events, _ = read_all(container(tmp_path / "log", events=EVENTS[::-1]))
    assert events.time.tolist() == sorted(events.time)


@pytest.mark.parametrize("schema", [AVRO, WITH_FIXED])
@pytest.mark.parametrize("size", [30, 5000])
def test_a_torn_container_file_is_an_error(tmp_path, schema, size):
    path = container(tmp_path / "log", schema)
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(StreamGMMError, match="Avro file cannot be read"):
        read_all(path)


def test_init_and_fit_read_a_container_file(tmp_path):
    path = container(tmp_path / "log")
    events = tomllib.loads(stream_gmm("init", path).stdout)["events"]
    assert [events[key] for key in ("player", "time", "amount")] == [
        "player_id",
        "timestamp",
        "amount",
    ]
    names, rows = read_numbers(path)
    assert rows[:, names.index("amount")].tolist() == [event["amount"] for event in EVENTS]


def test_a_recording_needs_no_registry_and_another_dump_asks_it(tmp_path, registry, expected):
    settings = Settings(schemas={"registry_url": registry.url})
    writers = [serializer(registry, format) for format in FORMATS]
    values = [writers[at % 3](event)[0] for at, event in enumerate(EVENTS)] + [b"\0\0\0\0\7\2"]
    keeper = SchemaKeeper(registry_for(settings.schemas))
    parts = records_of(values[:2]), records_of(values[2:], first_offset=2)
    recording = b"".join(recorded_lines(part, keeper.new_in(part)) for part in parts)
    assert recording.count(b"payload_schema") == 4
    for log, failure in ((recorded_lines(records_of(values)), None), (recording, 503)):
        (tmp_path / "dump").write_bytes(log)
        registry.failure = failure
        (decoded,) = read_logs([tmp_path / "dump"], settings)
        assert sorted(contents(decoded.events)) == sorted(expected)
        assert [reject.reason for reject in decoded.rejects] == ["unknown_schema"]
