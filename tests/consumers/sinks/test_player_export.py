import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from stream_gmm.columns.texts import Texts
from stream_gmm.consumers.sinks import player_export
from stream_gmm.consumers.sinks.player_export import most_at_risk, write_players
from stream_gmm.engine import Engine
from stream_gmm.events.batch import EventBatch
from stream_gmm.settings import Settings
from support.batches import judge, make_events
from support.spenders import between, purchases


def export(*batches):
    judge(engine := Engine(Settings()), batches)
    write_players(engine, file := io.StringIO(newline=""))
    return list(csv.DictReader(io.StringIO(file.getvalue(), newline="")))


def test_ids_stay_text_and_keep_to_their_cells():
    ids = ["=HYPERLINK(1)", "+1", "@me", "-2+3", "a,=b", "c;=d", 'say "hi"', "two\nlines", "日本"]
    rows = export(make_events(player=ids, currency="=cmd"))
    assert [row["player_id"] for row in rows] == [f"'{each}" for each in ids[:4]] + ids[4:]
    assert rows[0]["currency"] == "'=cmd"


def test_churn_is_left_empty_with_the_reason_until_it_is_known(caplog):
    rows = export(between(purchases(), 0, 20))
    assert {(row["churn_probability"], row["revenue_at_risk"]) for row in rows} == {("", "")}
    assert all(row["segment"].isdigit() and row["segment_name"] for row in rows)
    assert any("one horizon" in getattr(record, "cause", "") for record in caplog.records)


@pytest.mark.parametrize(
    ("currency", "amounts", "spend"),
    [("USD", [0.1, 0.2], "0.3"), ("JPY", [1200, 12_345_678], "12346878"), ("EUR", [5, -5], "0")],
)
def test_spend_is_in_the_streams_currency_without_rounding_noise(currency, amounts, spend):
    [row] = export(make_events(player="p", amount=amounts, currency=currency))
    assert (row["transactions"], row["spend"], row["currency"]) == ("2", spend, currency)


def test_the_players_most_at_risk_are_those_of_a_full_ranking(monkeypatch):
    monkeypatch.setattr(player_export, "_AT_ONCE", 20)
    judge(engine := Engine(Settings()), [between(purchases(), 0, 80)])
    risks = engine.segments.outlook(np.arange(engine.players)).revenue_at_risk
    for count in (1, 30, 10_000):
        expected = np.sort(risks)[::-1][:count]
        np.testing.assert_allclose(risks[most_at_risk(engine, count)], expected)


def test_players_who_never_paid_are_not_called_spenders():
    log = between(purchases(), 0, 80)
    free = replace(log, player=Texts.of([f"free {each}" for each in log.player]))
    free = replace(free, type=Texts.of(["reward"] * len(log)))
    both = EventBatch.join([replace(log, amount=log.amount / 10), free])
    rows = export(both.take(np.argsort(both.time)))
    for name in {row["segment_name"] for row in rows}:
        paid = [float(row["paid"]) > 0 for row in rows if row["segment_name"] == name]
        assert ("spenders" in name) == (np.mean(paid) >= 0.5)


def test_an_engine_with_no_events_exports_no_players():
    assert export() == []
