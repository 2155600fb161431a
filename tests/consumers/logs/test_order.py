"""Logs that are not in time order, and logs that only seem so."""

import csv
import json
import tempfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream_gmm.consumers import external_sort
from stream_gmm.consumers.logs import blocks, read_logs, recorded_lines
from stream_gmm.consumers.logs.disorder import TimeSample
from stream_gmm.events.durations import DAY, HOUR
from stream_gmm.settings import Settings
from support.command import stream_gmm
from support.logs import contents, line, read_all, records_of

START = 1_772_323_200
SIZE = 3000
_random = np.random.default_rng(0)
EVENTS = [
    {"player_id": f"p{who}", "timestamp": START + 600 * n, "amount": paid, "level": n % 7}
    for n, (who, paid) in enumerate(_random.integers(1, 90, (SIZE, 2)).tolist())
]


def by_day_newest_first(size):
    return np.arange(size).reshape(10, -1)[:, ::-1].ravel()


DISORDERS = {
    "newest first": lambda size: np.arange(size)[::-1],
    "shuffled": lambda size: np.random.default_rng(1).permutation(size),
    "grouped by player": lambda size: np.argsort(np.arange(size) % (size // 20), kind="stable"),
    "three players in turn": lambda size: np.argsort(np.arange(size) % 3, kind="stable"),
    "each day newest first": by_day_newest_first,
    "a small export pasted at the end": lambda size: np.argsort(
        np.arange(size) % 10 == 0, kind="stable"
    ),
    "the last fifth shuffled": lambda size: np.r_[
        : size * 4 // 5, size * 4 // 5 + np.random.default_rng(1).permutation(size // 5)
    ],
}


def write(path, events, form="csv"):
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(events), path)
    elif form == "json":
        path.write_text("".join(json.dumps(event) + "\n" for event in events))
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([events[0], *(event.values() for event in events)])
    return path


def without_rows(events):
    return [event[1:] for event in contents(events)]


def is_disordered(times):
    sample = TimeSample()
    for batch in np.array_split(times.astype(float), 1 + len(times) // 10_000):
        sample.add(batch[sample.pick(len(batch))])
    return sample.is_disordered()


@pytest.mark.parametrize("size", [300, 5000, 1_000_000])
@pytest.mark.parametrize("disorder", DISORDERS)
def test_disorder_is_noticed_in_a_log_of_any_size(disorder, size):
    assert is_disordered(np.linspace(0, 30 * DAY, size)[DISORDERS[disorder](size)])


@pytest.mark.parametrize("size", [200, 5000, 1_000_000])
@pytest.mark.parametrize("seed", range(5))
def test_late_events_and_wrong_dates_are_not_disorder(seed, size):
    random = np.random.default_rng(seed)
    times = np.sort(random.uniform(0, 30 * DAY, size))
    assert not is_disordered(times + random.normal(0, 60, size))
    assert not is_disordered(times - (random.random(size) < 0.1) * random.exponential(DAY, size))
    for shift in (365 * DAY, -365 * DAY):
        wrong = np.isin(np.arange(size), random.integers(size - 12) + np.arange(12))
        assert not is_disordered(times + wrong * shift)


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
@pytest.mark.parametrize("disorder", ["newest first", "a small export pasted at the end"])
def test_a_disordered_log_gives_the_events_of_the_sorted_one(disorder, form, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr("stream_gmm.consumers.logs.disorder._MOST_TIMES", 1500)
    monkeypatch.setattr(external_sort, "_BATCH_BYTES", 100_000)
    order = DISORDERS[disorder](SIZE)
    expected, _ = read_all(write(tmp_path / "sorted", EVENTS), numeric=["level"])
    log = write(tmp_path / "log", [EVENTS[at] for at in order], form)
    events, _ = read_all(log, numeric=["level"])
    assert without_rows(events) == without_rows(expected)
    assert order[events.row].tolist() == list(range(SIZE))


def test_logs_that_overlap_are_merged(tmp_path):
    logs = [write(tmp_path / str(part), EVENTS[part::2]) for part in (0, 1)]
    assert read_all(*logs)[0].time.tolist() == [event["timestamp"] for event in EVENTS]


@pytest.mark.parametrize("size", [3, SIZE])
def test_a_newest_first_log_with_tied_times_equals_the_reversed_file(size, tmp_path):
    daily = [
        it | {"timestamp": START + (n + 98) // 100 * DAY} for n, it in enumerate(EVENTS[:size])
    ]
    events, _ = read_all(write(tmp_path / "log", daily[::-1]))
    assert events.row.tolist() == list(range(size))[::-1]


def test_sorting_keeps_labels_and_accounts_for_every_record(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    events = [it | {"fraud": int(it["amount"] > 80)} for it in EVENTS[::-1]]
    events[5] = events[5] | {"amount": "free", "level": 1}
    settings = Settings(events={"only": {"level": [1, 2]}})
    batches = list(read_logs([write(tmp_path / "log", events)], settings, "fraud"))
    assert sum(batch.read for batch in batches) == SIZE
    assert [reject.place[-6:] for batch in batches for reject in batch.rejects] == ["line 7"]
    assert (batches[-1].labels == (batches[-1].events.amount > 80)).all()
    assert not list(scratch.iterdir())


def test_a_dump_keeps_its_order_and_says_so(tmp_path, caplog):
    values = [line(timestamp=START - n * HOUR) for n in range(50)]
    (log := tmp_path / "log").write_bytes(recorded_lines(records_of(values)))
    assert read_all(log)[0].row.tolist() == list(range(50))
    assert "dump" in caplog.records[0].cause


def test_scores_stay_in_the_order_of_the_log(tmp_path):
    def scores(events):
        stream_gmm("replay", write(tmp_path / "log", events), "--scores", tmp_path / "scores")
        return [row.split(",", 1) for row in (tmp_path / "scores").read_text().splitlines()[1:]]

    order = DISORDERS["shuffled"](SIZE)
    expected = scores(EVENTS)
    assert scores([EVENTS[at] for at in order]) == [
        [str(row), expected[at][1]] for row, at in enumerate(order)
    ]


def test_standard_input_cannot_be_sorted_and_says_so(tmp_path):
    result = stream_gmm("replay", "-", stdin=write(tmp_path / "log", EVENTS[::-1]).read_text())
    assert "not in time order" in result.stderr
    assert "standard input" in result.stderr
