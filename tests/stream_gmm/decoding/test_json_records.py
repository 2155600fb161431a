import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_gmm.decoding.fields import Fields
from stream_gmm.decoding.json_records import JSON

quick = settings(max_examples=100, deadline=None, derandomize=True, database=None)

keys = st.sampled_from(["a", "b", "ab", "é", 'q"', ""])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8
)
styles = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 0, 2, "\t"]), "ensure_ascii": st.booleans()}
)


def by_python(record, paths):
    """Each path's cell, or None if `json.loads` finds no object."""
    try:
        event = json.loads(record.decode(), parse_float=str, parse_int=str, parse_constant=str)
    except ValueError:
        return None
    return [cell_at(event, path) for path in paths] if isinstance(event, dict) else None


def cell_at(value, path):
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, dict | list):
        return b"\0" + json.dumps(value)[0].encode()
    return (json.dumps(value) if isinstance(value, bool) else value or "").encode()


def by_deserializer(records, paths):
    cells = JSON.deserialize(records, Fields(paths))
    rows = zip(*(cells.columns[path].raw() for path in paths), strict=True)
    brief = ([it[:2] if it[:2] in (b"\0{", b"\0[") else it for it in row] for row in rows)
    return [None if index in cells.faults else row for index, row in enumerate(brief)]


@quick
@given(st.lists(st.dictionaries(keys, values), max_size=3), styles)
def test_fields_are_those_that_python_finds(events, style):
    paths = ("a", "a.b", "b.a.ab", "é", "ab.é", 'b.q"')
    records = [json.dumps(event, **style).encode() for event in events]
    assert by_deserializer(records, paths) == [by_python(it, paths) for it in records]


@pytest.mark.parametrize("seed", range(3))
def test_a_mutated_record_is_read_as_python_reads_it(seed):
    sound = (
        rb'{"id":12345678901234567890123,"amount":-14.99e0,"n":null,"ok":true,"x":NaN,'
        rb'"user":{"name":"Zo\u00eb \"z\"\/","tags":[1,{"a":[]},false]},"other":[0.5,"\n"]}'
    )
    paths = ("id", "amount", "n", "ok", "user.name", "user.tags")
    generator, records = random.Random(seed), []
    for _ in range(5000):
        record = bytearray(generator.choice([sound, sound.replace(b"NaN", b"0")]))
        for _ in range(generator.randint(1, 2)):
            at, width = generator.randrange(len(record)), generator.randint(0, 1)
            new = generator.choices(b'{}[]:,"\\/.-+eEn0159 \t\n\0\x1fux', k=generator.randint(0, 1))
            record[at : at + width] = new
        records.append(bytes(record).removeprefix(b"\0"))
    expected = [by_python(record, paths) for record in records]
    assert 1000 < expected.count(None) < 4000
    assert by_deserializer(records, paths) == expected


@pytest.mark.parametrize("word", ["14.99-", "1.234.567", "nope", "007", "+1", "1,"])
def test_a_bare_word_that_json_does_not_have_is_malformed(word):
    assert by_deserializer([b'{"amount": %b}' % word.encode()], ["amount"]) == [None]


def test_a_malformed_record_is_told_its_cause():
    faults = JSON.deserialize([b'{"a": 1,}', b'{"a": "b', b"[]"], Fields(["a"])).faults
    for index, cause in enumerate(["trailing comma", "truncated", "got `array`"]):
        assert cause in faults[index][1]


def test_a_key_may_be_written_with_escapes():
    assert by_deserializer([rb'{"\u0061mount": 1.10}'], ["amount"]) == [[b"1.10"]]


def test_a_list_is_searched_though_it_holds_nan():
    record = b'{"params": [{"k": "level", "v": NaN}, {"k": "price", "v": 1.10}]}'
    assert by_deserializer([record], ["params[k=price].v"]) == [[b"1.10"]]


def test_a_list_with_an_escape_is_searched_whatever_comes_before_it():
    record = rb'{"name": "x", "params": [{"k": "shop", "v": "caf\u00e9"}]}'
    found = by_deserializer([record] * 2, ["name", "params[k=shop].v"])
    assert found == [[b"x", "café".encode()]] * 2


def test_a_record_cut_anywhere_is_faulty_and_has_no_fields():
    text = json.dumps({"a": 'x\\"', "b": [{"c": 12.5}, "é"], "d": None}).encode()
    cells = JSON.deserialize([text[:size] for size in range(len(text))], Fields(["a", "b"]))
    assert len(cells.faults) == len(text)
    assert set(cells.columns["a"]) == set(cells.columns["b"]) == {""}


def test_no_depth_of_nesting_is_an_error():
    records = [
        b'{"x": NaN, "a": %b}' % (b"[" * n + b"]" * n) for n in [9, *range(800, 1100), 10**5]
    ]
    faults = JSON.deserialize(records, Fields(["a", "a[0].b"])).faults
    assert 0 not in faults
    assert len(records) - 1 in faults
