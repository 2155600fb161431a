"""The tutorial's steps, from an export to a verdict in the console that the worker acts on."""

import re
import runpy
import shlex

from support.command import COMMAND, ROOT, stream_gmm, wait_for
from support.console_process import running

PAGE = (ROOT / "docs/tutorial.md").read_text()


def arguments_of(command):
    return shlex.split(re.search(rf"^(?:\$ )?stream-gmm ({command} [^>\n]*)", PAGE, re.M)[1])


def test_a_verdict_in_the_console_makes_the_worker_flag_the_thiefs_next_account(
    broker, group, monkeypatch
):
    monkeypatch.chdir(folder := group.directory)
    runpy.run_path(str(ROOT / "docs/example_game.py"))
    assert "".join((folder / "ledger.csv").read_text().splitlines(True)[:3]) in PAGE

    settings = stream_gmm(*arguments_of("init")).stdout
    assert settings in PAGE
    (folder / "settings.toml").write_text(settings)
    summary = stream_gmm(*arguments_of("replay")).stdout
    assert '"Lost Ring" paid 20,000 GOLD' in summary
    assert 'device "emulator-7"' in summary

    del group.settings["detection__alert_rate"]
    broker.create()
    broker.produce((None, line) for line in (folder / "today.jsonl").read_bytes().splitlines())
    worker = group.start(command=(COMMAND, *arguments_of("run")[1:]))
    stolen, learned = re.findall(r"```text\n(.*)\n", PAGE)
    with running(*arguments_of("console")[1:], cwd=folder, **group.settings) as console:
        [incident] = worker.until(lambda: [it for it in console.queue()[:1] if it["alerts"] == 6])
        assert incident["summary"] == stolen
        page = f"incidents/{incident['incident_id']}"
        wait_for(lambda: len(console.get(page)["alerts"]["items"]) == 6)
        console.judge(incident, "abuse")
        worker.until(lambda: sum(it["records"] for it in worker.logged("applied feedback")) == 6)

        broker.produce([(None, re.search(r"echo '(.*)'", PAGE)[1].encode())])
        worker.until(lambda: learned in [alert["summary"] for alert in group.alerts()])
    assert worker.logged("starting from saved history")
