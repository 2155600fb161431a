"""A library is given whole blocks where it can be. A record must become the same either way."""

import csv
import io
import json
import random

import numpy as np
import pytest

from stream_gmm.consumers.logs import blocks, spread_json
from stream_gmm.consumers.logs.csv_log import CsvLog
from stream_gmm.decoding import json_records
from support.logs import EVENT, contents, read_all


def events_of(generator):
    notes = ["", "plain", "a,b", 'say "hi"', "two\nlines", [{"player_id": "inner"}]]
    return [
        EVENT | {"player_id": f"p{n}", "country": generator.choices(notes, [9, 9, 2, 2, 1, 1])[0]}
        for n in range(30)
    ]


def as_csv(events):
    writer = csv.DictWriter(file := io.StringIO(), events[0])
    writer.writeheader()
    writer.writerows(events)
    return file.getvalue()


FORMS = {
    "csv": as_csv,
    "lines": lambda events: "".join(json.dumps(it) + "\n" for it in events),
    "list": json.dumps,
    "indented": lambda events: "\n".join(json.dumps(it, indent=1) for it in events),
}


def outcome(log):
    events, rejects = read_all(log)
    return contents(events), rejects


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_log_is_read_the_same_without_the_shortcuts(form, tmp_path, monkeypatch):
    generator, log, rejected = random.Random(0), tmp_path / "log", 0
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 800)
    for _ in range(12):
        text = FORMS[form](events_of(generator))
        for _ in range(generator.randint(0, 3)):
            at = generator.choice([generator.randrange(500, len(text)), len(text) - 3])
            text = text[:at] + generator.choice(['"', ',"', ",", "\n", "}", ""]) + text[at + 1 :]
        log.write_text(text, newline="")
        quick = outcome(log)
        with monkeypatch.context() as slow:
            slow.setattr(CsvLog, "_parse_if_whole", lambda *_: None)
            slow.setattr(spread_json, "_leading_objects", lambda _: np.empty((2, 0), np.int64))
            slow.setattr(json_records, "one_by_one", lambda records: iter(records.raw()))
            assert outcome(log) == quick
        rejected += len(quick[1])
    assert rejected
