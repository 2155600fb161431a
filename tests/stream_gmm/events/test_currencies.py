import numpy as np
import pytest

from stream_gmm.events.currencies import Currencies
from stream_gmm.events.rates import Rates
from stream_gmm.settings import Settings
from support.batches import make_events


def dollars(currencies, names, amount=1200):
    return currencies.convert(make_events(amount=[amount] * len(names), currency=names)).dollars


def unit(currencies):
    rates = Rates({})
    return currencies.unit(lambda keys: rates.table["rate"][rates.rows(keys)])


def test_yen_and_gems_are_not_mistaken_for_dollars():
    usd, yen, gems, _ = dollars(Currencies(Rates({})), ["USD", "JPY", "GEMS", "GEMS"])
    assert usd == 1200
    assert 5 < yen < 15
    assert np.isnan(gems)


def test_the_users_rates_come_first():
    settings = Settings(currencies={"rates": {"jpy": 0.5, "Gold": 0.25}})
    yen, gold = dollars(Currencies(Rates(settings.currencies.rates)), ["JPY", "GOLD"])
    assert yen == 600
    assert np.isnan(gold)


def test_money_is_shown_in_the_most_used_currency():
    currencies = Currencies(Rates({}))
    yen = dollars(currencies, ["USD", "JPY", "JPY"])[1]
    assert unit(currencies).name == "JPY"
    assert yen / unit(currencies).dollars == pytest.approx(1200, rel=1e-15)


def test_an_event_with_no_currency_is_in_the_one_that_most_use():
    mostly_yen = dollars(Currencies(Rates({})), ["JPY", "JPY", "USD", ""])
    assert mostly_yen[3] == mostly_yen[0]
    assert dollars(Currencies(Rates({})), ["", "", "JPY", ""])[3] == 1200


def test_the_default_currency_settles_it():
    currencies = Currencies(Rates({}, "JPY"))
    assert unit(currencies).name == "JPY"
    *_, unnamed, yen = dollars(currencies, ["USD", "USD", "", "JPY"])
    assert unnamed == yen


def test_worth_depends_on_neither_batches_nor_restarts():
    names = np.random.default_rng(0).choice(["", "JPY", "EUR", "GEMS"], 200).tolist()
    whole = dollars(Currencies(Rates({})), names)
    parts, model = [], Currencies(Rates({})).model()
    for start in range(0, 200, 7):
        currencies = Currencies(Rates({}))
        currencies.adopt(model)
        parts.append(dollars(currencies, names[start : start + 7]))
        model = currencies.model()
    np.testing.assert_array_equal(np.concatenate(parts), whole)


def test_workers_agree_on_the_unit_after_a_merge():
    small, large = Currencies(Rates({})), Currencies(Rates({}))
    dollars(small, ["EUR"] * 3)
    dollars(large, ["JPY"] * 30)
    small.merge(large.model(), 0.9)
    assert unit(small) == unit(large)


def test_a_new_currency_in_every_event_takes_bounded_memory_and_few_log_lines(caplog):
    currencies = Currencies(Rates({}))
    assert np.isnan(dollars(currencies, [f"C{i}" for i in range(5000)])).all()
    dollars(currencies, ["JPY"] * 2)
    assert unit(currencies).name == "JPY"
    assert len(currencies.model()["uses"]) < 1000
    assert len(caplog.records) <= 20
