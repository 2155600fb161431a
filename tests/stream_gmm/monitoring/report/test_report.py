import pickle
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest

from stream_gmm.consumers.loop import pump
from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded, EventBatch
from stream_gmm.incidents.incident import urgency
from stream_gmm.monitoring.backtest import Backtest
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.monitoring.report import Report, render
from stream_gmm.segments.descriptions import Segment
from stream_gmm.settings import Settings
from stream_gmm.simulation import Economy
from support.batches import START, cut, judge, make_events
from support.console import make_incident

DAY = 86400
YEAR_2099 = 4_070_908_800


def page_of(batches, *, end=True, live=False, sinks=(), **sections):
    settings = Settings(**sections)
    engine, report = Engine(settings), Report(settings, live=live)
    pump([*map(Decoded, batches), *[None] * end], engine, [report, *sinks])
    return report.freeze(engine.status())


def section(page, name):
    """The words in one part of the page, tick labels among them; empty if it is not there."""
    found = re.search(
        rf'<(\w+) id="{name}".*?>(.*?)</\1>', render(page, show_players=True), re.DOTALL
    )
    return " ".join(re.sub("<.*?>", " ", found[2]).split()) if found else ""


def amounts(size):
    return np.random.default_rng(0).lognormal(2, 1, size)


@pytest.fixture(scope="module")
def economy():
    batches = Economy(players=2000, days=8, abuse=0.03).batches()
    return EventBatch.join([decoded.events for decoded, _ in batches])


def test_the_charts_count_every_event_and_every_flag(economy):
    page = page_of(cut(economy, [1, 500, 3000]))
    events, flagged, _ = page.buckets.for_display().sums.sum(axis=1)
    assert events == page.amounts.sum() == len(economy)
    assert flagged == page.tally.flagged > 0


@pytest.mark.parametrize("live", [False, True])
def test_the_worst_incidents_are_listed_and_the_others_are_counted(economy, live):
    last = {}
    sinks = [lambda outcome: last.update((each.incident_id, each) for each in outcome.incidents)]
    batches = cut(economy, range(100, len(economy), 2111))
    page = page_of(batches, live=live, sinks=sinks, detection={"alert_rate": 0.02})
    incidents = [each for each in last.values() if not each.merged_into]
    worst = sorted(incidents, key=urgency, reverse=True)[:10]
    assert [each.incident for each in page.incidents.worst] == worst

    shown = section(page, "incidents")
    listed = sum(each.incident_id in shown for each in incidents)
    assert (listed > 10 + len(page.incidents.collective)) == live
    assert f"{len(incidents) - listed:,} of the {len(incidents):,} incidents are not" in shown


def test_an_exploit_in_a_games_own_money_is_listed_beside_any_number_of_costlier_players():
    report, exploit = Report(Settings()), make_incident("exploit", kind="economy", dollars=0)
    for change in (exploit, *(make_incident(str(n)) for n in range(300))):
        report(Outcome(None, 0, [], 0, [change]))
    listing = report.freeze(Engine(Settings()).status()).incidents
    assert (listing.total, [each.incident for each in listing.collective]) == (301, [exploit])


def test_every_weighty_reason_is_a_sentence_and_every_time_has_its_zone(economy):
    page = page_of([economy])
    shown = unescape(section(page, "incidents"))
    explained = [alert for each, alert, _ in page.incidents.worst if each.kind == "player"]
    assert any(len(alert.reasons) > 1 for alert in explained)
    assert all(r.text in shown for alert in explained for r in alert.reasons if r.share >= 0.05)
    assert len(re.findall(r"2026, \d\d:\d\d UTC", shown)) == 10


def test_without_players_a_row_still_has_its_incidents_id(economy):
    page = page_of([economy])
    html = render(page)
    for incident, *_ in page.incidents.worst:
        assert incident.incident_id in html
        assert not any(each in html for each in incident.player_ids)
        assert not any(each.value in html for each in incident.shared)


def test_flagged_money_is_shown_in_and_out_apart_and_a_games_own_is_left_out():
    types = ["purchase", "refund", "purchase"]
    events = make_events(amount=[700, 200, 9999], type=types, currency=["USD", "USD", "GOLD"])
    engine, report = Engine(Settings()), Report(Settings())
    [judged] = judge(engine, [events])
    flagged = replace(judged, flagged=np.ones(3, bool), alerts="abc", incidents=np.arange(3))
    report(Outcome(Decoded(events), 0, [flagged], 0))
    assert "in 700 USD and 200 USD out" in section(report.freeze(engine.status()), "headlines")


def test_a_frozen_page_stays_as_it_was_while_the_stream_goes_on(economy):
    engine, backtest = Engine(Settings()), Backtest()
    report = Report(Settings(), backtest)
    first, second = (Decoded(part, labels=part.amount > 99) for part in cut(economy, [3000]))
    pump([first], engine, [backtest, report])
    page = report.freeze(engine.status())
    before = render(page, show_players=True)
    pump([second], engine, [backtest, report])
    assert render(page, show_players=True) == before


