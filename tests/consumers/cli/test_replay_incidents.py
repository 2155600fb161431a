import json

from stream_gmm import Engine, Settings
from stream_gmm.consumers.sinks.summary import Summary
from stream_gmm.monitoring.outcome import Outcome
from stream_gmm.simulation import Economy, Gameplay, Profile
from support.command import stream_gmm
from support.console import make_incident


def test_the_summary_puts_a_certain_cheap_incident_above_doubtful_dearer_ones():
    doubtful = [make_incident(f"d{n}", "whale", dollars=500, p_value=3e-4) for n in range(9)]
    certain = make_incident("certain", "thief", dollars=5, p_value=1e-12)
    summary = Summary(None)
    summary(Outcome(None, 0, [], 0, [*doubtful, certain]))
    text = summary.as_text(Engine(Settings()).status())
    assert text.index("thief") < text.index("whale")


def test_each_incident_is_written_once_and_every_alert_is_in_one(tmp_path):
    log, alerts, incidents = (tmp_path / name for name in ("log.jsonl", "a.jsonl", "i.jsonl"))
    economy = Economy(players=500, days=9, campaigns=10, profile=Profile(gameplay=Gameplay()))
    log.write_bytes(b"".join(economy.json_lines()))
    stream_gmm("replay", log, "--alerts", alerts, "--incidents", incidents)
    alerts, incidents = (
        list(map(json.loads, path.read_text().splitlines())) for path in (alerts, incidents)
    )
    assert len({each["incident_id"] for each in incidents}) == len(incidents)
    assert {"player", "economy"} <= {each["kind"] for each in incidents}
    assert sum(each["alerts"] for each in incidents) == len(alerts)
    for incident in incidents:
        ids = {incident["incident_id"], *incident["merged"]}
        own = [alert for alert in alerts if alert["incident_id"] in ids]
        assert len(own) == incident["alerts"]
        if incident["kind"] != "economy":
            assert len({alert["player_id"] for alert in own}) == incident["players"]
        if incident["kind"] == "player":
            assert incident["summary"] == min(own, key=lambda alert: alert["p_value"])["summary"]
