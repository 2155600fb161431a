"""Players' history through a start from an export, a move, and an erasure, with real workers."""

import json

from support.workers import transactions

RECORDS = transactions(3000)


def caught_up(broker, *workers):
    for worker in workers:
        worker.until(lambda worker=worker: worker.logged("took partitions") and broker.caught_up())


def test_two_workers_start_from_an_export_and_another_group_goes_on_from_them(broker, group):
    export = group.directory / "history.jsonl"
    rows = [json.loads(value) | {"event_id": None} for _, value in RECORDS[:2000]]
    export.write_text("\n".join(map(json.dumps, rows)))
    group.command("replay", export, "--snapshots", group.snapshots)
    group.command("replay", export, "--snapshots", group.snapshots, "--from-snapshot", "latest")
    broker.create(partitions=2)
    workers = group.start_two()
    broker.produce(RECORDS[1500:2500])
    caught_up(broker, *workers)
    group.finish(*workers)

    broker.group = group.settings["kafka__group"] = f"{broker.group}-renamed"
    broker.produce(RECORDS[2500:])
    caught_up(broker, worker := group.start())
    worker.stop()
    assert worker.logged("stopped")[0]["read"] == 500
    assert group.totals() == group.replay(RECORDS)[1]


def test_a_running_worker_forgets_a_player_and_a_catch_up_does_not_bring_them_back(broker, group):
    player = RECORDS[0][0].decode()
    broker.create()
    worker = group.start()
    worker.until(lambda: worker.logged("saved a snapshot"))
    broker.produce(RECORDS)
    caught_up(broker, worker)
    expected = group.replay(RECORDS)[1]
    worker.until(lambda: worker.metric("players") == len(expected))
    group.command("forget", player)
    del expected[player]
    worker.until(lambda: worker.metric("players") == len(expected))
    worker.kill()
    broker.expel(broker.members())

    worker = group.start()
    worker.until(lambda: worker.partitions() and not worker.metric("consumer_lag_events"))
    worker.stop()
    assert group.totals() == expected
