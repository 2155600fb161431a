import argparse
import csv
import json
import tomllib

import numpy as np
import pytest

from stream_gmm.consumers.cli.commands import init
from stream_gmm.errors import StreamGMMError
from stream_gmm.settings import Settings
from support.command import ROOT, stream_gmm

SIZE = 400


def pick(*values, seed=0, p=None):
    return np.random.default_rng(seed).choice(values, SIZE, p=p).tolist()


def purchases(**more):
    return {
        "userId": [f"u{it}" for it in pick(*range(80))],
        "created_at": [1772391600_000 + 60_000 * i for i in range(SIZE)],
        "price": pick(0.99, 4.99, 19.99, seed=1),
    } | more


def write(path, columns, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [columns, *zip(*columns.values(), strict=True)]
        )
    return path


@pytest.fixture
def guess(tmp_path, capsys):
    def run(sample, **options):
        path = write(tmp_path / "sample", sample, **options) if isinstance(sample, dict) else sample
        init.main(argparse.Namespace(sample=path), Settings())
        run.text = capsys.readouterr().out
        return Settings.model_validate(tomllib.loads(run.text)).events

    return run


def test_its_settings_replay_the_sample(tmp_path):
    sample = write(tmp_path / "sample.csv", purchases(**{'sh"op\x1b': pick("a", "b", "c")}))
    result = stream_gmm("init", sample)
    assert "userId" in result.stderr
    assert "\x1b" not in result.stdout
    (settings := tmp_path / "settings.toml").write_text(result.stdout)
    summary = json.loads(stream_gmm("replay", sample, "--config", settings, "--json").stdout)
    assert summary["judged"] == SIZE


def test_labels_and_ids_are_never_features(guess):
    rare = {"p": [0.9, 0.05, 0.05]}
    events = guess(
        purchases(
            is_fraud=pick(0, 1),
            q7=pick(0, 1, seed=2),
            state=pick("normal", "stolen", "glitch", **rare),
            scenario=pick("", "stolen", "glitch", **rare),
            abuse_kind=pick("a", "b", "c"),
            row=list(range(SIZE)),
            serial=np.random.default_rng(0).permutation(10**6)[:SIZE].tolist(),
            trace=[f"t{i}" for i in range(SIZE)],
            session_id=pick(*range(30)),
            level=pick(*range(1, 30), seed=3),
            country=pick("NO", "DE", "NA", seed=4),
        )
    )
    assert (events.numeric, events.categorical) == (("level",), ("country",))
    assert "is_fraud: may be a label" in guess.text


def test_an_id_that_different_events_share_is_not_taken_for_a_retry(guess):
    assert guess(purchases(order_id=[i * 3 // 4 for i in range(SIZE)])).id is False
    assert guess(purchases(order_id=list(range(SIZE)))).id == "order_id"


def test_fields_with_unknown_names_are_known_by_their_values(guess):
    sample = {
        "Beleg": list(range(SIZE)),
        "Kunde": pick(*range(1000, 1080)),
        "Datum": [f"{i % 28 + 1}/03/2026" for i in range(SIZE)],
        "Betrag": pick("4,99", "1.200,00", seed=1),
        "Währung": pick("EUR", "CHF"),
    }
    events = guess(sample, delimiter=";")
    assert [*events.required.values(), events.currency] == ["Kunde", "Datum", "Betrag", "Währung"]
    assert (events.date_order, events.decimal_mark, events.numeric) == ("day-first", ",", ())


@pytest.mark.parametrize(
    ("prices", "currency", "unit"),
    [
        ([99, 499], "USD", "minor"),
        ([990_000], "EUR", "micros"),
        ([99, 499], "INR", "whole"),
        ([50_000], "VND", "whole"),
        ([5, 20], "USD", "whole"),
    ],
)
def test_small_units_are_known_by_the_prices(prices, currency, unit, guess):
    assert guess(purchases(price=pick(*prices), ccy=[currency] * SIZE)).amount_unit == unit


def test_a_table_of_numbers_has_no_player_time_or_amount(guess):
    x, y = np.random.default_rng(0).normal(size=(2, SIZE))
    events = guess({"x": x, "y2": y.round(2), "label": pick(0, 1)})
    assert (events.required, events.numeric) == ({}, ("x", "y2"))


def test_it_asks_what_the_sample_cannot_settle(guess, tmp_path):
    assert guess(purchases(created_at=["01/02/2026"] * SIZE)).time == "created_at"
    assert "Set events.date_order" in guess.text
    (tmp_path / "latin").write_bytes("amount,country\n1.5,España\n2.5,DE".encode("cp1252"))
    guess(tmp_path / "latin")
    assert "country has text that is not UTF-8" in guess.text


def test_it_finds_values_in_lists_and_the_events_to_keep(guess, tmp_path):
    sample = (ROOT / "config" / "vendors" / "firebase.jsonl").read_bytes().splitlines(True)
    (tmp_path / "purchases").write_bytes(b"".join(sample[:5]))
    events = guess(tmp_path / "purchases")
    assert events.amount == "event_params[key=price].value.int_value"
    assert (events.amount_unit, events.only) == ("micros", {"event_name": ("in_app_purchase",)})


def test_a_sample_with_nothing_to_model_is_refused(guess, tmp_path):
    with pytest.raises(StreamGMMError, match="no field looks like an amount"):
        guess({"name": ["a", "b"]})
    (tmp_path / "torn").write_text('{"amount": 4')
    with pytest.raises(StreamGMMError, match="no whole event"):
        guess(tmp_path / "torn")
