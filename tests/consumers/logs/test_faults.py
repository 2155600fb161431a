import gzip
import json
import os
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_gmm.consumers.logs import blocks, read_logs, recorded_lines
from stream_gmm.consumers.loop import pump
from stream_gmm.engine import Engine
from stream_gmm.errors import SettingsError, StreamGMMError
from stream_gmm.monitoring.tally import Tally
from stream_gmm.settings import Settings
from support.logs import EVENT, line, read_all, records_of

HEADER = b"player_id,timestamp,amount,note\n"
ROW = b"p1,2026-03-01,4.99,fine\n"
QUOTED = b'"p1","2026-03-01","4.99","fine"\n'


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(data):
        (tmp_path / "log").write_bytes(data)
        return "log"

    return write


@pytest.mark.parametrize("good", [ROW, QUOTED])
@pytest.mark.parametrize("after", [0, 1, 150])
@pytest.mark.parametrize(
    "bad",
    [
        b"p1,2026-03-01,4",
        b"p1,2026-03-01,4,99,x",
        b'"p',
        b'p1,"2026-03',
        b'p1,2026-03-01,4.99,"to',
        b"p\xff,2026-03-01,4.99,",
        b"\xff\x00\xfe",
    ],
)
def test_a_bad_row_costs_only_itself(bad, after, good, log):
    events, (reject,) = read_all(log(HEADER + good + b"\n" + bad + b"\n" + good * after))
    assert events.row.tolist() == [0, *range(2, 2 + after)]
    assert (reject.place, reject.raw, reject.offset) == ("log line 4", bad, 1)


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (b"Title\n" + HEADER + b'p1,2026-03-01,1,"a\n\nb"\n' * 300 + b"p1,soon,1,\n", 903),
        ((line() + b"\n\n") * 300 + b"{torn", 601),
        (b"[\n" + (line().replace(b", ", b",\n") + b",\n") * 300 + b"null]", 902),
        (recorded_lines(records_of([line()] * 300)) + b'{"partition":0,"offs', 301),
    ],
    ids=["CSV", "JSON Lines", "JSON array", "record"],
)
def test_a_reject_has_its_line_wherever_blocks_end(data, place, log, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 997)
    events, (reject,) = read_all(log(data))
    assert (len(events), reject.place) == (300, f"log line {place}")


def test_an_odd_quote_is_read_alike_beside_good_rows_and_bad(log):
    odd = HEADER + b'"p"1,2026-03-01,4.99,5" disk\n'
    assert [read_all(log(odd + rest))[0].player[0] for rest in (b"", ROW, b"torn")] == ["p1"] * 3


def test_a_torn_first_line_does_not_hide_the_format(log):
    events, rejects = read_all(log(line()[20:] + b"\n" + line() + b"\n"))
    assert (events.row.tolist(), len(rejects)) == ([1], 1)


def test_a_table_may_be_very_wide(log):
    header = HEADER[:-1] + b"".join(b",c%d" % i for i in range(2000))
    row = QUOTED[:-1] + b",1" * 2000
    events, rejects = read_all(log(b"\n".join([header, row, b"torn", row])))
    assert (len(events), len(rejects)) == (2, 1)


def test_an_endless_line_is_rejected_in_bounded_memory(log):
    path = log(gzip.compress(line() + b"\n" + b"x" * 100_000_000 + b"\n" + line(), 1))
    read_all(path)  # Loading compiled code takes memory too.
    tracemalloc.start()
    events, (reject,) = read_all(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(events), reject.reason) == (2, "too_large")
    assert peak < 70_000_000


@pytest.mark.parametrize("as_category", [False, True])
@pytest.mark.parametrize(("short", "long", "size"), [(2000, 1000, 100_000), (0, 60, 2_000_000)])
def test_parquet_that_repeats_a_large_value_is_read_in_small_batches(
    short, long, size, as_category, log
):
    notes = pa.DictionaryArray.from_arrays([0] * short + [1] * long, ["short", "x" * size])
    columns = {name: [value] * len(notes) for name, value in EVENT.items()} | {"country": notes}
    pq.write_table(pa.table(columns), path := log(b""), store_schema=as_category)
    rows = [decoded.events.row for decoded in read_logs([path], Settings())]
    assert sum(map(len, rows)) == len(notes)
    assert max((batch >= short).sum() for batch in rows) * size < 30_000_000


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_torn_value_in_a_list_costs_only_itself(indent, log):
    whole = json.dumps(EVENT, indent=indent).encode()
    for size in range(1, len(whole) - 1):
        events, rejects = read_all(log(b"[\n" + b",\n".join([whole, whole[:size], whole, whole])))
        assert (events.row.tolist(), len(rejects)) == ([0, 2, 3], 1), whole[:size]


