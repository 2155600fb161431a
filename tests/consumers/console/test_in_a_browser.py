import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from stream_gmm.consumers.console.web.app import serving_console
from stream_gmm.consumers.http.server import serving
from stream_gmm.detection.feedback import Feedback
from support.browser import worst_contrast
from support.console import Console, at, make_alert, make_incident, make_movement

MARKUP = '"><img src=x.png><script>document.title="run"</script>{{7*7}}/../' + "w" * 90


@pytest.fixture
def console(tmp_path):
    console = Console(tmp_path / "console.db", port=0)
    console.add(*(make_incident(f"i{n}", f"p{n}", dollars=900 - n) for n in range(4)))
    console.add(*(make_alert(f"i{n}", f"p{n}", offset=n, time=0) for n in range(4)))
    return console


@pytest.fixture
def page(browser, console):
    """On the queue. It fails the test if a script errs or the page breaks its own policy."""
    with serving_console(console.path, console.settings.console) as url:
        page, errors = browser.new_page(base_url=url), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto("/")
        yield page
        page.close()
    assert errors == []


def press(page, key, address):
    page.keyboard.press(key)
    page.wait_for_url(re.compile(address))


def test_an_analyst_works_through_the_queue_by_keyboard_alone(page, console):
    for key in "jjjk":
        page.keyboard.press(key)
    press(page, "Enter", "/i1$")
    press(page, "k", "/i0$")
    page.keyboard.press("n")
    page.keyboard.type("A Hacked account, just ask")
    page.keyboard.press("Escape")
    press(page, "Shift+A", r"/i1\?judged=i0$")
    press(page, "Shift+H", r"/i2\?judged=i1$")
    expect(page.locator("#judged")).to_contain_text("now marked honest")
    press(page, "Shift+Z", r"/i1\?judged=i1$")
    press(page, "u", "/incidents$")
    page.keyboard.press("?")
    expect(page.locator("#help")).to_be_visible()

    assert (console.queue(), console.queue(verdict="abuse")) == (["i1", "i2", "i3"], ["i0"])
    [verdict] = console.get("/incidents/i0")["incident"]["verdicts"]
    assert verdict["note"] == "A Hacked account, just ask"


def test_several_incidents_get_one_verdict_under_the_analysts_name(page, console):
    page.goto("/preferences")
    page.get_by_label("Your name").fill("Zoë; Kim")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#queue")).to_contain_text("1 Mar 2026, 09:00 JST")

    expect(page.locator("#bulk")).to_be_hidden()
    page.get_by_label("Select all").check()
    page.get_by_label("Select incident i2").uncheck()
    expect(page.locator("#selected")).to_have_text("3 selected")
    page.get_by_label("Note").fill("the spring sale")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Honest").click()
    expect(page.locator("#judged")).to_contain_text("3 incidents are now marked honest")
    assert console.queue() == ["i2"]
    assert [v["author"] for v in console.get("/incidents/i3")["incident"]["verdicts"]] == [
        "Zoë; Kim"
    ]


def test_filters_last_through_next_and_into_the_export(page):
    page.get_by_label("At least").fill("899")
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("link", name="Purchase of 900").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("Purchase of 899 USD")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.get_by_role("link", name="Queue").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert len(download.value.path().read_text().splitlines()) == 3


def test_a_verdict_needs_no_script(page, browser, console):
    plain = browser.new_page(java_script_enabled=False)
    plain.goto(page.url)
    plain.get_by_label("Select incident i1").check()
    plain.get_by_role("button", name="Abuse").click()
    expect(plain.locator("#judged")).to_be_visible()
    assert console.queue(verdict="abuse") == ["i1"]


@pytest.mark.parametrize("width", [1400, 760, 340])
def test_every_page_fits_is_legible_and_keeps_markup_as_text(page, console, width):
    texts = dict.fromkeys(["type", "currency", "item", "counterparty"], MARKUP)
    console.add_events(3, player=MARKUP, links=[MARKUP, ""], categorical=[MARKUP, ""], **texts)
    console.add_events(1, player="other", links=[MARKUP, ""])
    movement = make_movement(9, **texts)
    money = [{"currency": MARKUP, "money_in": 1, "money_out": 2, "traded": 3}]
    for n, kind in enumerate(["player", "ring", "economy"]):
        more = {
            "ring": {"shared": [{"field": MARKUP, "value": MARKUP}]},
            "economy": {"movement": movement},
        }
        console.add(
            make_incident(
                kind,
                MARKUP,
                kind=kind,
                dollars=0,
                start=1,
                end=9,
                summary=MARKUP,
                money=money,
                **more.get(kind, {}),
            ),
            *(
                make_alert(
                    kind, MARKUP, offset=2 + n + m, alert_id=f"{kind}{m}", text=MARKUP, **texts
                )
                for m in (0, 4)
            ),
        )
    console.add(Feedback(player_id=MARKUP, verdict="abuse", time=at(0), author=MARKUP, note=MARKUP))
    console.judge("ring", "abuse", note=MARKUP, author=MARKUP[:100])
    console.judge("player", "honest")

    page.set_viewport_size({"width": width, "height": 800})
    name = quote(MARKUP, safe="")
    for path in (
        f"/?verdict=all&judged=ring&q={name}",
        *(f"/incidents/{kind}" for kind in ("player", "ring", "economy")),
        f"/player?id={name}",
        f"/link?value={name}",
    ):
        page.goto(path)
        assert MARKUP in page.inner_text("h1"), path
        assert page.locator("body script, img").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
        assert worst_contrast(page) >= 4.5, path


def test_a_printed_incident_has_its_evidence_and_verdicts_and_no_controls(page, console):
    console.judge("i0", "abuse", note="for the bank")
    page.goto("/incidents/i0")
    page.emulate_media(media="print")
    for shown in ("#expected g.model", "#why", "#timeline", "#verdict .written"):
        expect(page.locator(shown)).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_a_form_on_another_site_gives_no_verdict(page, browser, console):
    def other_site(request, respond):
        respond("200 OK", [("Content-Type", "text/html")])
        fields = '<input name="incident" value="i0"><button name="verdict" value="honest">'
        return [f'<form method="post" action="{page.url}verdicts">{fields}'.encode()]

    with serving(other_site, "127.0.0.1", 0, "test") as url:
        visitor = browser.new_page()
        visitor.goto(url)
        visitor.click("button")
        expect(visitor.locator("h1")).to_have_text("Forbidden")
    assert console.queue(verdict="honest") == []


def test_an_open_page_tells_of_new_incidents_and_of_the_consoles_end(browser, console):
    page = browser.new_page()
    page.clock.install()
    with serving_console(console.path, console.settings.console) as url:
        page.goto(url)
        expect(page.locator("#fresh")).to_be_hidden()
        console.add(make_incident("new"))
        page.clock.fast_forward(10_000)
        expect(page.locator("#fresh")).to_be_visible()
    page.clock.fast_forward(10_000)
    expect(page.locator("#ended")).to_be_visible()
    page.close()
