import csv
import json

import numpy as np
import pytest

from stream_gmm import Engine, Settings
from stream_gmm.consumers.logs.feedback import FeedbackSchedule
from stream_gmm.consumers.loop import pump
from stream_gmm.events.batch import Decoded
from support.batches import START, column, cut, make_events
from support.command import stream_gmm

DAY = 86_400


def stolen_card(size=6000, seed=0):
    """From day 10, all payments with one card are abuse, though nothing else tells them apart."""
    rng = np.random.default_rng(seed)
    time, card = START + np.sort(rng.uniform(0, 30 * DAY, size)), rng.integers(300, size=size)
    events = make_events(
        player=rng.integers(500, size=size),
        time=time,
        amount=rng.lognormal(2, 0.5, size).round(2),
        links=["", card],
    )
    return events, (card == 7) & (time > START + 10 * DAY)


def scores(events, labels, delay, edges=()):
    settings, outcomes = Settings(), []
    engine = Engine(settings)
    batches = [Decoded(each, labels=labels[each.row]) for each in cut(events, edges)]
    schedule = FeedbackSchedule(engine, settings.events, [], delay)
    pump(schedule.follow(batches), engine, [outcomes.append])
    return column([each for outcome in outcomes for each in outcome.verdicts], "score")


@pytest.mark.parametrize("days", [0, 3])
def test_no_label_acts_before_its_time(days):
    events, labels = stolen_card()
    events.time[np.flatnonzero(labels)[0] + 5] += 400 * DAY
    blind, told = scores(events, labels, None), scores(events, labels, days * DAY)
    first = np.flatnonzero(labels)[0]
    known = max(np.searchsorted(np.sort(events.time), events.time[first] + days * DAY), first + 1)
    assert (told[:known] == blind[:known]).all()
    assert (told[labels][-3:] > blind[labels][-3:] + 5).all()


def test_feedback_does_not_depend_on_how_the_log_is_cut():
    events, labels = stolen_card()
    edges = np.random.default_rng(1).integers(len(events), size=40)
    assert (scores(events, labels, DAY, edges) == scores(events, labels, DAY)).all()


def test_replay_takes_labels_late_and_verdicts_from_a_file(tmp_path):
    events, labels = stolen_card()
    columns = events.player, events.time, events.amount, events.links[1], labels.astype(int)
    with (log := tmp_path / "log.csv").open("w") as file:
        header = ["player_id", "timestamp", "amount", "card_id", "fraud"]
        csv.writer(file).writerows([header, *zip(*columns, strict=True)])

    def recall(*options):
        summary = stream_gmm("replay", log, "--label", "fraud", "--json", *options).stdout
        assert json.loads(summary)["judged"] == len(events)
        return json.loads(summary)["backtest"]["recall"]

    verdict = {"player_id": "x", "verdict": "abuse", "links": {"card_id": 7}}
    lines = [json.dumps(verdict | {"time": f"2026-03-{day}"}) for day in range(11, 31)]
    (verdicts := tmp_path / "verdicts.jsonl").write_text("\r\n".join(["", *lines, ""]))
    assert recall() < 0.1 < 0.4 < min(recall("--feedback-delay", 1), recall("--feedback", verdicts))

    verdicts.write_text(json.dumps(verdict | {"verdict": "maybe", "time": 0}))
    errors = stream_gmm("replay", log, "--feedback", verdicts, expect=1).stderr
    assert "verdicts.jsonl line 1: verdict" in errors
    assert "--label" in stream_gmm("replay", log, "--feedback-delay", 7, expect=2).stderr
