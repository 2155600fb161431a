import json

from stream_gmm.simulation import Economy
from support.command import stream_gmm


def test_snapshots_are_listed_shown_and_reverted_to(tmp_path):
    assert "no snapshot" in stream_gmm("snapshots", "list", cwd=tmp_path).stdout
    log = b"".join(Economy(players=200).json_lines()).decode()
    stream_gmm("replay", "-", "--snapshots=snapshots", stdin=log, cwd=tmp_path)

    _, line = stream_gmm("snapshots", "list", cwd=tmp_path).stdout.splitlines()
    shown = json.loads(stream_gmm("snapshots", "show", cwd=tmp_path).stdout)
    assert shown["id"] == line.split()[0]
    assert abs(sum(each["weight"] for each in shown["model"]["components"]) - 1) < 1e-6

    assert shown["id"] in stream_gmm("snapshots", "revert", shown["id"], cwd=tmp_path).stdout
    assert (
        "no snapshot 'x'" in stream_gmm("snapshots", "revert", "x", cwd=tmp_path, expect=2).stderr
    )