def test_neither_the_sink_nor_the_page_grows_with_the_log():
    settings = Settings(detection={"alert_rate": 0.1})
    engine, report, sizes = Engine(settings), Report(settings), []
    for rows in np.split(np.arange(100_000), [10_000]):
        events = make_events(first_row=rows[0], time=START + 600 * rows, amount=amounts(len(rows)))
        pump([Decoded(events)], engine, [report])
        sizes.append([len(pickle.dumps(report)), len(render(report.freeze(engine.status())))])
    assert (np.divide(sizes[1], sizes[0]) < 1.3).all()


@pytest.mark.parametrize("stray", [0, YEAR_2099])
def test_a_stray_date_changes_neither_the_axis_nor_the_detail(stray):
    times = START + 10.0 * np.arange(2000)
    times[700] = stray
    flags = section(page_of([make_events(time=times, amount=amounts(2000))]), "flags")
    assert "per 5 minutes" in flags
    assert "1 Mar 02:00 04:00" in flags
    assert "far from the rest are not drawn: 1." in flags


def test_a_log_of_dates_has_a_bar_a_day():
    page = page_of([make_events(time=START + np.arange(300) // 30 * DAY)])
    assert "Events per day" in section(page, "events")


def test_amounts_are_shown_in_the_currency_that_most_events_use():
    page = page_of([make_events(amount=np.tile([160, 800, 12_000], 50), currency="JPY")])
    assert re.search("Amounts in JPY .* 1k .*10k", section(page, "amounts"))


def test_negative_amounts_mirror_the_axis_around_zero():
    page = page_of([make_events(amount=np.tile([-120, -8, 0, 8, 120], 50))])
    assert "-100 -30 -10 0 10 30 100" in section(page, "amounts")


@pytest.mark.parametrize("amount", [0, -5, 1e-9, 1e15])
def test_a_log_of_one_odd_event_has_a_page(amount):
    page = page_of([make_events(1, amount=amount)])
    assert "100%" in section(page, "amounts")
    assert "1 read: 1 judged" in section(page, "records")


@pytest.mark.parametrize("size", [0, 250])
def test_the_warm_up_shows_its_progress_and_no_charts(size):
    page = page_of([make_events(size)], end=False, detection={"warmup_events": 1000})
    assert f"Warming up: {size // 10}%" in section(page, "warm-up")
    assert ("250 waiting" in section(page, "records")) == bool(size)
    assert "<svg" not in render(page)


def test_a_table_of_numbers_is_charted_by_row_with_no_word_of_money_or_players():
    numbers = np.random.default_rng(0).normal(size=(3000, 2))
    numbers[2000] = 50
    table = make_events(numeric=numbers, player="", time=np.nan, amount=np.nan, categorical=[])
    absent = dict.fromkeys(["player", "time", "amount"], False)
    page = page_of([table], events={**absent, "numeric": ["x", "y"], "categorical": []})
    assert "per 50 events" in section(page, "flags")
    assert "record 2000" in section(page, "incidents")
    assert not re.search("Money|Players|Amounts|UTC|nan", render(page, show_players=True))


def with_segments(*segments):
    page = page_of([make_events(20)])
    return replace(page, status=replace(page.status, segments=segments))


WHALES = Segment(0, "Whales: rich", players=1234, spend=90_120, typical={}, churn_rate=None)


def test_churn_is_shown_only_once_it_is_known():
    page = with_segments(WHALES)
    assert "not known yet" in section(page, "headlines")
    assert "Whales #0 rich 1,234 90,120 not known yet" in section(page, "segments")


def test_segments_have_their_revenue_at_risk_and_headline_churn_counts_active_players_only():
    active = replace(
        WHALES, churn_rate=0.1, revenue_at_risk=8000, active_players=1230, leaving_players=123
    )
    page = with_segments(active, replace(WHALES, id=1, players=9000, churn_rate=0.99))
    assert "10% of the active ones likely to churn" in section(page, "headlines")
    assert "1,234 90,120 8,000 10%" in section(page, "segments")


def test_sampled_figures_are_not_printed_as_exact():
    page = with_segments(replace(WHALES, estimated=True))
    assert "about 1.23k about 90.1k" in section(page, "segments")


@pytest.mark.parametrize("seed", range(10))
def test_times_and_amounts_of_any_scale_give_finite_charts_with_labelled_axes(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([2, 30, 6000])
    times = rng.choice([0, START]) + rng.random(size) * 10 ** rng.uniform(-1, 11)
    sizes = rng.lognormal(rng.uniform(-3, 10), rng.choice([0, 1, 4]), size)
    page = page_of([make_events(time=times, amount=sizes * rng.choice([-1, 0, 1, 1], size))])
    charts = re.findall("<svg.*?</svg>", render(page))
    assert len(charts) == 4
    assert page.buckets.sums[0].sum() == size
    for chart in charts:
        assert not re.search("nan|inf|None", chart)
        assert 1 <= re.search('"axis x"(.*)"axis y"', chart)[1].count("<text") <= 10
