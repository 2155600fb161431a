from types import SimpleNamespace

import pytest

from stream_gmm.consumers.http import page


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = clock.thread_time = lambda: clock.now
    monkeypatch.setattr(page, "time", clock)
    return clock


@pytest.mark.parametrize(("cost", "drawings"), [(0, 20), (1, 3)])
def test_reloading_for_a_minute_draws_few_pages_and_fewer_if_they_are_dear(clock, cost, drawings):
    def draw():
        clock.now += cost
        return str(clock.now)

    cache, seen = page.CachedPage(), set()
    while clock.now < 60:
        seen.add(cache.get(draw))
        clock.now += 0.125
    assert len(seen) == drawings


def test_a_failure_to_draw_does_not_stop_the_next_try(clock):
    cache = page.CachedPage()
    with pytest.raises(ZeroDivisionError):
        cache.get(lambda: str(1 / 0))
    assert cache.get(lambda: "page") == "page"
