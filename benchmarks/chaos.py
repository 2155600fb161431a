"""Puts three workers and three brokers through seeded faults, and compares them with a replay."""

import argparse
import json
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kafka.admin import ConfigResource

from .kafka_rig import apache_kafka, producer, rig, transactions, wait_for
from .measure import table

CLIENTS = ["kafka-python", "kafka-python", "librdkafka"]
BROKERS, PARTITIONS = 3, 6
SESSION_SECONDS = 10
PATIENCE_SECONDS = 240


class Faults:
    """Each strikes the worker or the broker of that number, and lasts as long as its block."""

    def __init__(self, broker, group):
        self._broker, self._cluster, self._group = broker, broker.cluster, group
        self.workers = {}
        for number in range(len(CLIENTS)):
            self._start(number)

    def _start(self, number):
        self.workers[number] = self._group.start(
            kafka__client=CLIENTS[number],
            kafka__instance_id=f"worker-{number}",
            kafka__options__session_timeout_ms=SESSION_SECONDS * 1000,
            snapshots__interval_seconds=4,
        )

    def _kill(self, number):
        """It must have been alive: otherwise this fault would hide that it had ended by itself."""
        worker = self.workers[number]
        worker.kill()
        assert worker.process.returncode == -signal.SIGKILL, f"{worker.log_file} ended unasked"

    def _expire(self, number):
        wait_for(lambda: not self._broker.members(f"worker-{number}"), PATIENCE_SECONDS)

    def _limit_alerts(self, size):
        change = ConfigResource("TOPIC", self._broker.alerts, {"max.message.bytes": str(size)})
        self._broker.ask(lambda admin: admin.alter_configs([change]))

    def kill_and_restart_a_worker(self, number):
        yield
        self._kill(number)
        self._start(number)

    def kill_a_worker_until_it_expires(self, number):
        self._kill(number)
        yield
        self._expire(number)
        self._start(number)

    def stop_and_start_a_worker(self, number):
        wait_for(lambda: self.workers[number].logged("connecting"), PATIENCE_SECONDS)
        self.workers[number].stop()
        yield
        self._start(number)

    def pause_a_worker_until_it_expires(self, number):
        self.workers[number].process.send_signal(signal.SIGSTOP)
        yield
        self._expire(number)
        self.workers[number].process.send_signal(signal.SIGCONT)

    def kill_a_worker_and_damage_its_snapshot(self, number):
        yield
        self._kill(number)
        for saved in self.workers[number].logged("saved a snapshot")[-1:]:
            for path in self._group.snapshots.glob(f"{saved['snapshot']}.*"):
                path.write_bytes(path.read_bytes()[:1000])
        self._start(number)

    def fill_the_disk_of_a_worker(self, number):
        worker = self.workers[number]
        limits = resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE)
        # The log is a file too, and needs a little room.
        room = len(worker.log) + 10_000
        resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (room, limits[1]))
        yield
        resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, limits)

    def refuse_alerts(self, _):
        self._limit_alerts(100)
        yield
        self._limit_alerts(1 << 20)

    def restart_a_broker(self, number):
        self._cluster.stop(number + 1)
        yield
        self._cluster.start()

    def kill_a_broker(self, number):
        self._cluster.kill(number + 1)
        yield
        self._cluster.start()

    def pause_a_broker(self, number):
        """For longer than the controller waits before it moves the broker's partitions."""
        self._cluster.send_signal(number + 1, signal.SIGSTOP)
        yield
        time.sleep(10)
        self._cluster.send_signal(number + 1, signal.SIGCONT)
        self._cluster.start()

    def kill_two_brokers(self, number):
        self._cluster.kill(*(node for node in self._cluster.nodes if node != number + 1))
        yield
        self._cluster.start()

    def kill_all_brokers(self, _):
        self._cluster.kill()
        yield
        self._cluster.start()

    def add_partitions(self, _):
        self._broker.ask(
            lambda admin: admin.create_partitions({self._broker.topic: PARTITIONS + 2})
        )
        yield


