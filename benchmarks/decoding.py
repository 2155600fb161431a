"""What it costs to get from bytes to events, in each form, beside a bare `json.loads` loop."""

import csv
import gzip
import json
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import fastavro
import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from benchmarks.measure import cpu_seconds, table
from stream_gmm.consumers.logs import read_logs, recorded_lines
from stream_gmm.consumers.schemas import topic_deserializer
from stream_gmm.decoding import Decoder, Records
from stream_gmm.settings import Settings
from stream_gmm.settings.loading import load_settings
from stream_gmm.simulation import Economy
from support.registry import Registry
from support.serializers import AVRO, as_avro, serializer

VENDORS = Path(__file__).parents[1] / "config" / "vendors"
FAULTS = (
    lambda line: line[: len(line) // 2],
    lambda line: line.replace(b'"amount":', b'"amount":true,"was":'),
    lambda line: line.replace(b'"timestamp":"2026', b'"timestamp":"soon'),
    lambda line: line.replace(b'"player_id"', b'"somebody"'),
    lambda line: line.replace(b'"player_id":"', b'"player_id":"\xff'),
)


def as_records(lines):
    offset = np.arange(len(lines))
    return Records(lines, [None] * len(lines), offset, np.zeros_like(offset), offset)


def write_logs(lines, folder):
    """Yield each form's name, its file, and its settings."""

    def jsonl(name, lines, settings=None):
        (folder / "log").write_bytes(b"\n".join(lines))
        return name, folder / "log", settings or Settings()

    def delimited(name, rows, **dialect):
        with (folder / "log").open("w", newline="") as file:
            writer = csv.DictWriter(file, events[0], **dialect)
            writer.writeheader()
            writer.writerows(rows)
        return name, folder / "log", Settings()

    events = list(map(json.loads, lines))
    yield jsonl("JSON Lines", lines)
    arrow = pyarrow.json.read_json(folder / "log")
    spoiled = [FAULTS[i // 10 % 5](it) if i % 10 == 0 else it for i, it in enumerate(lines)]
    yield jsonl("JSON Lines, 10% bad", spoiled)
    numbered = (
        it | {"player_id": i % 99_991, "timestamp": i + 18e8} for i, it in enumerate(events)
    )
    yield jsonl("JSON Lines, numeric ids and epochs", map(msgspec.json.encode, numbered))
    yield jsonl("JSON Lines, gzip", [gzip.compress(b"\n".join(lines), 6)])
    yield jsonl("JSON array", [b"[%b]" % b",".join(lines)])
    yield jsonl("`record` or `kcat -J`", [recorded_lines(as_records(lines))])
    yield delimited("CSV", events)
    written = (
        it
        | {"timestamp": f"{datetime.fromisoformat(it['timestamp']):%b %d, %Y %I:%M:%S %p}"}
        | {"amount": f"${it['amount']:,.2f}", "currency": ""}
        for it in events
    )
    yield delimited("CSV, written dates and $ signs", written)
    short = (it | {"amount": "?"} if i % 20 == 0 else it for i, it in enumerate(events))
    rows = delimited("", short)[1].read_bytes().splitlines()
    yield jsonl("CSV, 10% bad", [it[:30] if i % 20 == 9 else it for i, it in enumerate(rows)])
    yield delimited("CSV, all quoted", events, quoting=csv.QUOTE_ALL)
    commas = (it | {"amount": str(it["amount"]).replace(".", ",")} for it in events)
    yield delimited("CSV, decimal commas", commas, delimiter=";")
    times = arrow["timestamp"].cast(pa.timestamp("ms", "UTC"))
    pq.write_table(
        arrow.drop_columns("timestamp").append_column("timestamp", times), folder / "log"
    )
    yield "Parquet", folder / "log", Settings()
    with (folder / "log").open("wb") as file:
        fastavro.writer(file, AVRO, map(as_avro, events))
    yield "Avro container", folder / "log", Settings()


def kafka_runs(lines):
    """Yield each run's name, a function that decodes some batches, and their count of events."""

    def run(decode, batches):
        return lambda: [decode(batch) for batch in batches], sum(map(len, batches))

    def cut(values, size):
        return [as_records(values[at : at + size]) for at in range(0, len(values), size)][:200]

    for vendor in ("revenuecat", "firebase"):
        sample = (VENDORS / f"{vendor}.jsonl").read_bytes().splitlines()[1:5]
        decode = Decoder(load_settings(VENDORS / f"{vendor}.toml", {})).decode
        yield f"{vendor} records, {len(sample[0])} bytes", *run(decode, cut(sample * 2000, 8000))
    events = list(map(json.loads, lines))
    with closing(Registry()) as registry:
        settings = Settings(schemas={"registry_url": registry.url})
        decoder = Decoder(settings, deserializer=topic_deserializer(settings.schemas))
        for name in ("JSON", "Avro", "Protobuf"):
            write = serializer(registry, name.lower())
            values = lines if name == "JSON" else [write(event)[0] for event in events]
            torn = [it[:-9] if at % 10 == 0 else it for at, it in enumerate(values)]
            yield f"{name} records, 8,000 a batch", *run(decoder.decode, cut(values, 8000))
            yield f"{name} records, 10% torn", *run(decoder.decode, cut(torn, 8000))
            yield f"{name} records, one a batch", *run(decoder.decode, cut(values, 1))
    yield (
        "`decode_objects`, one a call",
        *run(decoder.decode_objects, [[it] for it in events[:200]]),
    )


def row(name, function, count, baseline):
    """The baseline is timed again for each row, so that a busy machine slows both alike."""
    cost, base = cpu_seconds(function) / count, cpu_seconds(baseline) / 20_000
    return name, f"{cost * 1e6:.2f}", f"{base / cost:.2g}"


def main():
    lines = b"".join(Economy(seed=1, players=5000).json_lines()).splitlines()[:100_000]
    texts = [line.decode() for line in lines[:20_000]]

    def baseline():
        for text in texts:
            json.loads(text)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, path, settings in write_logs(lines, Path(folder)):

            def read(path=path, settings=settings):
                return sum(decoded.read for decoded in read_logs([path], settings))

            rows.append(row(name, read, read(), baseline))
    rows += [row(name, *run, baseline) for name, *run in kafka_runs(lines[:24_000])]
    table(["Input", "µs an event", "Times as fast as `json.loads`"], rows)


if __name__ == "__main__":
    main()
