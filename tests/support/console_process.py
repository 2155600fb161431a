"""Runs `stream-gmm console` as a process, and talks to its JSON interface."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager

from support import http
from support.command import COMMAND, environment


class Running:
    def __init__(self, process):
        self.process = process
        self.url = re.search(r"http://\S+", process.stdout.readline())[0]

    def get(self, path):
        return json.loads(http.get(f"{self.url}api/{path}")[1])

    def queue(self, verdict="open"):
        return self.get(f"incidents?verdict={verdict}")["incidents"]["items"]

    def judge(self, incident, verdict):
        address = f"{self.url}api/incidents/{incident['incident_id']}/verdict"
        assert http.post(address, {"verdict": verdict, "author": "kim"})[0] == 200


@contextmanager
def running(*arguments, cwd, **settings):
    with subprocess.Popen(
        [COMMAND, "console", *map(str, arguments)],
        env=environment(console__port=0, **settings),
        cwd=cwd,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Running(process)
        finally:
            process.send_signal(signal.SIGTERM)
        # The pipe closes only once the process that reads the topics has ended too.
        assert (process.stdout.read(), process.wait(60)) == ("", 0)
