# ruff: noqa: F811

import errno
import os
import zipfile
from pathlib import Path

import fsspec
import numpy as np
import pytest
from botocore.exceptions import ClientError
from s3fs import S3File
from s3fs.errors import translate_boto_error

from stream_gmm import Engine, Settings
from stream_gmm.errors import StreamGMMError
from stream_gmm.snapshots import (
    SnapshotStore,
    StorageError,
    loads,
    open_engine,
    open_group,
    open_snapshot,
)
from support.batches import make_events
from support.object_store import bucket  # noqa: F401
from support.snapshots import SETTINGS, Worker, anywhere, store  # noqa: F401


def mean_amounts(engine):
    return [component.means["amount"] for component in engine.status().model.components]


@anywhere
def test_a_restart_resumes_from_the_newest_and_old_ones_are_thinned(store):
    worker = Worker(store, [0, 1])
    for _ in range(7):
        worker.read(30).save()
    restarted = Worker(store, [0, 1])
    assert restarted.offsets == {0: 210, 1: 210}
    assert restarted.engine.status().players == 420
    assert len(store.headers()) == 5


def test_partitions_are_split_and_joined_with_their_players(store):
    Worker(store, [0, 1]).read(30).save()
    for worker in (Worker(store, [0]), Worker(store, [1])):
        assert worker.engine.status().players == 30
        worker.read(10).save()
    assert Worker(store, [0, 1]).engine.status().players == 80
    assert open_group(store, SETTINGS).status().players == 80


def test_a_worker_that_lost_its_partition_cannot_displace_newer_state(store):
    old = Worker(store, [0]).read(30)
    old.save()
    Worker(store, [0]).read(50).save()
    for _ in range(8):
        old.read(1).save()
    assert Worker(store, [0]).offsets == {0: 80}


@anywhere
@pytest.mark.parametrize("damage", [lambda data: data[:-40], lambda data: b"\0" * 200 + data[200:]])
def test_a_damaged_snapshot_is_set_aside_for_the_one_before(store, damage, caplog):
    worker = Worker(store, [0])
    worker.read(30).save()
    files, path = fsspec.url_to_fs(f"{store.url}/{worker.read(30).save().id}.snapshot")
    files.pipe_file(path, damage(files.cat_file(path)))
    assert Worker(SnapshotStore(store.url, writable=True), [0]).offsets == {0: 30}
    assert "damaged snapshot" in caplog.text
    files.invalidate_cache()
    assert files.exists(f"{path}.damaged")
    assert not files.exists(path)


@anywhere
def test_a_write_that_fails_leaves_nothing_behind(store, monkeypatch):
    worker = Worker(store, [0])
    worker.read(30).save()

    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        patch.setattr(zipfile.ZipFile, "writestr", full_disk)
        worker.read(30).save()
    files, path = fsspec.url_to_fs(store.url)
    assert len(files.ls(path, refresh=True)) == 1


def test_a_netapp_volumes_own_folder_is_left_alone(store):
    Worker(store, [0]).read(30).save()
    for name in (".snapshot", "nightly.snapshot"):
        Path(store.path, name, "hourly.0").mkdir(parents=True)
    assert Worker(SnapshotStore(store.url, writable=True), [0]).offsets == {0: 30}


@pytest.mark.parametrize("store", ["bucket"], indirect=True)
def test_an_expired_token_is_not_taken_for_damage(store, monkeypatch):
    Worker(store, [0]).read(30).save()

    def expired(*_):
        error = {"Error": {"Code": "ExpiredToken", "Message": "The provided token has expired."}}
        raise translate_boto_error(ClientError(error, "GetObject"))

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="expired"):
        patch.setattr(S3File, "_fetch_range", expired)
        Worker(store, [0])
    assert (store.damaged, Worker(store, [0]).offsets) == (0, {0: 30})


@pytest.mark.parametrize("store", ["bucket"], indirect=True)
def test_the_parts_of_a_killed_upload_are_cleared_and_other_peoples_are_not(store):
    files, name = fsspec.filesystem("s3"), store.path.partition("/")[0]
    others = ["game/backup.tar", "game/older/a.snapshot", "games/b.snapshot"]
    for key in ("game/killed.snapshot", *others):  # The server dates them all in 2010.
        files.call_s3("create_multipart_upload", Bucket=name, Key=key)
    Worker(store, [0]).read(30).save()
    assert sorted(each["Key"] for each in files.list_multipart_uploads(name)) == others


def test_another_group_goes_on_from_the_same_offsets(store):
    Worker(store, [0, 1]).read(30).save()
    settings = SETTINGS.model_copy(update={"kafka": Settings(kafka={"group": "new"}).kafka})
    Worker(store, [0], settings).read(5).save()
    assert Worker(store, [0, 1], settings).offsets == {0: 35, 1: 30}
    assert open_group(store, settings).players == 65
    assert Worker(store, [0, 1]).offsets == {0: 30, 1: 30}


def test_a_leftover_revert_of_other_fields_is_passed_over(store, caplog):
    header = Worker(store, [0]).read(30).save()
    store.revert_to(header)
    Path(store.path, f"{header.id}.snapshot").unlink()
    worker = Worker(store, [0], Settings(events={"numeric": ["level"]}))
    assert not worker.engine.ready
    assert "a model of other fields" in caplog.text


def test_python_opens_a_daemons_snapshots_in_one_call(store):
    settings = Settings(detection={"warmup_events": 20}, churn={"horizon_days": 3})
    headers = [Worker(store, [partition], settings).read(30).save() for partition in (0, 1)]
    engine = open_engine(Path(store.path))
    assert (engine.players, engine.ready) == (60, True)
    assert "3 days" in engine.segments.obstacle
    engine = Engine(settings)
    engine.restore(loads(Path(store.path, f"{headers[0].id}.snapshot").read_bytes()))
    assert engine.players == 30


def test_another_alert_rate_keeps_the_model(store):
    worker = Worker(store, [0]).read(3000)
    worker.save()
    changed = Worker(store, [0], Settings(detection={"alert_rate": 0.05})).engine
    assert mean_amounts(changed) == mean_amounts(worker.engine)
    assert changed.status().model.threshold < worker.engine.status().model.threshold


@anywhere
def test_a_revert_brings_back_the_model_once_and_keeps_players_and_offsets(store):
    worker = Worker(store, [0]).read(2000)
    good, means = worker.save(), mean_amounts(worker.engine)
    worker.read(5000, amount=8).save()
    assert mean_amounts(worker.engine) != means
    store.revert_to(good)

    reverted = Worker(store, [0])
    assert mean_amounts(reverted.engine) == means
    assert (reverted.offsets, reverted.engine.status().players) == ({0: 7000}, 7000)
    reverted.read(5000, amount=6).save()
    assert mean_amounts(Worker(store, [0]).engine) == mean_amounts(reverted.engine) != means


def test_an_empty_store_says_where_it_looked(store):
    with pytest.raises(StreamGMMError, match=r"no snapshot in .*new"):
        open_group(store, SETTINGS)


def test_a_recording_replayed_on_a_snapshot_counts_only_its_later_records(store):
    header = Worker(store, [0]).read(30).save()
    for written, duplicates in ((header.created.timestamp() - 60, 10), (np.nan, 0)):
        engine = open_snapshot(store, header, SETTINGS)
        engine.process(make_events(offset=np.arange(20, 45), event_id="", record_time=written))
        assert engine.duplicates == duplicates
