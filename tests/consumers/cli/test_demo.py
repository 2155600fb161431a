import re
import signal
import subprocess
from urllib.request import urlopen

from support.command import COMMAND, environment, stream_gmm, wait_for


def test_the_demo_finds_abuse_and_writes_its_report_whatever_the_users_fields(tmp_path):
    shown = stream_gmm("demo", cwd=tmp_path, events__numeric="level").stdout
    assert float(re.search(r"recall +([\d.]+)", shown)[1]) > 0.5
    assert "not known yet" not in shown
    assert [path.name for path in tmp_path.iterdir()] == ["stream-gmm-demo.html"]


def test_the_live_demo_shows_players_until_interrupted_and_then_writes_its_report(tmp_path):
    process = subprocess.Popen(
        [COMMAND, "demo", "--live", "--report", tmp_path / "report.html"],
        env=environment(http__port=0),
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        url = re.search(r"http://\S+", process.stdout.readline())[0]
        wait_for(lambda: re.search(rb"\bp[0-9a-f]{11}\b", urlopen(url).read()))
    finally:
        process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    assert "Stopped before the end" in (tmp_path / "report.html").read_text()
