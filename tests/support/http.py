"""Asks a server on this machine, whatever proxy the environment names."""

import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from prometheus_client.parser import text_string_to_metric_families

_open = build_opener(ProxyHandler({})).open


def get(url):
    """The status and the text."""
    try:
        with _open(url, timeout=60) as response:
            return response.status, response.read().decode()
    except HTTPError as refusal:
        return refusal.code, refusal.read().decode()


def post(url, body):
    return get(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}))


def samples(exposition, name):
    """The series of `stream_gmm_NAME` in a scrape's text."""
    # Tests scrape many times a second while they wait, and the parser is slow.
    lines = (line for line in exposition.splitlines() if line.startswith(f"stream_gmm_{name}"))
    families = text_string_to_metric_families("\n".join(lines))
    return [s for family in families for s in family.samples if s.name == f"stream_gmm_{name}"]


def total(exposition, name):
    return sum(sample.value for sample in samples(exposition, name))
