import csv
import io

import pytest

from stream_gmm.engine import Engine
from stream_gmm.settings import Settings
from stream_gmm.snapshots import Lineage, SnapshotStore
from support.batches import judge
from support.command import stream_gmm
from support.spenders import between, purchases

LOG = purchases(players=300, days=70, partitions=2)


def read(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where a log was replayed, leaving an export and a snapshot."""
    folder = tmp_path_factory.mktemp("replayed")
    lines = map("{},{},{}\n".format, LOG.player, LOG.time, LOG.amount)
    (folder / "log.csv").write_text("player_id,timestamp,amount\n" + "".join(lines))
    stream_gmm("replay", "log.csv", "--players", "all.csv", "--snapshots", "snapshots", cwd=folder)
    return folder


def test_a_snapshot_gives_the_export_of_the_replay_that_made_it(folder):
    export = stream_gmm("players", cwd=folder).stdout
    assert export.startswith("player_id,segment,churn_probability,")
    assert export == (folder / "all.csv").read_text()
    assert {row["player_id"] for row in read(export)} == set(LOG.player)


def test_one_player_can_be_looked_up(folder):
    expected = read((folder / "all.csv").read_text())[7]
    assert read(stream_gmm("players", expected["player_id"], cwd=folder).stdout) == [expected]
    assert "no player 'nobody'" in stream_gmm("players", "nobody", cwd=folder, expect=1).stderr


def test_players_are_ranked_by_the_revenue_at_risk(folder):
    everyone = read((folder / "all.csv").read_text())
    everyone.sort(key=lambda row: -float(row["revenue_at_risk"]))
    assert read(stream_gmm("players", "--at-risk", 5, cwd=folder).stdout) == everyone[:5]


def save_workers(folder, log):
    store, settings = SnapshotStore(str(folder), writable=True), Settings()
    for partition in (0, 1):
        judge(engine := Engine(settings), [log.take(log.partition == partition)])
        lineage = Lineage.after(store.headers(), settings, settings.kafka.topic)
        store.save(lineage.capture(engine, {partition: len(log)}), settings.snapshots.keep)


def test_the_export_covers_every_worker(tmp_path):
    save_workers(tmp_path, LOG)
    rows = read(stream_gmm("players", "--snapshots", tmp_path).stdout)
    assert sum(int(row["transactions"]) for row in rows) == len(LOG)
    assert all(0 <= float(row["churn_probability"]) <= 1 for row in rows)


def test_there_is_no_ranking_before_churn_is_known(tmp_path):
    save_workers(tmp_path, between(LOG, 0, 20))
    result = stream_gmm("players", "--at-risk", "--snapshots", tmp_path, expect=1)
    assert "one horizon" in result.stderr