@pytest.mark.parametrize(
    ("data", "events", "message"),
    [
        (b"playerid,timestamp,amount\n", {}, "'player_id', which events.player .* 'playerid'"),
        (line().replace(b"amount", b"Amount"), {}, "events.amount names.* 'Amount'"),
        (HEADER + ROW, {"numeric": ["notes"]}, "events.numeric names.* 'note'"),
        (b"wer,wann,amount\n", {}, "events.time names; the fields are wer, wann, amount"),
        (HEADER + b",2026-03-01,1,\n", {}, "'player_id'.* the column is there, but it is empty"),
        (HEADER + ROW, {"label": "fraud"}, "--label names"),
        (HEADER + b"p,01/02/2026,1,\n", {}, "line 2: .*'01/02/2026'.* events.date_order"),
        (HEADER + b'p,2026-03-01,"1,200",\n', {}, "line 2: .*'1,200'.* events.decimal_mark"),
        (b"player_id;timestamp;amount\np;2026-03-01;1.200\n", {}, "events.decimal_mark"),
        (HEADER + b"p,46082.5,1,\n", {}, "spreadsheet's count of days"),
    ],
)
def test_a_log_that_does_not_fit_the_settings_says_which_one(data, events, message, log):
    with pytest.raises(SettingsError, match=message):
        read_all(log(data), **events)


def test_an_optional_field_that_never_came_is_reported(log, caplog):
    read_all(log(line(lvl=3)), numeric=["level"])
    (warning,) = caplog.records
    assert (warning.field, warning.hint) == ("level", "the nearest field is 'lvl'")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(HEADER + ROW * 99)[:-20], "cannot read log"),
        (b"PAR1\x15 and no more", "cannot read log"),
        ((HEADER + ROW).decode().encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04", "workbook"),
        (b"player_id,timestamp,amount,amount\n1,2,3,4\n", "2 columns are named 'amount'"),
        (b'{\n"events": [' + (line() + b",") * 100_000, "larger than 4 MiB"),
    ],
    ids=["gzip", "Parquet", "UTF-16", "workbook", "columns", "one object"],
)
def test_a_log_that_cannot_be_read_says_why(data, message, log):
    with pytest.raises(StreamGMMError, match=message):
        read_all(log(data))


@pytest.mark.parametrize(("start", "record"), [(b"", line() + b"\n"), (HEADER, ROW)])
def test_standard_input_is_decoded_as_it_arrives(start, record, monkeypatch):
    reading, writing = os.pipe()
    with (
        os.fdopen(reading, "rb") as pipe,
        ThreadPoolExecutor() as pool,
        os.fdopen(writing, "wb", 0) as feed,
    ):
        monkeypatch.setattr(sys, "stdin", pipe)
        batches = read_logs(["-"], Settings())
        feed.write(start)
        for row in range(3):
            feed.write(record)
            assert pool.submit(next, batches).result(60).events.row.tolist() == [row]


def test_progress_adds_up_to_the_size_of_the_file(log):
    data, steps = gzip.compress(HEADER + ROW * 100_000 + ROW[:-1]), []
    list(read_logs([log(data)], Settings(), on_progress=steps.append))
    assert sum(steps) == len(data)


def spoiled(record):
    places = st.integers(0, len(record))
    return st.builds(lambda a, b, junk: record[:a] + junk + record[b:], places, places, st.binary())


@pytest.mark.parametrize(
    ("start", "record", "other"),
    [
        (b"", line(event_id="e", type="buy"), line(type="login")),
        (b"event_id,player_id,timestamp,amount,type\n", b"e,p,2026-03-01,5,buy", b"f,p,,,login"),
    ],
    ids=["JSON", "CSV"],
)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_every_record_is_accounted_for(start, record, other, data, tmp_path_factory):
    anything = st.sampled_from([record, other]) | spoiled(record) | st.binary()
    lines = [record] * 60 + data.draw(st.lists(anything, max_size=20))
    # Each is made one line that is not blank, and leaves no quote for a later one to close.
    lines = [it.translate(None, b'\r\n"' if start else b"\n") or b"x" for it in lines]
    lines = [it if it.strip(b" \t\r,\xef\xbb\xbf") else b"x" for it in lines]
    path = tmp_path_factory.getbasetemp() / "accounted"
    path.write_bytes(start + b"\n".join(lines))
    chosen = {"only": {"type": "buy"}, "date_order": "day-first", "decimal_mark": "."}
    settings, tally = Settings(events=chosen, players={"max_players": 1000}), Tally()
    pump([*read_logs([path], settings), None], Engine(settings), [tally])
    assert tally.judged + tally.skipped + tally.duplicates + tally.rejected.total() == len(lines)
    assert tally.read == len(lines)
    assert tally.duplicates >= 59
