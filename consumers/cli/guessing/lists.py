"""Finds events that come several to a record, as in an API's answer or a client's upload."""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from stream_gmm.decoding.fields import Fields, paths_in
from stream_gmm.decoding.json_records import JSON
from stream_gmm.decoding.records import Table

_MOST_RECORDS = 1000


def longest_list(sample: Table, most_fields: int) -> tuple[str, Table] | None:
    """The name of the records' longest list of objects, and a table with a row for each object."""
    at = np.arange(min(len(sample), _MOST_RECORDS))
    raws = [raw or b"" for raw in sample.raws(at)]
    lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for raw in raws:
        with suppress(ValueError, RecursionError, AttributeError):
            for name, value in json.loads(raw).items():
                if isinstance(value, list):
                    lists[name] += (it for it in value if isinstance(it, dict))
    if not any(lists.values()):
        return None
    each = max(lists, key=lambda name: len(lists[name]))
    shared = [path for path in sample.columns if not path.startswith(f"{each}[")]
    fields = Fields([*paths_in(lists[each]), *shared][:most_fields], each)
    origins = sample.row[at], sample.partition[at], sample.offset[at], sample.raws
    return each, Table.of(JSON.deserialize(raws, fields), *origins, places=sample.places)
