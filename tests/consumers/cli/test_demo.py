import re
import signal
import subprocess

from support.command import COMMAND, environment, stream_gmm, wait_for
from support.http import get


def test_the_demo_finds_abuse_and_writes_its_report_whatever_the_users_fields(tmp_path):
    shown = stream_gmm("demo", cwd=tmp_path, events__numeric="level").stdout
    assert float(re.search(r"recall +([\d.]+)", shown)[1]) > 0.5
    assert "not known yet" not in shown
    assert [path.name for path in tmp_path.iterdir()] == ["stream-gmm-demo.html"]


def test_the_live_demo_serves_the_console_until_interrupted_and_then_writes_its_report(tmp_path):
    process = subprocess.Popen(
        [COMMAND, "demo", "--live", "--report", tmp_path / "report.html"],
        env=environment(http__port=0, console__port=0),
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        status, console = (re.search(r"http://\S+", process.stdout.readline())[0] for _ in "12")
        for url in (status, console):
            wait_for(lambda url=url: re.search(r"\bp[0-9a-f]{11}\b", get(url)[1]))
    finally:
        process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert "Worst incidents" in (tmp_path / "report.html").read_text()
