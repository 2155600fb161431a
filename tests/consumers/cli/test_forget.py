from support.command import stream_gmm

LOG = "player_id,timestamp,amount\nann,2026-03-01,5\nbob,2026-03-02,7\n"


def test_forget_says_whom_it_found_and_leaves_the_others(tmp_path):
    stream_gmm("replay", "-", "--snapshots=snapshots", stdin=LOG, cwd=tmp_path)
    said = stream_gmm("forget", " ann", "Ann", cwd=tmp_path).stdout.splitlines()
    assert said[:2] == ["ann: erased", "Ann: in no snapshot"]
    _, *rows = stream_gmm("players", cwd=tmp_path).stdout.splitlines()
    assert [row.split(",")[0] for row in rows] == ["bob"]


def test_forget_does_not_seem_to_succeed_in_the_wrong_folder(tmp_path):
    assert "--config" in stream_gmm("forget", "ann", cwd=tmp_path, expect=2).stderr
    assert not list(tmp_path.iterdir())
