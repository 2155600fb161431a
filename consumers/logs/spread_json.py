"""Cuts up JSON that is not one record to a line: a list of records, or indented ones."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np

from stream_gmm.columns.arrays import Ints
from stream_gmm.columns.compiled import compiled
from stream_gmm.columns.texts import Texts
from stream_gmm.decoding.lines import NEWLINE, places_of
from stream_gmm.decoding.reasons import MAX_RECORD_BYTES
from stream_gmm.decoding.records import TOO_LARGE
from stream_gmm.errors import StreamGMMError

from .chunks import Cut

_VALUE_START = re.compile(r"[^\s,\[\]\xef\xbb\xbf]")
_NEXT_OBJECT = re.compile(r"(?<!: )(?<!:)\{")
_FIRST_KEY = re.compile(rb'[ \t\r\n,\[]*(\{[ \t\r\n]*"[^"]*")')
_BRACE, _COMMA, _SPACE = b"{, "

_python = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode
_listed = msgspec.json.Decoder(list[msgspec.Raw]).decode
_in_a_row = msgspec.json.Decoder(msgspec.Raw).decode_lines


def cut_values(data: bytes, final: bool) -> Cut:
    """Each JSON value is a record, in a list or not, however many lines it takes."""
    quick = _leading_objects(data)
    done = quick[1].item(-1) if quick.size else 0
    others = np.array(_values_one_by_one(data[done:], final), np.int64).reshape(-1, 2).T + done
    starts, ends = np.ascontiguousarray(np.hstack([quick, others]))
    used, breaks = ends.item(-1) if len(ends) else 0, places_of(data, NEWLINE)
    lines = np.asarray(breaks.searchsorted(starts))
    return Cut(Texts(data, starts, ends), lines, used, int(breaks.searchsorted(used)))


def _leading_objects(data: bytes) -> Ints:
    """The starts and ends of the objects before the last one that begins as the first does.

    msgspec finds them in one call. There are none if it finds anything wrong in that stretch.
    """
    if first := _FIRST_KEY.match(data):
        start = first.start(1)
        stretch = data[start : data.rfind(first[1])].rstrip(b" \t\r\n")
        with suppress(ValueError, RecursionError):
            is_list = stretch.endswith(b",")
            values = _listed(b"[%b]" % stretch[:-1]) if is_list else _in_a_row(stretch)
            return _spans(data, start, _lengths(values))
    return np.empty((2, 0), np.int64)


def _lengths(values: Sequence[msgspec.Raw]) -> Ints:
    return np.fromiter(map(len, values), np.int64, len(values))


@compiled
def _spans(data: bytes, at: int, lengths: Ints) -> Ints:
    """Where values of these lengths are, up to the first that is not an object."""
    spans = np.empty((2, len(lengths)), np.int64)
    for value, length in enumerate(lengths):
        while data[at] <= _SPACE or data[at] == _COMMA:
            at += 1
        if data[at] != _BRACE:
            return spans[:, :value].copy()
        spans[0, value], spans[1, value] = at, at + length
        at += length
    return spans


def _values_one_by_one(data: bytes, final: bool) -> list[tuple[int, int]]:
    """The start and end of each value, whole or torn."""
    text, spans, end = data.decode("latin-1"), [], 0  # A character for each byte.
    while found := _VALUE_START.search(text, end):
        start = found.start()
        try:
            end = _python(text, start)[1]
        except (ValueError, RecursionError) as error:
            if not final and len(text) - start <= MAX_RECORD_BYTES:
                break  # It may only be unfinished.
            # A torn value ends where the next object begins.
            broke = max(getattr(error, "pos", 0), start + 1)
            after = _NEXT_OBJECT.search(text, text.find("\n{", start, broke) + 1 or broke)
            end = after.start() if after else len(text)
            if end - start > MAX_RECORD_BYTES and not (after or final):
                advice = "Write each event on its own line."
                raise StreamGMMError(f"{TOO_LARGE[1]}, or never ends. {advice}") from None
        spans.append((start, end))
    return spans
