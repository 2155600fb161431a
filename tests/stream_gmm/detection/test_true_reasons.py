"""Each claim of each reason is checked against the raw events, by code that shares none with it."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.events.batch import EventBatch
from stream_gmm.events.exchange_rates import UNITS_PER_DOLLAR
from stream_gmm.events.roles import Role
from stream_gmm.simulation import Economy, Profile
from support.batches import alerts, judge

NUMBER = r"-?[\d,.e+-]*\d"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
BACK = [Role.REVERSAL, Role.PAYOUT]


@cache
def played(seed):
    profile = Profile.draw(seed, gameplay=True)
    economy = Economy(seed=seed, players=250, days=14, abuse=0.05, campaigns=3, profile=profile)
    batches = [each.decoded(quantities=True).events for each in economy.deliveries()]
    verdicts = judge(Engine(Settings(detection={"alert_rate": 0.01})), batches)
    events = EventBatch.join([each.events for each in verdicts])
    texts = {name: list(getattr(events, name)) for name in ("player", "type", "currency", "item")}
    fields = ("counterparty_id", "country", "platform", "device_id", "card_id")
    columns = map(list, (events.counterparty, *events.categorical, *events.links))
    log = pd.DataFrame(texts | dict(zip(fields, columns, strict=True)))
    log = log.assign(time=events.time, amount=events.amount, role=events.role)
    units = log.currency.map(UNITS_PER_DOLLAR)
    log["money"], log["units"] = log.currency.where(units.isna(), "real"), units.fillna(1)
    log["size"], log["negative"] = log.amount.abs() / log.units, log.amount < 0
    log["each"] = log.amount.abs() / np.where(events.quantity > 0, events.quantity, 1)
    log["flagged"] = np.concatenate([each.flagged for each in verdicts])
    return log, alerts(verdicts)


def number(text):
    return float(text.replace(",", ""))


def span(text):
    """The most seconds that a sentence allows."""
    if found := re.search(r"within ([\d,]+) (second|minute|hour|day)", text):
        return number(found[1]) * SECONDS[found[2]] + 0.01
    assert "with one timestamp" in text
    return 0


def occurred(value, values):
    return np.isclose(values, value, rtol=1e-4, atol=0.006).any()


class Claims:
    """One method for each kind of sentence. `past` ends with the event itself."""

    def __init__(self, log, row):
        past, warm_up = log.iloc[: row + 1], Settings().detection.warmup_events
        self.past, self.event = past, past.iloc[-1]
        self.others = log.iloc[: max(row, warm_up)]
        """What everyone's figures come from. The warm-up is fitted whole before it is judged."""
        self.own = past[past.player == self.event.player]

    def same(self, events, *columns):
        return events[(events[list(columns)] == self.event[list(columns)]).all(axis=1)]

    def flow(self, events):
        return self.same(events, "type", "money", "negative")

    def last(self, count, text):
        events = self.flow(self.own).tail(int(count))
        assert len(events) == count and np.ptp(events.time) <= span(text)
        return events

    def usual(self, text):
        who, figure = re.search(
            rf"(this player|players) usually .* about ({NUMBER})", text
        ).groups()
        earlier = self.flow(self.own[:-1] if who == "this player" else self.others)
        assert occurred(number(figure), earlier["size"] * self.event.units)

    def amount(self, reason):
        stated = re.match(rf"Amount of ({NUMBER})", reason.text)[1]
        assert occurred(number(stated), [self.event.amount])
        if "in the gap between" in reason.text:
            low, high = re.search(rf"expected ({NUMBER}) .*and ({NUMBER})", reason.text).groups()
            assert 0.99 * number(low) <= abs(self.event.amount) <= 1.01 * number(high)
        else:
            self.usual(reason.text)

    def price(self, reason):
        assert f'"{self.event["item"]}"' in reason.text
        assert occurred(reason.actual, [self.event.each])
        assert occurred(reason.typical, self.same(self.others, "item", "type", "currency").each)

    def recent_spend(self, reason):
        events = self.last(number(reason.text.split()[0]), reason.text)
        total = number(re.search(rf"for ({NUMBER})", reason.text)[1])
        assert occurred(total, [events["size"].sum() * self.event.units])
        self.usual(reason.text)

    def pace(self, reason):
        self.last(number(reason.text.split()[0]), reason.text)

    def repeats(self, reason):
        events = self.flow(self.own).tail(int(reason.actual))
        assert len(events) == reason.actual and set(events["item"]) == {self.event["item"]}

    def type(self, reason):
        assert len(self.flow(self.past)) == (2 if "second" in reason.text else 1)

    def turnaround(self, reason):
        came = number(re.search(rf"at least ({NUMBER})", reason.text)[1])
        recent = self.same(self.own, "money")
        recent = recent[(recent.time - self.event.time).abs() <= span(reason.text)]
        inflow = recent[recent.role.isin([Role.PAYMENT, Role.RECEIVED])]["size"].sum()
        assert inflow * self.event.units >= came * 0.9999 - 0.01
        assert self.event.role in (*BACK, Role.SENT)

    def money_out(self, reason):
        assert self.own.role.isin(BACK).sum() >= reason.actual >= 1

    def regularity(self, reason):
        gaps = self.flow(self.own).time.diff().abs().dropna()
        gaps = gaps[gaps > 0].tail(int(reason.actual) - 1).to_numpy()
        assert len(gaps) == reason.actual - 1
        assert np.mean(np.abs(np.diff(gaps)) / (gaps[1:] + gaps[:-1])) < 0.2

    def hours_active(self, reason):
        times = np.sort(self.own.time)
        since = times[np.append(0, np.flatnonzero(np.diff(times) >= 3 * 3600) + 1)[-1]]
        assert times[-1] - since >= reason.actual * 3600 - 1

    def partner(self, reason):
        assert self.past[self.past.player == reason.actual].flagged.any()

    def earlier_events(self, reason):
        assert len(self.own) > 1

    def new_value(self, reason):
        first = self.own[self.own[reason.feature] == reason.actual].iloc[0]
        assert self.event[reason.feature] == reason.actual
        assert abs(self.event.time - first.time) <= 2 * 3600
        assert reason.typical in (None, *self.own[reason.feature])

    def link(self, reason):
        field = reason.feature.removeprefix("accounts_per_").removesuffix("_per_account")
        shared = reason.feature.startswith("accounts")
        events = self.same(self.past, field) if shared else self.own[self.own[field] != ""]
        firsts = events.drop_duplicates("player" if shared else field)
        assert len(firsts) == reason.actual and np.ptp(firsts.time) <= span(reason.text)

    def check(self, reason):
        if reason.feature in ("country", "platform", "device_id", "card_id"):
            return self.new_value(reason)
        return getattr(self, "link" if "_per_" in reason.feature else reason.feature)(reason)


@pytest.mark.parametrize("seed", [31, 32])
def test_every_claim_holds_against_the_raw_events(seed):
    (log, found), checked = played(seed), Counter()
    for place in np.random.default_rng(seed).permutation(len(found)):
        reasons = [each for each in found[place].reasons if checked[each.feature] < 25]
        claims = reasons and Claims(log, found[place].offset)
        for reason in reasons:
            try:
                claims.check(reason)
            except AssertionError as error:
                raise AssertionError(f"{found[place].offset}: {reason.text}") from error
            checked[reason.feature] += 1
    assert len(checked) >= 15


def test_alerts_hold_the_item_the_counterparty_the_links_and_the_expected_mixture():
    log, found = played(31)
    for alert in found[::20]:
        event = log.iloc[alert.offset]
        assert (alert.item or "", alert.counterparty or "") == (
            event["item"],
            event.counterparty_id,
        )
        assert alert.links == {key: event[key] for key in ("device_id", "card_id") if event[key]}
        assert sum(each.weight for each in alert.expected) == pytest.approx(1, abs=0.002)
