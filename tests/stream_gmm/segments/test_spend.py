import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.events.durations import DAY
from support.batches import START, cut, judge, make_events


def events_of(*rows):
    player, kind, amount, currency = zip(*rows, strict=True)
    times = START + DAY * np.arange(len(rows))
    return make_events(player=player, type=kind, amount=amount, currency=currency, time=times)


def run(*rows, **settings):
    engine = Engine(Settings(**settings))
    judge(engine, [events_of(*rows)])
    return engine


def money(engine):
    """The unit, and by player what was paid and what was returned."""
    seen, unit = engine.segments.outlook(np.arange(engine.players)), engine.unit
    totals = (np.array([seen.paid, seen.returned]).T / unit.dollars).round(6).tolist()
    return unit.name, dict(zip(seen.ids.tolist(), map(tuple, totals), strict=True))


def test_each_type_does_what_its_role_says_and_a_doubtful_one_is_named(caplog):
    after = ["voided_purchase", "dispute", "refund_declined", "cancellation_fee", "mystery"]
    engine = run(*[(kind, each, 100, "USD") for kind in after for each in ("purchase", kind)])
    assert list(money(engine)[1].values()) == [(100, 100), (100, 100), (100, 0), (200, 0), (100, 0)]
    assert engine.status().unsure_types == {"mystery": 1}
    assert [record.type for record in caplog.records] == ["mystery"]


@pytest.mark.parametrize("rates", [{}, {"GOLD": 0.5}])
@pytest.mark.parametrize("real", ["EUR", "SYP", "BTC"])
def test_a_games_currency_is_never_spend_beside_real_money(rates, real):
    gold = [("mule", "purchase", 9000, "GOLD"), ("payer", "purchase", 50, "GOLD")] * 3
    engine = run(*gold, ("payer", "iap", 5, real), *gold, currencies={"rates": rates})
    assert money(engine) == (real, {"mule": (0, 0), "payer": (5, 0)})
    assert sum(segment.spend for segment in engine.status().segments) == pytest.approx(5)


def test_with_no_real_money_spend_is_in_the_games_own_unit():
    rows = [("a", "reward", 500, "XP"), ("a", "purchase", -70, "GOLD"), ("a", "craft", 30, "GOLD")]
    rows += [("a", "refund", 20, "GOLD"), ("a", "purchase", 3, "GEMS")]
    assert money(run(*rows)) == ("GOLD", {"a": (100, 20)})
    priced = run(*rows, currencies={"rates": {"GOLD": 0.001, "GEMS": 0.01}})
    assert money(priced) == ("GOLD", {"a": (130, 20)})


@pytest.mark.parametrize("kind", ["", "bet", "order", "mystery"])
def test_a_stream_of_one_type_has_spend(kind):
    assert money(run(("a", kind, 3, ""), ("a", kind, 4, ""))) == ("", {"a": (7, 0)})


def test_stakes_are_spend_only_until_the_stream_shows_payments():
    rows = [("a", "bet", 5, "USD"), ("a", "win", 9, "USD"), ("b", "bet", 5, "USD")]
    assert money(run(*rows))[1] == {"a": (5, 0), "b": (5, 0)}
    rows += [("b", "deposit", 20, "USD"), ("b", "bet", 5, "USD"), ("b", "withdrawal", 8, "USD")]
    assert money(run(*rows))[1] == {"a": (0, 0), "b": (20, 8)}


def test_several_doubtful_types_are_no_spend_and_are_named_within_bounds(caplog):
    engine = run(*[("a", f"kind {number}", 3, "") for number in range(50)])
    assert money(engine)[1] == {"a": (0, 0)}
    assert engine.status().unsure_types["(others)"] == 30
    assert len(caplog.records) == 20


def test_a_real_currency_with_no_rate_is_named_until_it_has_one():
    rows = ("a", "iap", 2, "USD"), ("a", "iap", 0.001, "BTC")
    assert money(engine := run(*rows)) == ("USD", {"a": (2, 0)})
    assert engine.status().unrated_currencies == ("BTC",)
    assert money(run(*rows, currencies={"rates": {"BTC": 50_000}})) == ("USD", {"a": (52, 0)})


def test_a_refund_that_opens_the_stream_counts():
    assert money(run(("a", "refund", 4, "USD"), ("a", "iap", 9, "USD")))[1] == {"a": (9, 4)}


def test_a_thiefs_purchase_can_be_taken_out_of_spend_and_put_back():
    engine = Engine(Settings())
    [verdicts] = judge(engine, [events_of(("a", "iap", 9, "EUR"), ("a", "iap", 500, "USD"))])
    before, theft = money(engine), verdicts.events.take(slice(1, 2))
    engine.segments.retract(theft)
    assert money(engine) == ("EUR", {"a": (9, 0)})
    assert engine.status().segments[0].spend == pytest.approx(9, abs=1e-3)
    engine.segments.retract(theft, undo=True)
    assert money(engine) == before


@pytest.mark.parametrize("verdict_first", [True, False])
def test_a_theft_that_is_both_marked_and_charged_back_is_taken_off_once(verdict_first):
    rows = [("iap", 7.96), ("iap", 20), ("refund", 20), ("iap", 50_000), ("chargeback", 50_000)]
    engine = Engine(Settings())
    events = events_of(*[("a", *row, "USD") for row in rows])
    [verdicts] = judge(engine, [events.take(slice(4))])
    theft = verdicts.events.take(slice(3, 4))
    if verdict_first:
        engine.segments.retract(theft)
        assert money(engine)[1] == {"a": (27.96, 20)}
    engine.process(events.take(slice(4, 5)))
    if not verdict_first:
        engine.segments.retract(theft)
    for _ in ("as marked", "once the mark is withdrawn"):
        assert money(engine)[1] == {"a": (50_027.96, 50_020)}
        assert engine.status().segments[0].spend == pytest.approx(7.96, abs=1e-9)
        engine.segments.retract(theft, undo=True)


@pytest.mark.parametrize("seed", range(3))
def test_spend_depends_on_neither_batches_nor_restarts(seed):
    rng, settings = np.random.default_rng(seed), Settings(detection={"warmup_events": 10})
    kinds, currencies = ["bet", "refund", "mystery", "iap"], ["GOLD", "BTC", "EUR", "JPY"]
    rows = [
        (
            rng.integers(9),
            rng.choice(kinds[: 1 + i // 30]),
            i,
            rng.choice(currencies[: 1 + i // 20]),
        )
        for i in range(150)
    ]
    whole, parts = Engine(settings), Engine(settings)
    judge(whole, [events_of(*rows)])
    for batch in cut(events_of(*rows), rng.integers(0, 150, 8)):
        parts.process(batch)
        state, parts = parts.state(), Engine(settings)
        parts.restore(state)
    assert parts.status().segments == whole.status().segments
    assert money(parts) == money(whole)
