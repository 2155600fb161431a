import argparse
import csv
import json
import tomllib

import numpy as np
import pytest

from stream_gmm.consumers.cli.commands import init
from stream_gmm.errors import SettingsError, StreamGMMError
from stream_gmm.settings import Settings
from stream_gmm.settings.loading import load_settings
from stream_gmm.simulation import Economy, Gameplay, Profile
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
        run.tables = tomllib.loads(run.text)
        run.open = [key for key, value in run.tables["events"].items() if value == ""]
        return None if run.open else Settings.model_validate(run.tables).events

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


def test_names_are_known_in_other_languages(guess):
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


DAYS = [f"2026-03-{1 + i * 28 // SIZE:02}" for i in range(SIZE)]
COUNTS = pick(1, 2, 5, seed=5)
PRICES = pick(1.5, 4.25, 20.0, seed=6)
TOTALS = [count * price for count, price in zip(COUNTS, PRICES, strict=True)]
OTHERS = pick(0.5, 3.75, 9.1, seed=7)


def without(columns, *names):
    return {name: values for name, values in columns.items() if name not in names}


def sales(**more):
    return without(purchases(**more), "price")


@pytest.mark.parametrize(
    ("decoys", "name"),
    [
        (["Discount Amount", "Shipping Price", "Tax Total"], "Total"),
        (["Multiplier", "Profit", "win_amount"], "Bet"),
        (["Amount Refunded", "Converted Amount", "Net"], "Amount"),
        (["Versandkosten", "Rabattbetrag"], "Gesamtbetrag"),
        (["退款金额", "手续费"], "订单金额"),
        (["payout.amount", "vat.amount"], "cart.total.amount"),
    ],
)
def test_a_fee_or_a_discount_is_not_the_amount(decoys, name, guess):
    assert guess(sales(**dict.fromkeys(decoys, OTHERS), **{name: TOTALS})).amount == name


@pytest.mark.parametrize(
    ("sample", "key", "candidates"),
    [
        (sales(Multiplier=OTHERS, Outlay=TOTALS), "amount", ["Outlay"]),
        (sales(Debit=OTHERS, Credit=TOTALS), "amount", ["Debit", "Credit"]),
        (sales(total_kills=COUNTS), "amount", ["total_kills"]),
        (sales(units=COUNTS), "amount", ["units"]),
        (purchases(amount=COUNTS), "amount", ["amount", "price"]),
        (without(purchases(SN=pick(*range(90))), "userId"), "player", ["SN"]),
        (purchases(customer_id=pick(*range(90), seed=9)), "player", ["userId", "customer_id"]),
        (purchases(userId=[""] * SIZE), "player", ['"userId" (empty)']),
        (without(purchases(alpha=DAYS, beta=DAYS[::-1]), "created_at"), "time", ["alpha", "beta"]),
        (purchases(status=pick("paid", "limbo")), "only", ["limbo"]),
        (purchases(price=pick(500, 2000), currency=["usd"] * SIZE), "amount_unit", ["minor"]),
    ],
)
def test_a_doubtful_key_is_left_open_with_its_candidates(sample, key, candidates, guess):
    guess(sample)
    assert guess.open == [key]
    (line,) = (line for line in guess.text.splitlines() if line.startswith(f"{key} ="))
    assert all(candidate in line for candidate in candidates)


def test_the_settings_are_refused_until_an_open_key_is_filled_in(guess, tmp_path, caplog):
    guess(sales(Debit=OTHERS, Credit=TOTALS))
    assert [it.setting for it in caplog.records if hasattr(it, "setting")] == ["events.amount"]
    (settings := tmp_path / "settings.toml").write_text(guess.text)
    with pytest.raises(SettingsError, match=r"events\.amount: it is empty"):
        load_settings(settings)
    settings.write_text(guess.text.replace('amount = ""', 'amount = "Debit"'))
    assert load_settings(settings).events.amount == "Debit"


