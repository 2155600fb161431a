"""The same events, in every form that a log can take."""

import bz2
import csv
import gzip
import io
import json
import uuid
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from stream_gmm.consumers.logs import blocks, read_numbers, recorded_lines
from stream_gmm.errors import StreamGMMError
from support.command import stream_gmm
from support.logs import contents, line, read_all, records_of

_random = np.random.default_rng(0)
MOMENTS = [datetime(2026, 3, 25, tzinfo=UTC) + timedelta(minutes=97 * i) for i in range(200)]
EVENTS = [
    {
        "event_id": f"e{i}",
        "player_id": str(_random.choice(["007", "7", "Zoë", 'a "b", c', "two\nlines"])),
        "timestamp": moment.isoformat(),
        "type": str(_random.choice(["purchase", "refund"])),
        "amount": float(_random.choice([4.99, -19.99, 1234.5, 1200])),
        "currency": str(_random.choice(["USD", "JPY"])),
        "country": [None, "DE", "NA"][i % 3],
    }
    for i, moment in enumerate(MOMENTS)
]
LINES = [json.dumps(event) for event in EVENTS]


def json_lines(events=EVENTS, **style):
    return "".join(json.dumps(event, **style) + "\n" for event in events).encode()


def table(events=EVENTS, header=None, **dialect):
    text = io.StringIO()
    rows = [header or events[0], *(event.values() for event in events)]
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode()


def changed(**changes):
    return [event | {key: f(event[key]) for key, f in changes.items()} for event in EVENTS]


def dated(pattern):
    return changed(timestamp=lambda text: datetime.fromisoformat(text).strftime(pattern))


def parquet(events=EVENTS, **types):
    columns = pa.Table.from_pylist(events)
    for name, kind in types.items():
        columns = columns.drop_columns(name).append_column(name, columns[name].cast(kind))
    pq.write_table(columns, file := io.BytesIO(), row_group_size=64)
    return file.getvalue()


def dump(value, contents=LINES, **style):
    place = {"topic": "t", "partition": 0, "headers": ["a", "b"]}
    return json_lines([place | {"offset": i, value: it} for i, it in enumerate(contents)], **style)


def console(prefix):
    return "".join(f"{prefix.format(i)}{text}\n" for i, text in enumerate(LINES)).encode()


def german(amount):
    return f"{amount:,}".translate(str.maketrans(",.", ".,")).removesuffix(",0")


