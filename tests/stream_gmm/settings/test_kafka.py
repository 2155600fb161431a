import pytest
from pydantic import ValidationError

from stream_gmm.settings.kafka import KafkaSettings


@pytest.mark.parametrize(
    "typed", ["a:1,[::1]:2", " a:1 , [::1]:2,", "SASL_SSL://a:1,SASL_SSL://[::1]:2", "a:1 [::1]:2"]
)
def test_brokers_are_understood_as_people_type_them(typed):
    assert KafkaSettings(bootstrap_servers=typed).bootstrap_servers == "a:1,[::1]:2"


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"bootstrap_servers": "a:99999"}, "host:port"),
        ({"bootstrap_servers": "user:hunter2@a:1"}, "host:port"),
        ({"topic": "two words"}, "topic"),
        ({"dead_letter_topic": "player-transactions"}, "must all differ"),
        ({"security_protocol": "SASL_SSL", "sasl_password": "hunter2"}, "sasl_username"),
        ({"sasl_username": "me", "sasl_password": "hunter2"}, "security_protocol"),
        ({"ssl_ca_file": __file__}, "security_protocol"),
        ({"security_protocol": "SSL", "ssl_key_file": __file__}, "ssl_certificate_file"),
        ({"security_protocol": "SASL_SSL", "sasl_mechanism": "OAUTHBEARER"}, "oauth_token_url"),
        ({"security_protocol": "SASL_SSL", "oauth_token_file": __file__}, "OAUTHBEARER"),
        ({"sasl_mechanism": "OAUTHBEARER", "oauth_token_file": __file__}, "security_protocol"),
        ({"oauth_token_url": "http://login.invalid/token"}, "https"),
        ({"oauth_token_url": "https://me:hunter2@login.invalid/token"}, "no user or password"),
        ({"options": {"enable": {"auto": {"commit": True}}}}, "enable_auto_commit"),
        ({"options": {"acks": 1}}, "acks"),
        ({"options": {"ssl.key.pem": ["hunter2"]}}, "options"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_showing_a_secret(keys, named):
    with pytest.raises(ValidationError, match=named) as refusal:
        KafkaSettings(**keys)
    assert "hunter2" not in str(refusal.value)


def test_two_games_on_one_cluster_share_neither_incidents_nor_feedback():
    one, other = KafkaSettings(topic="sales"), KafkaSettings(topic="gold", feedback_topic="labels")
    assert (one.incidents_topic, one.feedback_topic) == ("sales.incidents", "sales.feedback")
    assert (other.incidents_topic, other.feedback_topic) == ("gold.incidents", "labels")
