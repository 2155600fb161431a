import pytest

from stream_gmm import Settings
from stream_gmm.errors import SettingsError
from stream_gmm.settings.loading import load_settings


@pytest.fixture
def load(tmp_path):
    def load(text="", **variables):
        path = tmp_path / "settings.toml"
        path.write_text(text, encoding="utf-8")
        return load_settings(path, {f"STREAM_GMM_{k.upper()}": v for k, v in variables.items()})

    return load


def test_no_file_is_needed():
    assert load_settings(environ={"STREAM_GMM_TEST_BROKERS": "not a setting"}) == Settings()


def test_the_environment_overrides_the_file(load):
    kafka = load('[kafka]\ntopic = "a"\ngroup = "g"', kafka__topic="b").kafka
    assert (kafka.topic, kafka.group) == ("b", "g")


def test_a_file_saved_by_notepad_is_read(load):
    assert load("\ufeff[http]\r\nport = 1\r\n").http.port == 1


def test_variables_take_the_type_of_their_key(load):
    settings = load(
        events__player="False",
        events__numeric='["a", "b,c"]',
        events__categorical="country, store",
        detection__alert_rate="1e-2",
        kafka__topic="false",
        kafka__group="123",
    )
    assert settings.events.player is False
    assert settings.events.numeric == ("a", "b,c")
    assert settings.events.categorical == ("country", "store")
    assert settings.detection.alert_rate == 0.01
    assert (settings.kafka.topic, settings.kafka.group) == ("false", "123")


def test_a_variable_may_give_a_list_wherever_the_file_may(load):
    events = load(
        events__time='["Date", "Time"]',
        events__amount="price | total",
        events__amount_unit='["cents", "whole"]',
        events__only__type="purchase, refund",
    ).events
    assert (events.time, events.amount_unit) == (("Date", "Time"), ("cents", "whole"))
    assert events.only == {"type": ("purchase", "refund")}
    assert load(events__time="Date", events__amount_unit="cents").events.time == "Date"
    assert load(events__time="Date, local").events.time == "Date, local"


def test_a_window_may_last_for_ever(load):
    text = "[[detection.windows]]\nstart = 2026-03-01\nend = 9999-12-31\nalert = false"
    assert load(text).detection.windows[0].end.year == 9999


def test_an_error_in_a_table_names_the_variable_at_fault(load):
    with pytest.raises(SettingsError, match="from STREAM_GMM_CONSOLE__USERS__LEE"):
        load(console__users__kim="correct horse battery", console__users__lee="short")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[kafka]\ntopik = 'a'", "kafka.topik: unknown key; the nearest is kafka.topic"),
        ("[detecton]\nalert_rate = 0.1", "detecton: unknown key; the nearest is detection"),
        ("alert_rate = 0.1", "the nearest is detection.alert_rate"),
        ("[detection]\nalert_rate = 5", "detection.alert_rate: Input should be less than"),
        ("[detection]\nalert_rate = nan", "detection.alert_rate: "),
        ("[events]\nplayer = true", "events.player: "),
        ("[http\nport = 1", "line 1"),
    ],
)
def test_an_error_names_the_key(load, text, message):
    with pytest.raises(SettingsError) as error:
        load(text)
    assert message in str(error.value)


def test_an_error_names_the_variable_and_not_its_value(load):
    with pytest.raises(SettingsError, match="STREAM_GMM_KAFKA__SASL_PASWORD") as error:
        load(kafka__sasl_pasword="hunter2")
    assert "hunter2" not in str(error.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.toml"):
        load_settings(tmp_path / "absent.toml", {})