def schedule(count, draw):
    """Rounds of faults that overlap: one each for some workers, and then one for the brokers."""
    kinds = [name for name in vars(Faults) if not name.startswith(("_", "add"))]
    of_workers = [name for name in kinds if "worker" in name]
    of_brokers = [name for name in kinds if name not in of_workers]
    rounds, left = [], count - 1
    while left:
        struck = draw.sample(range(len(CLIENTS)), draw.randint(1, len(CLIENTS)))
        faults = [(draw.choice(of_workers), number) for number in struck]
        rounds.append([*faults, (draw.choice(of_brokers), draw.randrange(BROKERS))][:left])
        left -= len(rounds[-1])
    # This comes near the end, since one worker then reads all partitions for a while.
    rounds.insert(len(rounds) * 9 // 10, [("add_partitions", 0)])
    return rounds


def spoil(records, draw):
    """One record in 200 is torn, and one in 200 is sent twice."""
    for key, value in records:
        chance = draw.random()
        yield from [(key, value[:-9] if chance < 0.005 else value)] * (1 + (chance > 0.995))


def have_read_all(workers, broker):
    lags = [sample.value for each in workers for sample in each.samples("consumer_lag_events")]
    return lags == [0] * len(broker.ends()) and all(each.ready() for each in workers)


def run(broker, group, records, plan, draw):
    """Give the longest time that the workers took to be ready again after a fault."""
    patient = {"delivery_timeout_ms": 0, "topic_metadata_refresh_interval_ms": 5000}
    writer = producer(broker, enable_idempotence=True, **patient)
    faults, share, longest = Faults(broker, group), -(-len(records) // len(plan)), 0
    workers = faults.workers.values()
    for step, overlapping in enumerate(plan):
        started = time.monotonic()
        if step == 0 or draw.random() < 0.7:  # Otherwise they strike during the recovery.
            wait_for(lambda: all(each.ready() for each in workers), PATIENCE_SECONDS)
        longest = max(longest, waited := time.monotonic() - started)
        print(f"{step + 1} of {len(plan)}, after {waited:.0f} s: {overlapping}", file=sys.stderr)
        with ExitStack() as lasting:
            for kind, number in overlapping:
                lasting.enter_context(contextmanager(getattr(faults, kind))(number))
            for key, value in records[step * share : (step + 1) * share]:
                writer.produce(broker.topic, value, key)
            time.sleep(draw.uniform(0, 4))
        writer.poll(0)
    assert not writer.flush(PATIENCE_SECONDS) and sum(broker.ends().values()) == len(records)
    wait_for(lambda: broker.caught_up() and have_read_all(workers, broker), PATIENCE_SECONDS)
    for worker in sorted(workers, key=lambda each: len(each.partitions())):
        worker.stop()
    return longest


def compare(broker, group, records):
    """Rows of a check, its result, and whether it holds."""
    replayed, expected = group.replay(records)
    totals, alerts = group.totals(), group.alerts()
    (group.directory / "alerts.json").write_text(json.dumps(alerts))
    torn = {value for _, value in records if not value.endswith(b"}")}
    whole = [value for _, value in records if value not in torn]
    letters = {letter.value for letter in broker.read(broker.rejects)}
    counted, repeats = sum(count for count, _ in totals.values()), len(whole) - len(set(whole))
    accounted = counted + repeats + len(letters & torn)
    equal = sum(totals.get(player) == total for player, total in expected.items())
    abuse = {event["event_id"] for event in map(json.loads, whole) if event["label"]}
    found, flagged = ({alert["event_id"] for alert in each} for each in (replayed, alerts))
    both, target = len(found & abuse & flagged), len(found & abuse)
    honest = f"{len(flagged - abuse):,} against {len(found - abuse):,}"
    gaps = sum(len(worker.logged("there is a gap")) for worker in group.workers)
    return [
        ("Records accounted for", f"{accounted:,} of {len(records):,}", accounted == len(records)),
        ("Players with the replay's totals", f"{equal:,} of {len(expected):,}", totals == expected),
        ("Abuse that the replay flags, flagged", f"{both} of {target}", both >= 0.9 * target > 0),
        ("Honest events flagged, against the replay", honest, True),
        ("Gaps reported in the history", gaps, not gaps),
        ("Alerts delivered again", f"{len(alerts) - len(flagged)} of {len(flagged):,}", True),
    ]


@contextmanager
def exit_statuses_kept(group):
    """However the run ends, write down beside the logs how each worker ended."""
    try:
        yield
    finally:
        statuses = {each.log_file.name: each.process.poll() for each in group.workers}
        (group.directory / "exit-statuses.json").write_text(json.dumps(statuses, indent=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", type=int, default=75)
    parser.add_argument("--events", type=int, default=60_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the logs and snapshots")
    arguments = parser.parse_args()
    folder = arguments.keep or Path(tempfile.mkdtemp(prefix="stream-gmm-chaos-"))
    folder.mkdir(parents=True, exist_ok=True)
    print(f"The workers' logs, exit statuses and snapshots are kept in {folder}", file=sys.stderr)
    draw = random.Random(arguments.seed)
    events = transactions(arguments.events, arguments.seed, players=8000, abuse=0.004)
    records, plan = list(spoil(events, draw)), schedule(arguments.faults, draw)
    with (
        apache_kafka(BROKERS) as cluster,
        rig(cluster, PARTITIONS, folder.resolve()) as (broker, group),
        exit_statuses_kept(group),
    ):
        broker.create(broker.alerts, partitions=3)
        longest = run(broker, group, records, plan, draw)
        checks = [*compare(broker, group, records), ("Longest recovery", f"{longest:.0f} s", True)]
    kinds = Counter(kind.replace("_", " ") for faults in plan for kind, _ in faults)
    table(["Fault", "Times"], sorted(kinds.items()))
    table(["Check", "Result"], [check[:2] for check in checks])
    sys.exit(not all(holds for *_, holds in checks))


if __name__ == "__main__":
    main()
