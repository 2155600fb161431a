import pytest

from stream_gmm.consumers.logs import pacing
from stream_gmm.events.batch import Decoded
from support.batches import START, make_events


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize("wrong", [{}, {0: 0}, {0: 4e9}, {20: 0}, {20: 4e9}, {40: 4e9}])
def test_a_wrong_date_does_not_change_the_pace(monkeypatch, wrong):
    monkeypatch.setattr(pacing, "time", clock := Clock())
    batch = Decoded(make_events(time=[wrong.get(n, START + 10 * n) for n in range(41)]), skipped=3)
    pieces = list(pacing.paced([batch], speed=100, idle=lambda: None))
    assert [row for piece in pieces for row in piece.events.row] == list(range(41))
    assert sum(piece.read for piece in pieces) == 44
    assert len(pieces) > 30
    assert clock.now == pytest.approx(4, abs=0.5)
