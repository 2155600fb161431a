import csv
import gzip
import json
import os
import pty
import subprocess
import termios
import time
from urllib.request import urlopen

import pytest

from stream_gmm.simulation import Economy
from support.command import COMMAND, environment, free_port, stream_gmm, wait_for


@pytest.fixture(scope="module")
def lines():
    return b"".join(Economy(seed=3, players=600).json_lines()).decode().splitlines(keepends=True)


@pytest.fixture
def log(lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.jsonl").write_text("".join(lines))
    return tmp_path / "log.jsonl"


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def objects(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_all_outputs_agree_with_the_summary(log, lines, tmp_path):
    outputs = ["--scores=s.csv", "--alerts=a.jsonl", "--players=p.csv", "--report=r.html"]
    summary = json.loads(stream_gmm("replay", log, "--json", "--label=label", *outputs).stdout)
    scores, alerts = rows(tmp_path / "s.csv"), objects(tmp_path / "a.jsonl")

    assert list(scores[0]) == ["row", "score", "p_value", "flagged"]
    assert [int(each["row"]) for each in scores] == list(range(len(lines)))
    assert summary["read"] == summary["judged"] == len(lines)
    flagged = [json.loads(lines[int(each["row"])]) for each in scores if each["flagged"] == "1"]
    assert [each["event_id"] for each in flagged] == [each["event_id"] for each in alerts]
    assert summary["flagged"] == len(alerts) > 0
    assert summary["backtest"]["roc_auc"] > 0.8
    assert summary["players"] == len(rows(tmp_path / "p.csv"))
    assert "<svg" in (tmp_path / "r.html").read_text()
    assert not (tmp_path / "snapshots").exists()


def test_a_gzipped_log_and_standard_input_give_the_same_scores(log, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(log.read_bytes()))
    stream_gmm("replay", "log.gz", "--scores=zipped.csv")
    stream_gmm("replay", "-", "--scores=piped.csv", stdin=log.read_text())
    assert rows(tmp_path / "zipped.csv") == rows(tmp_path / "piped.csv") != []


def test_restart_mid_log_gives_the_same_scores(log, lines, tmp_path):
    (tmp_path / "first.jsonl").write_text("".join(lines[:3333]))
    (tmp_path / "rest.jsonl").write_text("".join(lines[3333:]))
    stream_gmm("replay", log, "--scores=whole.csv")
    stream_gmm("replay", "first.jsonl", "--snapshots=snapshots")
    stream_gmm("replay", "rest.jsonl", "--from-snapshot=latest", "--scores=rest.csv")
    whole, rest = ([row["score"] for row in rows(tmp_path / f)] for f in ("whole.csv", "rest.csv"))
    assert rest == whole[3333:]
    assert len(list((tmp_path / "snapshots").iterdir())) == 1


def test_bad_records_are_reported_by_line_without_a_flood(log, lines, tmp_path):
    log.write_text("".join("{torn\n" if n % 10 == 4 else line for n, line in enumerate(lines)))
    result = stream_gmm("replay", log, "--json", "--rejects=rejects.jsonl")
    summary, rejects = json.loads(result.stdout), objects(tmp_path / "rejects.jsonl")
    assert summary["rejected"] == len(rejects) == len(lines[4::10])
    assert summary["judged"] + summary["rejected"] == len(lines)
    assert rejects[0]["record"] == "{torn"
    assert "line 5" in rejects[0]["place"]
    assert "line 5" in result.stderr
    assert len(result.stderr.splitlines()) < 15


@pytest.mark.parametrize(
    ("text", "why"),
    [("", "no records"), ('{"player_id": "a", "timestamp": 1700000000, "amount": "?"}', "amount")],
)
def test_a_log_with_no_usable_record_says_why(text, why):
    assert why in stream_gmm("replay", "-", stdin=text, expect=1).stderr


def test_a_wrong_call_overwrites_nothing(log, tmp_path):
    before = log.read_bytes()
    assert "would overwrite" in stream_gmm("replay", log, "--alerts", log, expect=2).stderr
    assert "absent.csv" in stream_gmm("replay", "absent.csv", "--alerts", log, expect=1).stderr
    assert log.read_bytes() == before


def test_a_player_id_cannot_steer_the_terminal(log, lines):
    event = json.loads(lines[-1]) | {"event_id": "x", "player_id": "a\x1b[2Jb", "amount": 1e9}
    log.write_text("".join(lines) + json.dumps(event))
    assert r"a\x1b[2Jb" in stream_gmm("replay", log).stdout


def test_a_terminal_shows_progress(lines):
    terminal, device = pty.openpty()
    os.set_blocking(terminal, False)
    termios.tcsetwinsize(device, (24, 80))
    process = subprocess.Popen([COMMAND, "replay", "-"], stdin=subprocess.PIPE, stderr=device)
    supply = iter(lines)

    def shows_a_rate():
        process.stdin.write(next(supply).encode())
        process.stdin.flush()
        try:
            return b"B/s" in os.read(terminal, 4096)
        except BlockingIOError:
            return False

    assert wait_for(shows_a_rate)
    process.stdin.close()
    assert process.wait() == 0


def test_speed_paces_by_event_time_and_serves_metrics(log):
    port, started = free_port(), time.monotonic()
    process = subprocess.Popen(
        [COMMAND, "replay", log, f"--speed={30 * 86400 / 5}"], env=environment(http__port=port)
    )

    def counts_events():
        try:
            return b"stream_gmm_events_total" in urlopen(f"http://127.0.0.1:{port}/metrics").read()
        except OSError:
            return False

    wait_for(counts_events)
    assert process.wait(60) == 0
    assert time.monotonic() - started > 4.5
