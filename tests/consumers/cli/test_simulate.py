import json
import subprocess
import time
from datetime import datetime

from stream_gmm.simulation import Economy, Gameplay, Profile
from support.broker import broker  # noqa: F401
from support.command import COMMAND, environment, stream_gmm

SMALL = ("--seed", 3, "--players", 300, "--days", 2)


def small_economy():
    profile = Profile(gameplay=Gameplay())
    return b"".join(Economy(seed=3, players=300, days=2, profile=profile).json_lines())


def test_the_same_seed_gives_the_same_bytes_in_another_process(tmp_path):
    stream_gmm("simulate", *SMALL, "--output", tmp_path / "events.jsonl")
    assert (tmp_path / "events.jsonl").read_bytes() == small_economy()


def test_a_topic_gets_every_event_keyed_by_its_player(broker):  # noqa: F811
    stream_gmm("simulate", *SMALL, "--topic", **broker.settings)
    records = broker.read(broker.topic)
    assert sorted(record.value for record in records) == sorted(small_economy().splitlines())
    assert all(record.key.decode() == json.loads(record.value)["player_id"] for record in records)
    assert len({record.partition for record in records}) > 1


def test_live_writes_the_past_at_once_and_then_keeps_to_the_clock():
    argv = [COMMAND, "simulate", "--live", "--days", "0", "--players", "50000"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=environment()) as process:
        try:
            lines = iter(process.stdout)
            next(lines)
            started = happened = time.time()
            while happened <= started:
                happened = datetime.fromisoformat(json.loads(next(lines))["timestamp"]).timestamp()
            assert happened <= time.time()
        finally:
            process.kill()


def test_a_number_out_of_range_is_refused_and_the_output_is_untouched(tmp_path):
    path = tmp_path / "events.jsonl"
    result = stream_gmm("simulate", "--abuse", 4, "--output", path, expect=2)
    assert "abuse must be from 0 to 0.5" in result.stderr
    assert not path.exists()