def test_a_place_or_an_order_number_is_not_the_player(guess):
    towns = [f"town{it}" for it in pick(*range(60))]
    columns = {"City of Buyer": towns, "Order Number": [i // 2 for i in range(SIZE)]}
    assert guess(without(purchases(**columns), "userId")).player is False
    assert "no field names a player" in guess.text


@pytest.mark.parametrize(
    ("columns", "amount", "per_unit"),
    [
        ({"UnitPrice": PRICES}, "UnitPrice", True),
        ({"Price": PRICES}, "Price", True),
        ({"Price": TOTALS}, "Price", False),
        ({"Price": PRICES, "Total": TOTALS}, "Total", False),
        ({"Price": PRICES, "Order Total": [7.5] * SIZE, "Order ID": [1] * SIZE}, "Price", True),
    ],
)
def test_it_tells_the_price_of_one_from_the_price_of_all(columns, amount, per_unit, guess):
    events = guess(sales(Qty=COUNTS, **columns))
    assert (events.amount, events.quantity, events.amount_per_unit) == (amount, "Qty", per_unit)


def test_it_finds_the_item_the_counterparty_and_the_links(guess):
    events = guess(
        purchases(
            sku=pick(*"abcdefg"),
            to_user=[f"u{it}" for it in pick(*range(80), seed=2)],
            deviceId=pick(*range(70), seed=3),
            ip_address=pick(*range(70), seed=4),
            device=pick("phone", "tablet", "desktop"),
        )
    )
    assert (events.item, events.counterparty) == ("sku", "to_user")
    assert (events.links, events.categorical) == (("deviceId", "ip_address"), ("device",))


def test_a_date_is_joined_to_its_time_of_day(guess):
    clock = [f"{i % 24}:{i % 60:02}" for i in range(SIZE)]
    columns = {"Ship Date": DAYS, "Date": DAYS, "Time": clock}
    assert guess(without(purchases(**columns), "created_at")).time == ("Date", "Time")


def test_it_filters_on_a_status_and_never_on_another_field(guess):
    states = pick("Paid", "Failed", "Refunded", "Partially refunded")
    assert guess(purchases(Status=states)).only == {"Status": ("paid", "partially refunded")}
    products = pick("hat", "coat", "free sample")
    prices = ["" if product == "free sample" else 4.99 for product in products]
    events = guess(purchases(product=products, price=prices, state=pick("Ohio", "Utah")))
    assert (events.only, events.exclude) == ({}, {})


def test_it_lists_each_type_with_its_role(guess):
    events = guess(
        purchases(type=pick("iap", "Erstattung", "x7"), payment_type=pick("card", "cash"))
    )
    assert (events.type, events.roles) == ("type", {"iap": "payment", "erstattung": "reversal"})
    assert '# "x7" = ""' in guess.text


def test_a_refund_with_its_own_row_is_a_reversal_and_is_not_skipped(guess):
    events = guess(purchases(financial_status=pick("Charged", "Refund")))
    assert (events.roles, events.only) == ({"charged": "payment", "refund": "reversal"}, {})


def test_the_currency_is_the_amounts_own(guess):
    columns = {"Merchant Currency": ["EUR"] * SIZE, "Buyer Currency": pick("USD", "JPY")}
    events = guess(sales(**columns, **{"Amount (Buyer Currency)": PRICES}))
    assert events.currency == "Buyer Currency"
    assert guess(sales(**columns, **{"Total (£)": PRICES})).currency is False
    assert guess.tables["currencies"] == {"default": "GBP"}


@pytest.mark.filterwarnings("error")
def test_one_row_is_enough(guess):
    sample = {"customer": ["c1"], "created": ["2026-03-01"], "amount": [15.5], "month": [12]}
    assert guess(sample).amount == "amount"


def test_the_simulators_events_get_the_default_fields(guess, tmp_path):
    economy = Economy(players=500, days=10, profile=Profile(gameplay=Gameplay()))
    (log := tmp_path / "log").write_bytes(b"".join(economy.json_lines()))
    assert set(guess(log).named()) >= set(Settings().events.named())


@pytest.mark.parametrize("indent", [None, 2])
def test_it_finds_events_in_a_list_inside_an_object(indent, guess, tmp_path):
    columns = purchases(name=pick("hat", "coat", "cape"))
    events = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    (log := tmp_path / "log").write_text(json.dumps({"page": 1, "data": events}, indent=indent))
    found = guess(log)
    assert (found.each, found.player, found.amount) == ("data", "userId", "price")
    assert f"{SIZE} events" in guess.text


ENTRIES = {
    "DailyLogin": (100, "Crowns"),
    "VendorBuy": (-25, "Crowns"),
    "TradeOut": (-300, "Crowns"),
    "TradeIn": (300, "Crowns"),
    "StorePurchase": (4.99, "EUR"),
}


def ledger(*names):
    """A game's ledger with signed amounts: player, type, amount, currency and counterparty."""
    types, players, others = pick(*ENTRIES), *(pick(*range(90_000, 90_060), seed=n) for n in (1, 2))
    partners = [other if "Trade" in it else "" for it, other in zip(types, others, strict=True)]
    amounts, currencies = zip(*(ENTRIES[it] for it in types), strict=True)
    columns = players, types, amounts, currencies, partners
    return dict(zip(names, columns, strict=True)) | {"Booked At": DAYS}


@pytest.mark.parametrize(
    "names",
    [
        ("Account", "Action", "Delta", "Wallet", "Other Account"),
        ("character_id", "reason", "amount_change", "currency_type", "related_character_id"),
        ("uid.$numberLong", "txType", "money.value.$numberDecimal", "money.code", "x9"),
    ],
)
def test_it_reads_a_games_ledger_and_takes_roles_from_signs_and_partners(names, guess):
    events = guess(ledger(*names))
    assert (events.player, events.type, events.amount, events.currency) == names[:4]
    assert events.counterparty == names[4]
    roles = ["source", "sink", "sent", "received", "payment"]
    assert events.roles == dict(zip(map(str.lower, ENTRIES), roles, strict=True))


def test_purchases_that_a_wallet_shows_as_negative_are_not_refunds(guess):
    types = pick("deposit", "purchase")
    events = guess(purchases(type=types, price=[4.5 if it == "deposit" else -1.5 for it in types]))
    assert events.roles == {"deposit": "payment", "purchase": "sink"}


def test_real_and_virtual_money_in_two_columns_are_one_amount(guess):
    names = pick("gold", "gems", "")
    real, virtual = [0 if it else 4.99 for it in names], [50 if it else "" for it in names]
    events = guess(sales(revenue_usd=real, virtual_amount=virtual, virtual_currency=names))
    assert (events.amount, events.currency) == ("virtual_amount | revenue_usd", "virtual_currency")
    assert guess.tables["currencies"] == {"default": "USD"}
    assert f"{SIZE} events" in guess.text


def test_the_only_field_that_is_named_as_money_is_the_amount(guess):
    assert guess(sales(gold=pick(199, 499))).amount == "gold"
    assert guess.tables["currencies"] == {"default": "GOLD"}


def test_it_offers_two_columns_together_if_each_row_fills_one(guess):
    credit = pick(5.5, "")
    guess(sales(Credit=credit, Debit=["" if it else 2.5 for it in credit]))
    assert '"Credit | Debit" reads both' in guess.text


def test_it_says_why_its_settings_reject_much_of_the_sample(guess):
    guess(purchases(price=pick(4.99, "")))
    assert "many records are rejected, the first because price is missing" in guess.text


def test_a_field_of_any_name_is_the_type_if_its_values_have_several_roles(guess):
    assert guess(purchases(what=pick("purchase", "reward", "refund", "x7"))).type == "what"
    assert guess(purchases(via=pick("apple_pay", "google_pay"))).type is False
