import random
from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.dates import micros_of
from stream_gmm.decoding.numbers import numbers
from stream_gmm.decoding.times import times
from stream_gmm.decoding.words import ids, labels, tidy

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def read(reader, text, *arguments):
    """Many cells take shortcuts that one cell does not, and must come to the same."""
    one, many = (reader(Texts.of([text] * count), *arguments) for count in (1, 120))
    np.testing.assert_array_equal(many.values, one.values[0])
    np.testing.assert_array_equal(many.ambiguous, one.ambiguous[0])
    return one.values[0]


number, time = partial(read, numbers), partial(read, times)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "-1234.5",
        " -1234.50 ",
        "-1.2345e3",
        "-1,234.5",
        "-1.234,5",
        "-1\u202f234,5",
        "-1'234.5",
        "\u22121234,5",
        "-$1,234.50",
        "$-1234.5",
        "-1234,50 €",
        "(1,234.50)",
        "1234.5-",
        "\uff0d\uff11\uff12\uff13\uff14\uff0e\uff15",
    ],
)
def test_a_number_is_read_however_it_is_written(text):
    assert number(text) == -1234.5


@pytest.mark.parametrize(
    "text",
    ["", "NaN", "inf", "1e999", "true", "0x10", "1_000", "12,34,5", "1.2.3", "4 99", "-", "."],
)
def test_what_is_no_finite_number_is_nan(text):
    assert np.isnan(number(text))


def test_only_a_number_that_reads_both_ways_needs_the_decimal_mark():
    cells = Texts.of(["1,234", "1.234", "4,99", "4.99"])
    assert numbers(cells).ambiguous.tolist() == [True, False, False, False]
    assert numbers(cells, ".", True).values.tolist() == [1234, 1.234, 4.99, 4.99]
    assert numbers(cells, ",", True).values.tolist() == [1.234, 1234, 4.99, 4.99]
    assert numbers(cells, ",", False).values.tolist() == [1.234, 1.234, 4.99, 4.99]


@quick
@given(st.lists(st.text("019.,-+eE ", max_size=7), max_size=12))
def test_a_number_does_not_depend_on_its_neighbours(texts):
    alone = [number(text) for text in texts]
    np.testing.assert_array_equal(numbers(Texts.of([*texts, "x1"])).values[:-1], alone)


@quick
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_comes_back_exactly(value):
    assert number(repr(value)) == number(f" {value!r} ".replace(".", ","), ",") == value


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T19:04:11.250Z",
        "2026-03-01t19:04:11,25z",
        " 2026-03-01 19:04:11.250000000 ",
        "2026-03-01 19:04:11.25 UTC",
        "2026-03-01 20:04:11.25 +0100 CET",
        "2026-03-02T00:34:11.25+05:30",
        "2026-03-01T11:04:11.25-08",
        "2026-03-01T20:04:11.25+01:00[Europe/Paris]",
        "20260301T190411.25Z",
        "2026/3/1 7:04:11.25 PM",
        "01.03.2026 19:04:11,25",
        "Sun, 01 Mar 2026 19:04:11.25 GMT",
        "March 1, 2026, 7:04:11.25\u202fpm",
        "Mar 1, 2026 11:04:11.25 AM PST",
        "1772391851.25",
        "1772391851250",
        "1772391851250000",
        "1772391851250000000",
        "1.77239185125e12",
    ],
)
def test_one_moment_is_one_float_however_it_is_written(text):
    assert time(text) == utc(2026, 3, 1, 19, 4, 11, 250_000)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("2026-03-01", (2026, 3, 1)),
        ("20260301", (2026, 3, 1)),
        ("2026-02-28T24:00", (2026, 3, 1)),
        ("1-Mar-26 12:30 AM", (2026, 3, 1, 0, 30)),
        ("2024-02-29", (2024, 2, 29)),
        ("2099-12-31", (2099, 12, 31)),
        ("0", (1970, 1, 1)),
        ("86400000", (1972, 9, 27)),
        ("25/03/2026", (2026, 3, 25)),
        ("3/25/26", (2026, 3, 25)),
        ("03/03/2026", (2026, 3, 3)),
    ],
)
def test_dates(text, parts):
    assert time(text) == utc(*parts)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soon",
        "2026-02-29",
        "2026-13-01",
        "2026-03-01T25:00",
        "2026-03-01 19:04 IST",
        "13/13/2026",
        "026-03-01",
        "0000-01-01",
        "0001-01-01T00:00+01:00",
        "9999-12-31T23:00-05:00",
        "1e25",
        "-9e10",
        "true",
    ],
)
def test_what_is_no_time_that_python_can_hold_is_nan(text):
    assert np.isnan(time(text))


def test_day_and_month_that_could_be_swapped_need_the_order():
    assert times(Texts.of(["01/02/2026", "13/02/2026"])).ambiguous.tolist() == [True, False]
    assert time("01/02/2026", "day-first") == utc(2026, 2, 1)
    assert time("01/02/2026", "month-first") == utc(2026, 1, 2)
    assert np.isnan(time("13/02/2026", "month-first"))


@quick
@given(
    st.lists(
        st.tuples(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)), st.integers(-900, 900))
    )
)
def test_iso_times_agree_with_python(pairs):
    moments = [at.replace(tzinfo=timezone(timedelta(minutes=zone))) for at, zone in pairs]
    found = times(Texts.of([moment.isoformat() for moment in moments])).values
    np.testing.assert_allclose(found, [moment.timestamp() for moment in moments], rtol=1e-15)


def test_a_mutated_time_is_what_reading_it_whole_gives():
    sound = ["2026-03-01T19:04:11.250+05:30", "3/2/26 07:04:59 PM", "2026-03-01 00:00:00 10:30:15"]
    generator, texts = random.Random(0), []
    for text in generator.choices(sound, k=6000):
        at, new = generator.randrange(len(text)), generator.choice([*"0269:+-., TZm", ""])
        texts.append(text[:at] + new + text[at + generator.randint(0, 3) :])
    whole = np.array([micros_of(text.strip().lower(), "day-first") / 1e6 for text in texts])
    assert 500 < np.isnan(whole).sum() < 5500
    np.testing.assert_allclose(times(Texts.of(texts), "day-first").values, whole, rtol=1e-15)


def test_plain_numbers_of_any_length_are_pythons_to_the_bit():
    generator, texts = random.Random(0), []
    for _ in range(5000):
        digits = "".join(generator.choices("00123456789", k=generator.randint(1, 25)))
        at = generator.randint(0, len(digits))
        texts.append(generator.choice(["", "-"]) + f"{digits[:at]}.{digits[at:]}".rstrip("."))
    assert numbers(Texts.of(texts)).values.tobytes() == np.array(list(map(float, texts))).tobytes()


@quick
@given(st.lists(st.binary(max_size=5) | st.text(" \xa0.07aNé{", max_size=5).map(str.encode)))
def test_ids_are_what_tidying_each_one_gives(cells):
    cells += [b"null", b"undefined", b"x" * 2000]
    assert list(ids(Texts.of_bytes(cells))) == [tidy(cell) or "" for cell in cells]


def test_a_label_is_a_flag_or_the_name_of_a_kind():
    assert labels(Texts.of(["1", "1.0", "true", "Yes", "card_testing"])).all()
    assert not labels(Texts.of(["0", "0.0", "FALSE", "", " none", "null", "normal"])).any()