FORMS = {
    "JSON Lines as Windows saves them": lambda: (
        b"\xef\xbb\xbf\r\n" + json_lines(ensure_ascii=False).replace(b"\n", b"\r\n \r\n").rstrip()
    ),
    "JSON Lines that end in carriage returns": lambda: json_lines().replace(b"\n", b"\r"),
    "JSON array": lambda: json.dumps(EVENTS).encode(),
    "indented JSON array": lambda: json.dumps(EVENTS, indent=2).encode(),
    "indented objects": lambda: json_lines(indent=1),
    "quoted numbers": lambda: json_lines(changed(amount=str, type=lambda it: f" {it.upper()} ")),
    "epochs": lambda: json_lines(
        changed(timestamp=lambda it: int(datetime.fromisoformat(it).timestamp()) * 10**9)
    ),
    "CSV": table,
    "TSV": lambda: table(delimiter="\t"),
    "all quoted": lambda: table(quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "byte-order mark": lambda: b"\xef\xbb\xbf" + table(),
    "title and empty rows": lambda: (
        b"Sales, March,,,,,\n\n" + table().replace(b"\ne5,", b"\n,,,,,,\n\ne5,")
    ),
    "headers as typed": lambda: table(
        header=[f" {it.title()}".replace("_", " ") for it in EVENTS[0]]
    ),
    "decimal commas": lambda: table(changed(amount=german), delimiter=";"),
    "month first": lambda: table(dated("%m/%d/%y %I:%M %p")),
    "day first": lambda: table(dated("%d/%m/%Y %H:%M")),
    "rows that end in a comma": lambda: table([e | {"": ""} for e in EVENTS], header=EVENTS[0]),
    "two files joined": lambda: table(EVENTS[:50]) + b"\xef\xbb\xbf" + table(EVENTS[50:]),
    "gzip": lambda: gzip.compress(table()[:999]) + gzip.compress(table()[999:]),
    "a total under the rows": lambda: table() + b'Grand total,,,,"12,345.67",,\n\n',
    "bzip2": lambda: bz2.compress(table()),
    "zstd": lambda: zstandard.compress(json_lines()),
    "Parquet": parquet,
    "typed Parquet": lambda: parquet(
        timestamp=pa.timestamp("ms", "Asia/Tokyo"),
        amount=pa.decimal128(12, 2),
        country=pa.dictionary(pa.int8(), pa.string()),
    ),
    "Parquet in single precision": lambda: parquet(amount=pa.float32()),
    "kcat": lambda: dump("payload"),
    "kcat with decoded payloads": lambda: dump("payload", EVENTS),
    "rpk": lambda: dump("value", indent=2),
    "console": lambda: console("CreateTime:5\tPartition:0\tOffset:{}\tNO_HEADERS\tnull\t"),
    "console with keys": lambda: console("key{}\t"),
    "console with JSON keys": lambda: console('{{"id":{}}}\t'),
    "record": lambda: recorded_lines(records_of([text.encode() for text in LINES])),
}


@pytest.fixture
def log(tmp_path):
    def write(data, name="log"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("block_bytes", [1 << 20, 3001])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(form, block_bytes, log, monkeypatch):
    expected, _ = read_all(log(json_lines()))
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    events, rejects = read_all(log(FORMS[form]()))
    assert rejects == []
    assert len(events) == len(EVENTS)
    assert contents(events) == contents(expected)


def test_several_logs_of_different_forms_get_the_scores_of_one(log, tmp_path):
    parts = log(table(EVENTS[:70]), "a"), log(b"", "b"), log(parquet(EVENTS[70:140]), "c")
    stream_gmm("replay", log(json_lines()), "--scores", tmp_path / "one")
    piped = json_lines(EVENTS[140:]).decode()
    stream_gmm("replay", *parts, "-", "--scores", tmp_path / "several", stdin=piped)
    scores = (tmp_path / "one").read_text()
    assert scores.count("\n") == 201
    assert (tmp_path / "several").read_text() == scores


def test_paths_reach_into_parquet(log):
    params = [{"key": "level", "value": {"n": 1}}, {"key": "price", "value": {"n": 5}}]
    rows = [
        {"user": {"id": 42.0}, "timestamp": 7, "params": it} for it in (params, None, params[1:])
    ]
    events, rejects = read_all(
        log(parquet(rows)), player="user.id", amount="params[key=price].value.n"
    )
    assert (list(events.player), events.amount.tolist()) == (["42", "42"], [5, 5])
    assert rejects[0].place.endswith("log row 2")


def test_paths_reach_into_a_parquet_map(log):
    kind = pa.map_(pa.string(), pa.string())
    tags = pa.array([[("price", "4.99")], [], None], kind)
    pq.write_table(pa.table({"tags": tags}), path := log(b""))
    events, rejects = read_all(path, player=False, time=False, amount="tags.price")
    assert (events.amount.tolist(), len(rejects)) == ([4.99], 2)


def test_parquet_may_have_uuids_dates_and_dots_in_names(log):
    player = uuid.UUID(int=7)
    columns = {
        "user.id": pa.array([player.bytes, None], pa.uuid()),
        "timestamp": [MOMENTS[0].date()] * 2,
        "amount": [5, 6],
    }
    pq.write_table(pa.table(columns), path := log(b""))
    events, rejects = read_all(path, player="user.id")
    assert (list(events.player), events.time[0]) == ([str(player)], MOMENTS[0].timestamp())
    assert json.loads(rejects[0].raw)["amount"] == "6"
    with pytest.raises(StreamGMMError, match=r"nearest field is 'user\.id'"):
        read_all(path, player="user_id", time=False, amount=False)


def test_a_recorded_log_keeps_every_byte_and_place(log):
    values = [line(), None, b"", b"\xff\x00", b"null", line() + b"\n" + line(), b"\n" + line()]
    keys = [b"ana", b"\xfe", None, b"", None, b"\n", "Zoë".encode()]
    path = log(recorded_lines(records_of(values, keys, list(range(1000, 8000, 1000)), 3, 40)))
    events, rejects = read_all(path, player="kafka:key", time="kafka:timestamp")
    assert list(zip(events.player, events.time, strict=True)) == [("ana", 1), ("Zoë", 7)]
    assert np.c_[events.row, events.partition, events.offset].tolist() == [[0, 3, 40], [6, 3, 46]]
    kept = [(reject.raw, reject.key, reject.offset) for reject in rejects]
    assert kept == list(zip(values, keys, range(40, 47), strict=True))[1:6]


def test_kcat_copies_binary_keys_and_schema_ids_into_its_strings(log):
    def kcat(key, payload):
        """As its JSON library escapes: control characters and quotes, and nothing else."""
        key, payload = (
            json.dumps(it.decode("latin-1"), ensure_ascii=False) for it in (key, payload)
        )
        head = '{"topic":"t","partition":0,"offset":3,"tstype":"create","ts":5,"broker":1'
        return f'{head},"key":{key},"payload":{payload}}}\n'.encode("latin-1")

    event = json.dumps({"player_id": "Zoë", "timestamp": 7, "amount": 1}, ensure_ascii=False)
    framed = b"\0\0\0\0\xc8" + event.encode()
    events, (reject,) = read_all(log(kcat(b"\0\xff\x80", framed) * 2 + kcat(b"\xfe", b"\xfd")))
    assert (list(events.player), reject.key, reject.raw) == (["Zoë"] * 2, b"\xfe", b"\xfd")


def test_the_console_gives_key_time_and_place(log):
    path = log(b'CreateTime:5000\tPartition:2\tOffset:9\th:1,i:2\tana\t{"amount": 1}\n')
    events, _ = read_all(path, player="kafka:key", time="kafka:timestamp")
    assert (events.player[0], events.time[0], events.partition[0], events.offset[0]) == (
        "ana",
        5,
        2,
        9,
    )


def test_an_event_with_its_own_partition_and_offset_is_not_a_dump(log):
    events, _ = read_all(log(line(partition=1, offset=5, value="x")))
    assert events.offset.tolist() == [0]


@pytest.mark.parametrize(
    "data",
    [
        b"x;name;y\n1,5;a;2\n;b;3\n",
        b'{"x":1.5,"name":"a","y":2}\n{"y":"3"}',
        b"T\nx\ty\n1.5\t2\nNA\t3",
        b"x,name,y\n1.5,a,2,\n,b,3,\n",
        b"x y\n1.5 2\nNA 3",
        b"name,x,y\nTotal,1.5,2\nb,,3\nTotal:,1.5,5\n",
        b'x,note,y\n1.5,"' + b"Dear Sir\n" * 60 + b'",2\n,"a\nb",3',
        b'x,"free\ntext",y\n1.5,a,2\n,b,3',
    ],
)
def test_the_numbers_of_any_log_can_be_read(data, log):
    names, values = read_numbers(log(data))
    assert names == ["x", "y"]
    np.testing.assert_array_equal(values, [[1.5, 2], [np.nan, 3]])


def test_a_last_player_named_total_is_a_player(log):
    events, _ = read_all(log(b"player_id,timestamp,amount\np,2026-03-01,1\ntotal,2026-03-02,2\n"))
    assert list(events.player) == ["p", "total"]


def test_a_table_with_no_header_is_refused(log):
    with pytest.raises(StreamGMMError, match="no line names the columns"):
        read_numbers(log(b"1,2\n3,4\n"))
