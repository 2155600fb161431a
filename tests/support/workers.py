"""Runs `stream-gmm run` against a test's broker, and compares what it did with a replay."""

import csv
import json
import signal
import subprocess
import time
from contextlib import suppress
from functools import cached_property
from itertools import islice

import pytest

from stream_gmm.simulation import Economy
from support import http
from support.command import COMMAND, environment, stream_gmm, wait_for

CLIENTS = ["kafka-python", "librdkafka"]
both_clients = pytest.mark.parametrize("client", CLIENTS)


def transactions(count, seed=0, players=400, abuse=0.03):
    """Keys and values of a simulated economy, by default a small one with much abuse."""
    economy = Economy(seed=seed, players=players, days=None, abuse=abuse)
    lines = (line for chunk in economy.json_lines() for line in chunk.splitlines())
    return [(json.loads(line)["player_id"].encode(), line) for line in islice(lines, count)]


def distinct(alerts):
    """One of each. An alert that is raised again must be the same in every field."""
    once = {json.dumps(alert): alert for alert in alerts}
    return sorted(once.values(), key=lambda alert: alert["offset"])


class Worker:
    def __init__(self, log, command, settings):
        self.log_file, variables = log, environment(**settings) | {"PYTHONFAULTHANDLER": "1"}
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [*command, "run"], env=variables, stderr=errors, cwd=log.parent
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def logged(self, message):
        """The log's entries with this message."""
        entries = []
        for line in (each for each in self.log.splitlines() if message in each):
            with suppress(ValueError):  # A full disk tears lines.
                entries.append(json.loads(line))
        return [entry for entry in entries if entry["message"].startswith(message)]

    def until(self, condition):
        """Wait for the condition, failing at once if the worker ends."""

        def check():
            assert self.process.poll() is None, f"the worker ended with {self.process.returncode}"
            time.sleep(0.05)  # Most conditions cost the worker or the broker some work.
            return condition()

        try:
            return wait_for(check, 150)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log[-6000:]}") from None

    def get(self, path):
        assert self.process.poll() is None, f"status {self.process.returncode}\n{self.log}"
        return http.get(self._url + path)

    @cached_property
    def _url(self):
        return self.until(lambda: self.logged("serving"))[0]["url"]

    def ready(self):
        return self.get("/-/ready")[0] == 200

    def unready_for(self, trouble):
        status, text = self.get("/-/ready")
        return status == 503 and trouble in text

    def samples(self, name):
        return http.samples(self.get("/metrics")[1], name)

    def metric(self, name):
        return http.total(self.get("/metrics")[1], name)

    def partitions(self):
        return {int(sample.labels["partition"]) for sample in self.samples("consumer_lag_events")}

    def stop(self, expect=0, how=signal.SIGTERM):
        if how:
            self.process.send_signal(how)
        assert self.process.wait(90) == expect, self.log
        assert "Traceback" not in self.log, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class Group:
    """Workers that share a broker and a snapshot folder."""

    def __init__(self, broker, directory):
        self.directory, self.snapshots = directory, directory / "snapshots"
        self._broker, self.workers = broker, []
        self.settings = broker.settings | {
            "snapshots__directory": self.snapshots,
            "http__port": 0,
            "detection__alert_rate": 0.01,
        }

    def start(self, command=(COMMAND,), **settings):
        log = self.directory / f"worker-{len(self.workers)}.log"
        self.workers.append(Worker(log, command, self.settings | settings))
        return self.workers[-1]

    def start_two(self):
        """Wait until they share the partitions: noida-db can lose joins that arrive together."""
        self.settle(one := self.start())
        self.settle(one, two := self.start())
        return one, two

    def settle(self, *workers):
        """Wait until they share all partitions out, each holding some."""
        partitions = sorted(self._broker.ends())

        def settled():
            held = [worker.partitions() for worker in workers]
            return all(held) and sorted(p for each in held for p in each) == partitions

        workers[0].until(settled)

    def finish(self, *workers):
        """Stop each in turn, once it has read all and no rebalance is under way.

        Unlike Kafka, noida-db refuses a commit during a rebalance, as of a past generation.
        kafka-python then closes without leaving the group, and noida-db waits for it for ever.
        """
        broker = self._broker
        for worker in workers:
            worker.until(
                lambda w=worker: not (broker.is_rebalancing() or w.metric("consumer_lag_events"))
            )
            worker.stop()

    def run_to_the_end(self, **settings):
        """Start a worker, and wait until it has read and committed all."""
        worker = self.start(**settings)
        worker.until(lambda: worker.logged("took partitions") and self._broker.caught_up())
        worker.until(lambda: worker.partitions() and not worker.metric("consumer_lag_events"))
        return worker

    def command(self, *arguments, **options):
        return stream_gmm(*arguments, **self.settings | options)

    def alerts(self):
        return [json.loads(record.value) for record in self._broker.read(self._broker.alerts)]

    def totals(self):
        """Each player's, from the group's snapshots."""
        return _totals(self.command("players").stdout)

    def replay(self, records):
        """The alerts and the players' totals of a replay."""
        log, alerts, players = (self.directory / n for n in ("log.jsonl", "a.jsonl", "p.csv"))
        log.write_bytes(b"".join(value + b"\n" for _, value, *_ in records))
        self.command("replay", log, "--alerts", alerts, "--players", players)
        return list(map(json.loads, alerts.read_text().splitlines())), _totals(players.read_text())

    def close(self):
        for worker in self.workers:
            worker.kill()


def _totals(export):
    rows = csv.DictReader(export.splitlines())
    return {r["player_id"]: (int(r["transactions"]), round(float(r["spend"]), 3)) for r in rows}


@pytest.fixture
def group(broker, tmp_path):
    group = Group(broker, tmp_path)
    yield group
    group.close()
