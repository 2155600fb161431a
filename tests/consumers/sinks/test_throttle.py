import logging

from stream_gmm.consumers.sinks.throttle import ThrottleFilter


def entry(second, name, message, level=logging.ERROR):
    return logging.makeLogRecord(
        {"created": 1e9 + second, "name": name, "msg": message, "levelno": level}
    )


def test_a_repeated_error_is_thinned_and_counted_without_hiding_another():
    throttle = ThrottleFilter()
    passed = [throttle.filter(entry(s, "stream_gmm.x", "cannot publish")) for s in range(50)]
    assert passed == [True] * 3 + [False] * 47
    assert throttle.filter(entry(50, "stream_gmm.x", "cannot commit"))
    later = entry(61, "stream_gmm.x", "cannot publish")
    assert throttle.filter(later)
    assert later.left_out == 47


def test_a_librarys_warnings_are_one_kind_however_they_are_worded():
    throttle = ThrottleFilter()
    entries = [entry(0, f"kafka.part{n}", f"attempt {n}", logging.WARNING) for n in range(9)]
    assert sum(map(throttle.filter, entries)) == 3
