import pytest

from stream_gmm.errors import SettingsError
from support.command import stream_gmm
from support.console import Console, make_incident

PASSWORD = "correct horse battery"
FORM = {"incident": "i", "verdict": "abuse"}


@pytest.mark.parametrize(
    "settings",
    [{"host": "0.0.0.0"}, {"host": "::"}, {"host": ""}, {"hostnames": ["console.example"]}],
)
def test_beyond_loopback_it_needs_users(tmp_path, settings):
    with pytest.raises(SettingsError, match=r"console\.users"):
        Console(tmp_path / "console.db", **settings)


def test_the_command_refuses_before_it_makes_anything(tmp_path):
    refusal = stream_gmm("console", cwd=tmp_path, expect=2, console__host="0.0.0.0").stderr
    assert "console.users" in refusal
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:9465", "127.0.0.1:1", "[::1]:9465", "LOCALHOST")),
        *(
            (host, 400)
            for host in ("evil.example", "localhost.evil.example", "a@localhost", "[", "")
        ),
    ],
)
def test_a_foreign_host_is_refused(console, host, status):
    for path in ("/", "/api/incidents", "/incidents.csv", "/feedback.jsonl"):
        assert console.client.get(path, environ_overrides={"HTTP_HOST": host}).status_code == status


def test_a_probe_may_ask_for_health_by_the_containers_own_address(console):
    answer = console.client.get("/-/healthy", environ_overrides={"HTTP_HOST": "pod-7:9465"})
    assert (answer.status_code, answer.text) == (200, "healthy\n")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 303),
        ({"Origin": "http://localhost"}, 303),
        ({"Sec-Fetch-Site": "cross-site", "Origin": "http://localhost"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
    ],
)
def test_only_the_consoles_own_pages_may_post_a_form(console, headers, status):
    console.add(make_incident("i"))
    assert console.client.post("/verdicts", data=FORM, headers=headers).status_code == status
    assert console.queue() == ([] if status == 303 else ["i"])


def test_another_site_cannot_use_the_json_interface(console):
    console.add(make_incident("i"))
    url, post = "/api/incidents/i/verdict", console.client.post
    assert post(url, data='{"verdict": "abuse"}', content_type="text/plain").status_code == 403
    assert (
        post(url, json={"verdict": "abuse"}, headers={"Origin": "http://evil.example"}).status_code
        == 403
    )
    assert console.client.get(f"{url}?verdict=abuse").status_code == 405
    assert console.queue() == ["i"]
    headers = console.client.get(
        "/api/incidents", headers={"Origin": "http://evil.example"}
    ).headers
    assert "Access-Control-Allow-Origin" not in headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_with_users_everything_needs_a_password_and_verdicts_bear_the_users_name(tmp_path):
    console = Console(
        tmp_path / "console.db", users={"kim": PASSWORD}, hostnames=["console.example"]
    )
    console.add(make_incident("i"))
    client = console.client
    for rule in client.application.url_map.iter_rules():
        path = rule.rule.replace("<incident_id>", "i")
        for auth in (None, ("kim", "wrong"), ("lee", PASSWORD), ("kim", "é")):
            method = "POST" if "POST" in rule.methods else "GET"
            answer = client.open(path, method=method, auth=auth, json={})
            assert answer.status_code == (200 if path == "/-/healthy" else 401), path

    signed_in = {"auth": ("kim", PASSWORD), "base_url": "http://console.example"}
    client.set_cookie("author", "someone else", domain="console.example")
    client.post("/verdicts", data=FORM, headers={"Sec-Fetch-Site": "same-origin"}, **signed_in)
    body = {"verdict": "honest", "author": "lee"}
    verdicts = client.post("/api/incidents/i/verdict", json=body, **signed_in).json["verdicts"]
    assert [each["author"] for each in verdicts] == ["lee (through kim)", "kim"]
    assert PASSWORD not in client.get("/preferences", **signed_in).text
    assert client.get("/").www_authenticate.type == "basic"


def test_a_short_password_is_refused_without_being_shown(tmp_path):
    refusal = stream_gmm("console", cwd=tmp_path, expect=2, console__users__kim="hunter2").stderr
    assert "console.users" in refusal and "hunter2" not in refusal
